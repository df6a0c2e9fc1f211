import numpy as np
import pytest

from nursery_lab import Term
from nursery_lab.analysis.prediction import best_share, holds, log_score, probabilities


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (Term((2,), 1), [1, 0, 0]),
        (Term((2,)), [1, 1, 0]),
        (Term((1, 2)), [1, 0, 0]),
        (Term((2, 1, 3), 0), [0, 1, 0]),
        (Term((2,), 7), [0, 0, 0]),
        (Term((1, 2, 3, 4)), [0, 0, 0]),
    ],
)
def test_a_term_may_be_a_mark_an_ordering_or_a_whole_message(term, expected):
    assert holds(np.array([[1, 2, 3], [2, 1, 3], [-1, -1, -1]]), term).tolist() == expected


def test_the_log_score_is_best_for_the_true_probabilities():
    picks = np.array([0] * 700 + [1] * 300)
    guesses = np.linspace(0.05, 0.95, 181)
    scores = [np.log(np.tile([guess, 1 - guess], (1000, 1))) for guess in guesses]
    best = max(scores, key=lambda table: log_score(table, picks).mean())
    assert probabilities(best)[0, 0] == pytest.approx(0.7, abs=0.005)


def test_a_tie_shares_the_credit_and_no_pick_earns_none():
    assert best_share(np.array([[1.0, 1, 0], [0, 0, 1], [0, 0, 1]]), np.array([0, 0, -1])).tolist() == [0.5, 0, 0]
