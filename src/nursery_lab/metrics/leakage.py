"""What a signal says about a target beyond what is given: I(target; signal | given) in bits, with bounds.

It is H(target | given) - H(target | signal, given), with each entropy by the estimator of Zhang (2012), the sum of
n_i / n * (digamma(n) - digamma(n_i)). That is never too high on average, and too low by at most 1 / (e n) nats for
each value that can occur. So the difference can fall short of the truth only by a known amount, however many signals
there are, and the upper bound rests on it. Where signals are many and rows few it is far too high, so the estimate and
the lower bound take off the mean of a permutation null. That takes off too much where there is a code.
"""

import math

import msgspec
import numpy as np
from scipy.special import digamma, ndtri

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.information import labels, tally
from nursery_lab.metrics.intervals import LEVEL
from nursery_lab.metrics.score import PERMUTATIONS, Score, permutation_null

_TAIL = (1 - LEVEL) / 2
_BITS = 1 / math.log(2)


class Leakage(msgspec.Struct, frozen=True):
    """bits: the estimate, which chance can take below 0. raw: before the null's mean is taken off, with that null."""

    bits: float
    low: float
    high: float
    raw: Score
    rows: int


def leakage(target: Array, signal: Array, given: Array, *, values: int, searched: int = 1, seed: int = 0) -> Leakage:
    """For independent rows of labels, each array as `entropy` takes it. The null shuffles within what is given.

    values: how many the target can take, whether or not all occur.
    searched: how many such measures are looked through for a leak. Only the lower bound need allow for that.
    """
    if not 0 < (rows := len(target)) == len(signal) == len(given):
        raise ValueError("target, signal and given must have the same number of rows, and at least one")
    order = np.argsort(strata := labels(given), kind="stable")
    strata, target = strata[order], labels(target)[order]
    if target.max() >= values:
        raise ValueError(f"the target takes more than {values} values")
    seen = labels(np.column_stack([strata, labels(signal)[order]]))
    weights = np.arange(rows + 1) * digamma(np.arange(rows + 1).clip(1))

    def weight(keys: Array) -> float:
        return float(weights[tally(keys)[1]].sum()) * _BITS / rows

    fixed, cells = weight(strata) - weight(strata * values + target) - weight(seen), seen * values
    raw, parts, draws = fixed + weight(cells + target), np.split(target, np.cumsum(np.bincount(strata))[:-1]), []

    def shuffled(rng: np.random.Generator) -> float:
        idle = seen.max() == strata.max()  # what is given fixes the signal, so no shuffle changes anything
        draws.append(raw if idle else fixed + weight(cells + np.concatenate([rng.permutation(one) for one in parts])))
        return draws[-1]

    null = permutation_null(raw, shuffled, permutations=PERMUTATIONS, seed=seed, steps=100 * rows)
    assert null is not None
    variance, bits = _variance(target, seen, strata, values), raw - null.mean
    low = bits - float(ndtri(1 - _TAIL / searched)) * math.sqrt(variance + float(np.var(draws)))
    shortfall = _BITS * values * (int(strata.max()) + 1) / (math.e * rows)
    high = max(raw, 0) + shortfall + _margin(variance, values, rows)
    return Leakage(bits, max(low, 0), min(high, math.log2(values)), Score(raw, null=null), rows)


def _variance(target: Array, seen: Array, strata: Array, values: int) -> float:
    """Of the mean of each row's information, by the delta method."""

    def logs(keys: Array) -> Array:
        _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return np.asarray(np.log2(counts)[which])

    each = logs(seen * values + target) - logs(seen) - logs(strata * values + target) + logs(strata)
    return float(each.var()) / len(each)


def _margin(variance: float, values: int, rows: int) -> float:
    """A sample that shows too little information also shows too little variance.

    So, as in Wilson's interval, the variance is taken at the bound. Each further nat adds 2 to a row's variance if the
    code is faint, and ln(values) if it is exact but seldom used; both are allowed for.
    """
    z = float(ndtri(1 - _TAIL))
    half = z * z * (2 + math.log(values)) * _BITS / (2 * rows)
    return half + math.sqrt(half * half + z * z * variance)
