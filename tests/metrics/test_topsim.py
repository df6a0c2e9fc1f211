import itertools

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from nursery_lab.metrics.topsim import topsim

GRID = np.array(list(itertools.product(range(4), repeat=3)))


def levenshtein(a, b):
    """Wagner and Fischer's table."""
    above = list(range(len(b) + 1))
    for i, x in enumerate(a, start=1):
        row = [i]
        for j, y in enumerate(b):
            row.append(min(above[j] + (x != y), above[j + 1] + 1, row[j] + 1))
        above = row
    return above[-1]


REFERENCE = {
    "levenshtein": levenshtein,
    "edit": lambda a, b: levenshtein(a, b) / max((len(a) + len(b)) / 2, 0.5),
    "hamming": lambda a, b: sum(x != y for x, y in itertools.zip_longest(a, b)),
}


@pytest.mark.parametrize("of_meanings", ["hamming", "euclidean", "cosine"])
@pytest.mark.parametrize("of_messages", REFERENCE)
def test_ragged_messages_give_what_scipy_gives_pair_by_pair(of_meanings, of_messages):
    rng = np.random.default_rng(0)
    meanings = rng.integers(1, 4, (70, 4))
    ragged = [(row * 300)[: rng.integers(5)].tolist() for row in meanings]
    padded = np.array([row + [-1] * (4 - len(row)) for row in ragged])
    apart = [REFERENCE[of_messages](a, b) for a, b in itertools.combinations(ragged, 2)]
    expected = spearmanr(pdist(meanings, of_meanings).round(10), apart).statistic
    score = topsim(meanings, padded, meaning_distance=of_meanings, message_distance=of_messages, permutations=0)
    assert (score.value, score.null) == (pytest.approx(expected), None)


def test_a_compositional_code_beats_every_shuffle():
    score = topsim(GRID, GRID + np.array([0, 4, 8]))
    assert (score.value, score.null.p, score.null.permutations) == (1, 0.01, 99)
    assert abs(score.null.mean) < score.null.high < 0.1


def test_arbitrary_codes_pass_the_null_about_one_time_in_twenty():
    codes = (np.random.default_rng(seed + 100).permutation(GRID) for seed in range(100))
    passed = sum(topsim(GRID, code, permutations=19, seed=seed).null.p <= 0.05 for seed, code in enumerate(codes))
    assert passed <= 12  # Binomial(100, 0.05) exceeds this 0.15% of the time


def test_the_seed_fixes_the_null():
    assert topsim(GRID, GRID, seed=1) == topsim(GRID, GRID, seed=1) != topsim(GRID, GRID, seed=2)


def test_a_large_set_is_sampled_and_says_so():
    meanings = np.array(list(itertools.product(range(11), repeat=3)))
    score = topsim(meanings, meanings + np.array([0, 11, 22]), permutations=3)
    assert (score.value, score.note) == (pytest.approx(1), "from a sample of 1,000 of the 1,331 rows")
    assert score.null.high < 0.05


@pytest.mark.parametrize(
    ("meanings", "messages", "options", "reason"),
    [
        (GRID[:1], GRID[:1], {}, "fewer than two"),
        (GRID, np.full((64, 3), -1), {}, "empty"),
        (GRID * 0, GRID, {}, "every meaning"),
        (np.arange(64)[:, None], GRID, {}, "meanings are equally far"),
        (GRID, np.arange(64)[:, None], {}, "messages are equally far"),
        (GRID, GRID, {"meaning_distance": "cosine"}, "all zeros"),
    ],
)
def test_an_undefined_value_has_a_reason(meanings, messages, options, reason):
    score = topsim(meanings, messages, **options)
    assert score.value is None
    assert reason in score.reason


def test_unequal_numbers_of_rows_are_refused():
    with pytest.raises(ValueError, match="to match the messages"):
        topsim(GRID, GRID[1:])
