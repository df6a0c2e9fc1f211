"""Ways to ask whether the truth behind one number for each seed lies above or below a bound."""

import math
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from scipy import special

from nursery_lab.core.arrays import Array

Interval = tuple[float, float] | tuple[None, None]


class Method(Protocol):
    name: ClassVar[str]

    def above(self, bound: float) -> float:
        """The one-sided p-value for a truth above `bound`."""

    def below(self, bound: float) -> float: ...

    def interval(self, level: float) -> Interval: ...


@dataclass(frozen=True)
class TooFew:
    name: ClassVar[str] = "none"

    def above(self, bound: float) -> float:
        return 1.0

    below = above

    def interval(self, level: float) -> Interval:
        return None, None


@dataclass(frozen=True)
class Student:
    name: ClassVar[str] = "t"
    mean: float
    sd: float
    seeds: int

    def above(self, bound: float) -> float:
        return float(special.stdtr(self.seeds - 1, (bound - self.mean) / self._error))

    def below(self, bound: float) -> float:
        return float(special.stdtr(self.seeds - 1, (self.mean - bound) / self._error))

    def interval(self, level: float) -> Interval:
        half = float(special.stdtrit(self.seeds - 1, (1 + level) / 2)) * self._error
        return self.mean - half, self.mean + half

    @property
    def _error(self) -> float:
        return self.sd / math.sqrt(self.seeds)


@dataclass(frozen=True)
class Sign:
    """For seeds that all gave one value, where t would be certain after two. It speaks of the median."""

    name: ClassVar[str] = "sign"
    value: float
    seeds: int

    def above(self, bound: float) -> float:
        return 0.5**self.seeds if self.value > bound and not _same(self.value, bound) else 1.0

    def below(self, bound: float) -> float:
        return 0.5**self.seeds if self.value < bound and not _same(self.value, bound) else 1.0

    def interval(self, level: float) -> Interval:
        return (self.value, self.value) if 0.5**self.seeds <= (1 - level) / 2 else (None, None)


@dataclass(frozen=True)
class Binomial:
    """The exact test and Clopper and Pearson's interval, for the share of seeds that said yes, less `offset`."""

    name: ClassVar[str] = "binomial"
    yes: int
    seeds: int
    offset: float = 0.0

    def above(self, bound: float) -> float:
        return _at_least(self.yes, self.seeds, bound + self.offset)

    def below(self, bound: float) -> float:
        return _at_least(self.seeds - self.yes, self.seeds, 1 - bound - self.offset)

    def interval(self, level: float) -> Interval:
        low, others = (
            float(special.betaincinv(count, self.seeds - count + 1, (1 - level) / 2)) if count else 0.0
            for count in (self.yes, self.seeds - self.yes)
        )
        return low - self.offset, 1 - others - self.offset


def for_amounts(values: Array) -> Method:
    """For (seeds,) values of a continuous measure."""
    if len(values) < 2:
        return TooFew()
    if _same(float(values.min()), float(values.max())):
        return Sign(float(np.median(values)), len(values))
    return Student(float(values.mean()), float(values.std(ddof=1)), len(values))


def _same(one: float, other: float) -> bool:
    """Rounding is not variance: 0.3 - 0.1 and 0.5 - 0.3 are the same difference."""
    return math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-12)


def _at_least(count: int, seeds: int, share: float) -> float:
    if share < 0:
        return 0.0
    return float(special.bdtrc(count - 1, seeds, min(share, 1.0))) if count else 1.0
