import math
from collections import Counter

import numpy as np
import pytest

from nursery_lab.metrics.information import entropy, mutual_information_bits


def counted_entropy(rows):
    return -sum(n / len(rows) * math.log2(n / len(rows)) for n in Counter(map(tuple, rows.tolist())).values())


def test_a_half_and_two_quarters_hold_one_and_a_half_bits():
    assert entropy(np.array([7, 7, -1, 3])) == 1.5


def test_a_copy_shares_everything_and_an_independent_label_nothing():
    x, y = np.divmod(np.arange(16), 4)
    assert (mutual_information_bits(x, x + 5), mutual_information_bits(x, y)) == (2, 0)


@pytest.mark.parametrize(
    ("values", "dtype", "columns"),
    [([-1, 0, 1], "i8", 2), ([-128, 127], "i1", 3), ([0, 2**29], "i8", 90), ([0, 2**64 - 1], "u8", 3)],
)
def test_whole_rows_are_labels_however_large_their_numbers(values, dtype, columns):
    rng = np.random.default_rng(0)
    x, y = rng.choice(np.array(values, dtype), (2, 12, columns))[:, rng.integers(12, size=200)]
    expected = counted_entropy(x) + counted_entropy(y) - counted_entropy(np.hstack([x, y]))
    assert mutual_information_bits(x, y) == pytest.approx(expected)


def test_fractions_and_unequal_lengths_are_refused():
    with pytest.raises(ValueError, match="integers"):
        entropy(np.array([0.5]))
    with pytest.raises(ValueError, match="rows"):
        mutual_information_bits(np.arange(3), np.arange(4))
