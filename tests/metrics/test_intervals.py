import numpy as np
import pytest
from scipy.stats import binomtest

from nursery_lab.metrics.intervals import clustered_gain, clustered_share


def test_with_one_episode_a_cluster_it_is_wilsons_interval():
    found = clustered_share(np.arange(2000) < 500, np.arange(2000))
    assert (found.low, found.high) == pytest.approx(binomtest(500, 2000).proportion_ci(method="wilson"), abs=1e-4)


def test_it_covers_the_truth_when_objects_differ_widely():
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(25), 80)
    found = [clustered_share(rng.random(2000) < rng.beta(2, 1, 25)[clusters], clusters) for _ in range(400)]
    assert 0.92 <= np.mean([estimate.low <= 2 / 3 <= estimate.high for estimate in found]) <= 0.98


def test_a_perfect_score_keeps_some_doubt_and_one_cluster_says_nothing():
    assert 0.9 < clustered_share(np.ones(100, bool), np.arange(100) % 20).low < 1
    assert clustered_share(np.ones(100, bool), np.zeros(100)).low == 0


def test_a_muted_listeners_favourite_among_four_objects_does_not_hide_a_perfect_code():
    objects = np.arange(1000) % 4
    favourite = objects == 0
    perfect = clustered_gain(np.ones(1000), favourite, objects)
    # The interval is that of the control's share, 0.25 of 1,000.
    assert (perfect.low, perfect.value, perfect.high) == pytest.approx((0.722, 0.75, 0.776), abs=0.002)
    deaf = clustered_gain(favourite.astype(float), favourite, objects)
    assert (deaf.low, deaf.high) == pytest.approx((0, 0), abs=0.005)
    assert clustered_gain((objects < 3).astype(float), favourite, objects).low < 0
