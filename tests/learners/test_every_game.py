"""Every core, in every world that has rewards, over every carrier that the world takes.

Each two of a core, a world and a carrier meet once. `ALL_TRIPLES=1` plays every three.
"""

import os
from typing import get_args

import numpy as np
import pytest
import safetensors.numpy
from rig import small_run

from nursery_lab.core import kinds
from nursery_lab.learners.policy.options import Architecture
from nursery_lab.records.record import open_record

CORES = get_args(Architecture)
CARRIERS = (
    {"symbols": 4, "length": 2, "min_length": 1},
    {"carrier": "glyphs", "glyphs": 4},
    {"carrier": "bitmap", "side": 2},
    {"carrier": "strokes", "grid": 2, "strokes": 1},
    {"carrier": "tones", "pitches": 2, "beats": 2},
)
SMALL = {"attributes": [2, 2], "held_out": 0}
ON_ANY_CARRIER = [
    {"kind": "reference", **SMALL, "candidates": 2},
    {"kind": "reference", **SMALL, "candidates": 2, "observe": "pixels"},
    {"kind": "reconstruction", **SMALL, "outcome": ["reward", "answer"]},
    {"kind": "leaky", **SMALL, "candidates": 2},
    {"kind": "shifting", "values": 2},
    {"kind": "roles", "creatures": 3, "pairs": 1},
    {"kind": "spatial", "shapes": 2, "candidates": 2},
    {"kind": "place", "things": 2, "places": 2},
    {"kind": "sequence", "things": 2},
    {"kind": "unlock", "digits": 2},
    {"kind": "repair", "attributes": 2, "values": 2},
    {"kind": "affect", "displays": "declared", "values": 2, "candidates": 2},
    {"kind": "curriculum", "staged": False},
]
ON_TOKENS = [
    {"kind": "negotiation", "deadline": 1},
    {"kind": "cipher", "threat": "novelty"},
    {"kind": "task_and_talk", "values": 3, "memory": False},
]


def cases():
    for row, world in enumerate(ON_ANY_CARRIER + ON_TOKENS):
        for column, core in enumerate(CORES):
            taken = CARRIERS if world in ON_ANY_CARRIER else CARRIERS[:1]
            for channel in taken if os.environ.get("ALL_TRIPLES") else [taken[(row + column) % len(taken)]]:
                yield pytest.param(
                    core, world, channel, id=f"{core}-{world['kind']}-{channel.get('carrier', 'tokens')}"
                )


def test_only_the_worlds_for_language_models_are_left_out():
    played = {world["kind"] for world in ON_ANY_CARRIER + ON_TOKENS}
    assert kinds.built_in("worlds").keys() - played == {"first_contact", "shared_world"}


@pytest.mark.slow
@pytest.mark.parametrize(("core", "world", "channel"), list(cases()))
def test_it_breaks_no_rule_and_trains_its_speaker_and_its_listener(tmp_path, core, world, channel):
    learner = {"kind": "neural", "architecture": core, "hidden": 4, "embedding": 2, "weight_decay": 0.0}
    schedule = {"rounds": 3, "batch": 32, "test_episodes": 0}
    result = small_run(tmp_path, {"world": world, "channel": channel, "learner": learner, "schedule": schedule}).result
    assert (result.disposition, result.refusals) == ("valid", {})
    with open_record(tmp_path) as record:
        first, last = (
            {**safetensors.numpy.load(record.snapshots(age)["b"]), **safetensors.numpy.load(record.snapshots(age)["a"])}
            for age in (0, 3)
        )
    trained = [name for name in last if name.endswith(".weights") and (first[name] != last[name]).any()]
    assert len(trained) >= 2
    assert "speaker.weights" in trained
    assert all(np.isfinite(last[name]).all() for name in trained)
