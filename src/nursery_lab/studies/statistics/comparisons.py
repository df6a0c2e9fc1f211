"""One condition against a number, chance or another condition, seed by seed, and the test of a rule on that."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.studies.rules import Rule
from nursery_lab.studies.statistics.bounds import SHARE, Bounds, bounds_of, is_yes_or_no
from nursery_lab.studies.statistics.methods import Gaffke, Method, Sign, Tested
from nursery_lab.studies.statistics.paired_shares import PairedShares
from nursery_lab.studies.statistics.samples import Sample, Samples

CHANCE = "chance"
_NO_RUNS = Sample(())


class PValues(NamedTuple):
    claim: float
    opposite: float


@dataclass(frozen=True)
class Test:
    """A rule about one measure. `bounds` are those of a seed's difference. It is settled before any seed is seen."""

    rule: Rule
    measure: str
    bounds: Bounds

    @property
    def name(self) -> str:
        if self.rule.of == "median":
            return "sign"
        if not is_yes_or_no(self.measure):
            return "gaffke"
        return "paired_exact" if is_paired(self.rule.against) else "binomial"

    def method(self, differences: Array) -> Method:
        if self.name == "paired_exact" and len(differences):
            return PairedShares(int((differences > 0).sum()), int((differences < 0).sum()), len(differences))
        return (Sign if self.name == "sign" else Gaffke)(differences, self.bounds)

    def p_values(self, least: Array, most: Array | None = None) -> PValues:
        """Where each seed's difference is only known to lie from `least` to `most`, the greatest that they can be."""
        low = self.method(least)
        return p_values(self.rule, low, low if most is None else self.method(most))


def p_values(rule: Rule, low: Tested, high: Tested) -> PValues:
    margin = rule.margin
    if rule.test == "greater":
        return PValues(low.above(margin), high.below(margin))
    if rule.test == "less":
        return PValues(high.below(-margin), low.above(-margin))
    outside = min(1.0, 2 * min(low.above(margin), high.below(-margin)))
    inside = max(low.above(-margin), high.below(margin)) if margin else 1.0
    return PValues(inside, outside) if rule.test == "equivalent" else PValues(outside, inside)


@dataclass(frozen=True)
class Comparison:
    """own, other: by seed, the condition's value and what it is held against, where there is one.

    planned: the seeds planned for both. unshared: the number that were planned for only one of two conditions.
    """

    own: dict[int, float]
    other: dict[int, float]
    planned: tuple[int, ...]
    unshared: int

    @cached_property
    def lost(self) -> tuple[int, ...]:
        return tuple(seed for seed in self.planned if seed not in self.own or seed not in self.other)

    @cached_property
    def differences(self) -> Array:
        """Of the seeds that gave both."""
        return np.array([self.own[seed] - self.other[seed] for seed in sorted({*self.planned} - {*self.lost})])

    def extremes(self, own: Bounds, other: Bounds) -> Array:
        """(2, planned): the least and the most that each seed's difference can have been."""
        spans = [_span(self.own, seed, own).less(_span(self.other, seed, other)) for seed in self.planned]
        return np.array(spans).reshape(-1, 2).T


def _span(values: dict[int, float], seed: int, otherwise: Bounds) -> Bounds:
    return Bounds(values[seed], values[seed]) if seed in values else otherwise


def is_paired(against: float | str) -> bool:
    return isinstance(against, str) and against != CHANCE


def compare(samples: Samples, condition: str, measure: str, against: float | str) -> Comparison:
    sample = samples.get(condition, _NO_RUNS)
    planned, unshared = {run.seed for run in sample.runs}, 0
    if not isinstance(against, str):
        other = dict.fromkeys(planned, against)
    elif against == CHANCE:
        other = sample.chances(measure)
    else:
        partner = samples.get(against, _NO_RUNS)
        other, theirs = partner.values(measure), {run.seed for run in partner.runs}
        planned, unshared = planned & theirs, len(planned ^ theirs)
    return Comparison(sample.values(measure), other, tuple(sorted(planned)), unshared)


def sides(rule: Rule, measure: str, own: Collection[float], other: Collection[float]) -> tuple[Bounds, Bounds]:
    """The bounds of the measure, and of what it is held against, given the values known of each."""
    bounds = bounds_of(measure, rule.bounds).holding([*own, *other] if is_paired(rule.against) else own)
    if not isinstance(rule.against, str):
        return bounds, Bounds(rule.against, rule.against)
    if rule.against == CHANCE:  # it follows from the settings, so a run that left no folder had that of the others
        return bounds, Bounds(min(other), max(other)) if len({*other}) == 1 else SHARE
    return bounds, bounds
