import numpy as np
import pytest

from nursery_lab import Term
from nursery_lab.learners.term_table import TermTable

FEATURES = np.tile(np.arange(4), 320)


def story(*stages):
    """The entries about mark 0, when each stage uses its marks for `FEATURES` for 100 rounds."""
    table, told = TermTable("speaking", length=1, symbols=6, features=4), []
    for round_, marks in enumerate(np.repeat(stages, 100, axis=0)):
        table.count(round_, marks[:, None], np.eye(4)[FEATURES], np.ones(len(marks)))
        told += [claim for claim in table.changes(round_) if claim.term == Term((0,), 0)]
    return told


def test_a_steady_term_is_entered_at_first_use_and_once_more():
    first, settled = story(FEATURES, FEATURES)
    assert (first.event, first.rounds, settled.event, settled.rounds) == ("first_use", (0, 0), "revised", (0, 9))
    assert (settled.weights.argmax(), settled.confidence) == (0, pytest.approx(1, abs=0.01))


def test_a_term_that_changes_meaning_is_revised():
    last = story(FEATURES, (FEATURES + 1) % 4)[-1]
    assert (last.event, last.weights.argmax()) == ("revised", 3)


def test_a_term_that_comes_to_stand_for_anything_is_contradicted():
    assert story(FEATURES, np.arange(len(FEATURES)) // 4 % 4)[-1].event == "contradicted"


def test_a_term_that_falls_out_of_use_is_abandoned():
    assert story(FEATURES, FEATURES + 1, FEATURES + 1)[-1].event == "abandoned"


def test_failures_count_against_a_term_and_silence_counts_for_nothing():
    table = TermTable("listening", length=2, symbols=3, features=2)
    table.count(0, np.array([[1, 2], [1, 0], [-1, -1]]), np.eye(2)[[0, 1, 1]], np.array([1.0, 0.0, 1.0]))
    counts = {claim.term: (claim.support, claim.against) for claim in table.claims()}
    assert counts == {Term(): (1, 1), Term((1,), 0): (1, 1), Term((2,), 1): (1, 0), Term((0,), 1): (0, 1)}


@pytest.mark.parametrize(("shift", "revised"), [(0.02, {Term((0,), 0), Term((1,), 0)}), (0.0, set())])
def test_a_faint_difference_among_raw_features_is_entered_and_noise_is_not(shift, revised):
    table, rng, told = TermTable("speaking", length=1, symbols=2, features=500, raw=True), np.random.default_rng(0), []
    for round_ in range(40):
        marks = rng.integers(2, size=16)
        views = 0.5 + 0.01 * rng.normal(size=(16, 500)) + shift * np.eye(500)[marks]
        table.count(round_, marks[:, None], views, np.ones(16))
        told += table.changes(round_)
    assert {claim.term for claim in told if claim.event == "revised"} == revised
    assert all(len(claim.weights) == (500 if claim.event == "revised" else 0) for claim in told)
