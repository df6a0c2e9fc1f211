import itertools

import numpy as np
import pytest

from nursery_lab.metrics.disentanglement import bosdis, posdis
from nursery_lab.metrics.information import entropy, mutual_information_bits

GRID = np.array(list(itertools.product(range(4), repeat=3)))
COMPOSITIONAL = GRID + np.array([0, 4, 8])
both = pytest.mark.parametrize("metric", [posdis, bosdis])


def mean_gap(meanings, parts):
    """The definition in Chaabouni et al. 2020, part by part."""
    gaps = []
    for part in parts:
        if entropy(part):
            *_, second, best = sorted(mutual_information_bits(part, attribute) for attribute in meanings.T)
            gaps.append((best - second) / entropy(part))
    return np.mean(gaps)


@pytest.mark.parametrize("symbols", [3, 400])
def test_messages_with_gaps_give_what_the_definition_gives(symbols):
    rng = np.random.default_rng(0)
    meanings = rng.integers(0, [2, 5, 90], (200, 3))
    messages = np.where(rng.random((200, 5)) < 0.3, -1, rng.integers(symbols, size=(200, 5)))
    messages[:, 0], messages[:, 2] = meanings[:, 0], -1
    counts = [(messages == symbol).sum(axis=1) for symbol in range(symbols)]
    assert posdis(meanings, messages, permutations=0).value == pytest.approx(mean_gap(meanings, messages.T))
    assert bosdis(meanings, messages, permutations=0).value == pytest.approx(mean_gap(meanings, counts))


@both
def test_a_compositional_code_beats_every_shuffle(metric):
    score = metric(GRID, COMPOSITIONAL)
    assert (score.value, score.null.p) == (pytest.approx(1), 0.01)


@both
def test_random_messages_score_above_zero_but_within_the_null(metric):
    score = metric(GRID, np.random.default_rng(1).integers(8, size=(64, 3)))
    assert 0 < score.value < score.null.high


@both
def test_one_hot_meanings_score_as_the_attributes_that_they_encode(metric):
    one_hot = np.eye(5, dtype=int)[GRID]
    for meanings in (one_hot.reshape(64, -1), np.hstack([GRID[:, :1], one_hot[:, 1], GRID[:, 2:]])):
        score = metric(meanings, COMPOSITIONAL)
        assert score.value == pytest.approx(1)
        assert "one-hot" in score.note


@both
def test_binary_attributes_are_not_taken_for_one_hot(metric):
    score = metric(GRID % 2, COMPOSITIONAL - GRID + GRID % 2)
    assert (score.value, score.note) == (pytest.approx(1), None)


@both
@pytest.mark.parametrize(
    ("meanings", "messages", "reason"),
    [
        (GRID[:, :1], GRID, "one attribute"),
        (GRID * [1, 0, 0], GRID, "one attribute"),
        (np.eye(64, dtype=int), GRID, "one attribute"),
        (GRID, np.full((64, 3), -1), "empty"),
        (GRID, GRID[:, :0], "empty"),
    ],
)
def test_an_undefined_value_has_a_reason(metric, meanings, messages, reason):
    score = metric(meanings, messages)
    assert score.value is None
    assert reason in score.reason


def test_a_code_of_order_alone_has_no_bosdis():
    assert "same symbols" in bosdis(GRID, np.argsort(GRID)).reason
