"""One condition against a number, chance or another condition, seed by seed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.studies.statistics.kinds import Limits, limits
from nursery_lab.studies.statistics.methods import Binomial, Method, TooFew, for_amounts
from nursery_lab.studies.statistics.paired_shares import PairedShares
from nursery_lab.studies.statistics.samples import Sample, Samples, yes_or_no

CHANCE = "chance"
_NO_RUNS = Sample(())


@dataclass(frozen=True)
class Comparison:
    """pairs: (seeds, 2), the condition's value and what it is held against.

    lost: the planned seeds that gave no such pair.
    extremes: (lost, 2, 2), for each of those the pairs with the least and the greatest difference that it might
        have given. None if the measure has no known limits.
    unshared: the number of seeds that were planned for only one of two conditions.
    """

    pairs: Array
    lost: tuple[int, ...]
    extremes: Array | None
    unshared: int
    paired: bool
    binary: bool

    @property
    def differences(self) -> Array:
        differences: Array = self.pairs[:, 0] - self.pairs[:, 1]
        return differences

    def method(self) -> Method:
        return self._method(self.pairs)

    def completions(self) -> Iterator[Method]:
        """The tests, had the lost seeds given extremes: all the least, all the greatest, and each split between.

        A split can be the worst for t, since it widens the spread most.
        """
        if self.extremes is None:
            yield TooFew()
            return
        middles = (self.extremes[..., 0] - self.extremes[..., 1]).mean(axis=1)
        ordered = self.extremes[np.argsort(middles, kind="stable")]
        for split in (0, len(ordered)) if self.binary else range(len(ordered) + 1):
            yield self._method(np.concatenate([self.pairs, ordered[:split, 0], ordered[split:, 1]]))

    def _method(self, pairs: Array) -> Method:
        own, other = pairs.T
        if not (self.binary and len(pairs)):
            return for_amounts(own - other)
        if self.paired:
            return PairedShares(wins=int((own > other).sum()), losses=int((own < other).sum()), seeds=len(pairs))
        return Binomial(int(own.sum()), len(pairs), offset=float(other.mean()))


def is_paired(against: float | str) -> bool:
    return isinstance(against, str) and against != CHANCE


def compare(samples: Samples, condition: str, measure: str, against: float | str) -> Comparison:
    sample, binary = samples.get(condition, _NO_RUNS), yes_or_no(samples, measure)
    own, planned = sample.values(measure), {run.seed for run in sample.runs}
    seen = (value for one in samples.values() for value in one.values(measure).values())
    own_limits = other_limits = (0.0, 1.0) if binary else limits(measure, seen)
    unshared = 0
    if not isinstance(against, str):
        other = dict.fromkeys(planned, against)
    elif against == CHANCE:
        other = sample.chances()
        # A run that left no folder has no chance of its own, but it had the settings of the others.
        other_limits = (min(other.values()), max(other.values())) if other else None
    else:
        partner = samples.get(against, _NO_RUNS)
        other, theirs = partner.values(measure), {run.seed for run in partner.runs}
        planned, unshared = planned & theirs, len(planned ^ theirs)
    whole = sorted(planned & own.keys() & other.keys())
    lost = tuple(sorted(planned.difference(whole)))
    extremes = [_extremes(_span(own, seed, own_limits), _span(other, seed, other_limits)) for seed in lost]
    return Comparison(
        pairs=np.array([(own[seed], other[seed]) for seed in whole]).reshape(-1, 2),
        lost=lost,
        extremes=None if None in extremes else np.array(extremes).reshape(-1, 2, 2),
        unshared=unshared,
        paired=is_paired(against),
        binary=binary,
    )


def _span(values: dict[int, float], seed: int, otherwise: Limits | None) -> Limits | None:
    return (values[seed], values[seed]) if seed in values else otherwise


def _extremes(own: Limits | None, other: Limits | None) -> tuple[Limits, Limits] | None:
    return ((own[0], other[1]), (own[1], other[0])) if own and other else None
