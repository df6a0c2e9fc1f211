import zlib

import numpy as np
import pytest
from neural_rig import FEATURES, learner, say, train
from rig import small_run

import nursery_lab
from nursery_lab import BadInput
from nursery_lab.core.arrays import digest
from nursery_lab.learners.policy.neural import Linear
from nursery_lab.learners.random import Random
from nursery_lab.learners.urn import Urn


def views_of(shape):
    """Nine objects that differ only faintly from a bright background."""
    parts = np.random.default_rng(0).normal(size=(FEATURES.shape[1], *shape))
    return (0.8 + 0.02 * np.tensordot(FEATURES, parts, 1)).astype(np.float32)


def pair(kind, shape, **options):
    return [learner(kind, shape, seed, raw=True, **options) for seed in (1, 2)]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(300,), (37, 4, 1)])
def test_neural_learners_name_embeddings_and_images_of_any_shape(shape):
    assert train(*pair(Linear, shape), views_of(shape), rounds=200) > 0.8


def test_urns_name_images():
    assert train(*pair(Urn, (4, 4, 3), reward=20.0), views_of((4, 4, 3)), rounds=100) > 0.7


def test_a_pair_restored_from_its_snapshots_goes_on_exactly_as_before():
    views, first, second = views_of((37, 4, 1)), pair(Linear, (37, 4, 1)), pair(Linear, (37, 4, 1))
    untrained = first[0].snapshot()["encoder.weights"]
    train(*first, views, rounds=3)
    for old, new in zip(first, second, strict=True):
        new.restore(old.snapshot())
    for learners in (first, second):
        train(*learners, views, rounds=3)
    assert digest(first[0].snapshot()) == digest(second[0].snapshot())
    assert (first[0].snapshot()["encoder.weights"] != untrained).any()


def test_the_note_of_an_image_is_its_checksum():
    views = views_of((64, 64, 3))
    note = say(learner(Random, (64, 64, 3)), views).note
    assert {name: part.tolist() for name, part in note.items()} == {"meaning_crc32": list(map(zlib.crc32, views))}


def test_a_lexicon_too_large_to_keep_is_refused():
    with pytest.raises(BadInput, match=r"Lower channel\.symbols"):
        learner(Random, (64, 64, 3), limits={"symbols": 1024})


def test_a_planted_code_refuses_pixels(tmp_path):
    with pytest.raises(BadInput, match="this world shows pixels"):
        small_run(tmp_path, {"learner.kind": "planted", "world.observe": "pixels"})


@pytest.mark.slow
def test_the_preset_spatial_closes_half_of_the_gap(tmp_path):
    settings = {"isolation": "inline", "schedule.probes": ["seen"]}
    result = nursery_lab.run("spatial", out=tmp_path, seed=101, settings=settings).result
    assert min(estimate.value for estimate in result.success["seen"].values()) > (1 + result.chance) / 2
