"""Standardised effects and the seeds needed to find them, by the noncentral t distribution."""

import math
from bisect import bisect_left

from scipy import optimize, special

from nursery_lab.metrics.intervals import Estimate
from nursery_lab.studies.statistics.methods import Student

MOST_SEEDS = 100_000
# Past this the numerator's own noise is lost in that of the spread, and SciPy's series is slow or fails.
_HUGE_T = 1000.0


def effect_size(sample: Student, level: float) -> Estimate:
    """Cohen's d_z: the mean difference over the standard deviation of the differences."""
    size, root = sample.mean / sample.sd, math.sqrt(sample.seeds)
    low, high = (_shift(size * root, sample.seeds - 1, tail) / root for tail in ((1 + level) / 2, (1 - level) / 2))
    return Estimate(size, low, high)


def seeds_needed(effect: float, alpha: float, power: float) -> int | None:
    """For a one-sided t test of an effect in standard deviations. None if it is more than MOST_SEEDS."""

    def enough(seeds: int) -> bool:
        critical = float(special.stdtrit(seeds - 1, 1 - alpha))
        return 1 - _share_below(critical, seeds - 1, effect * math.sqrt(seeds)) >= power

    seeds = 2 + bisect_left(range(2, MOST_SEEDS + 1), True, key=enough)
    return seeds if seeds <= MOST_SEEDS else None


def _shift(t: float, freedom: int, share: float) -> float:
    """The noncentrality that puts `share` of the distribution below `t`."""
    if t < 0:
        return -_shift(-t, freedom, 1 - share)
    reach = 10 * (1 + t / math.sqrt(freedom))
    return float(optimize.brentq(lambda shift: _share_below(t, freedom, shift) - share, t - reach, t + reach))


def _share_below(t: float, freedom: int, shift: float) -> float:
    if max(t, abs(shift)) > _HUGE_T and t > 0:
        return float(special.chdtrc(freedom, freedom * (max(shift, 0) / t) ** 2))
    share = float(special.nctdtr(freedom, shift, t))
    return float(shift < t) if math.isnan(share) else share  # SciPy gives NaN far out in a tail
