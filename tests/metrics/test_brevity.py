import numpy as np
import pytest
from scipy.stats import spearmanr

from nursery_lab.metrics.brevity import length_frequency


def test_the_correlation_is_spearman_s_with_ties():
    rng = np.random.default_rng(0)
    counts = rng.integers(8, size=50)
    lengths = rng.integers(5, size=50) - counts // 3
    assert length_frequency(lengths, counts).value == pytest.approx(spearmanr(lengths, counts).statistic)


def test_unrelated_lengths_are_significant_about_one_time_in_twenty():
    rng = np.random.default_rng(1)
    ps = [length_frequency(rng.integers(9, size=30), rng.zipf(2, 30), seed=n).null.p for n in range(200)]
    assert 3 <= sum(p <= 0.05 for p in ps) <= 19


def test_it_is_undefined_where_either_side_is_constant():
    assert "equally long" in length_frequency(np.ones(5), np.arange(5)).reason
    assert "equally often" in length_frequency(np.arange(5), np.ones(5)).reason
