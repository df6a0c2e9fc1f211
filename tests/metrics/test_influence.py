import numpy as np
import pytest

from nursery_lab.metrics.influence import causal_influence

OBEDIENT = np.tile(np.eye(4), (6, 1, 1))
# Each scene has its own habit, so pooling scenes would not do.
DEAF = np.random.default_rng(0).dirichlet(np.ones(4), (6, 1)).repeat(4, axis=1)


def test_a_deaf_listener_scores_zero():
    assert causal_influence(DEAF).value == 0


def test_an_obedient_listener_takes_both_bits_of_four_messages():
    assert causal_influence(OBEDIENT).value == 2


def test_scenes_weigh_alike_however_often_they_were_tried():
    assert causal_influence(np.concatenate([OBEDIENT * 100, DEAF])).value == pytest.approx(1)


def test_messages_weigh_as_their_rows_sum():
    assert causal_influence(OBEDIENT * np.array([0.5, 0.25, 0.25, 0])[:, None]).value == 1.5


def test_sampled_trials_of_a_deaf_listener_stay_within_the_null_and_an_obedient_ones_beat_it():
    rng = np.random.default_rng(1)
    deaf, obedient = (causal_influence(rng.multinomial(10, listener)) for listener in (DEAF, OBEDIENT))
    assert 0 < deaf.value < deaf.null.high
    assert (obedient.value, obedient.null.p) == (2, 0.01)


def test_one_trial_a_message_has_no_null():
    score = causal_influence(OBEDIENT.astype(int))
    assert (score.value, score.null) == (2, None)
    assert "tried once" in score.note


def test_one_message_a_scene_is_undefined():
    assert causal_influence(OBEDIENT[:, :1]).reason == "no scene was tried with two messages"


@pytest.mark.parametrize("counts", [OBEDIENT[0], -OBEDIENT, OBEDIENT * np.nan])
def test_what_are_not_counts_is_refused(counts):
    with pytest.raises(ValueError, match="scenes, messages, actions"):
        causal_influence(counts)
