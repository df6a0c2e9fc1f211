import numpy as np
import pytest
from neural_rig import FEATURES, learner, say
from rig import small_run

from nursery_lab.carriers.tokens import TokenOptions, Tokens
from nursery_lab.learners.policy.neural import Linear, Neural
from nursery_lab.learners.random import Random
from nursery_lab.learners.urn import Urn
from nursery_lab.records.record import open_record


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Neural, Linear, Random, Urn])
def test_a_learner_tries_every_length_that_is_allowed_and_breaks_no_rule(kind):
    channel = Tokens(TokenOptions(symbols=4, length=4, min_length=2, max_repeats=1))
    said = say(learner(kind, limits=channel.limits), np.tile(FEATURES, (40, 1))).public
    assert set((said >= 0).sum(1)) == {2, 3, 4}
    assert not any(rows.any() for rows in channel.rule(said, len(said)).faults.values())


def test_a_planted_code_keeps_its_full_length(tmp_path):
    result = small_run(tmp_path, {"learner.kind": "planted", "channel.min_length": 1, "schedule.batch": 64}).result
    assert (result.refusals, result.success["seen"]["a_to_b"].value) == ({}, 1)


@pytest.mark.slow
def test_a_cost_shortens_messages_that_still_work(tmp_path):
    settings = {
        "learner.kind": "linear",
        "world": {"attributes": [4], "candidates": 4, "held_out": 0},
        "channel": {"symbols": 8, "length": 4, "min_length": 1},
        "schedule": {"rounds": 400, "batch": 64, "test_episodes": 100, "probes": ["seen"]},
    }
    lengths = {}
    for cost in (0.0, 0.1):
        result = small_run(tmp_path / str(cost), settings | {"channel.cost": cost}).result
        assert (result.refusals, result.success["seen"]["a_to_b"].value) == ({}, 1)
        with open_record(tmp_path / str(cost)) as record:
            sent = [entry.array() for entry in record.entries("channel", kind="message", phase="probes")]
        lengths[cost] = (np.concatenate(sent) >= 0).sum(1).mean()
    assert lengths[0.1] < 2 < 3 < lengths[0.0]
