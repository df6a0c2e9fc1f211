"""A metric's value, beside what chance alone would give."""

from collections.abc import Callable

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array

PERMUTATIONS = 99
_FEWEST = 19  # with fewer, p cannot reach 0.05
_MOST_STEPS = 200_000_000
_TIE = 1e-9


class Null(msgspec.Struct, frozen=True):
    """The metric on shuffled rows: its mean, its 95th percentile, and the one-sided p of the real value."""

    mean: float
    high: float
    p: float
    permutations: int


class Score(msgspec.Struct, frozen=True):
    """An undefined `value` is None, and `reason` says why. `note` says how a defined one was reached."""

    value: float | None
    reason: str | None = None
    null: Null | None = None
    note: str | None = None


def permutation_null(
    value: float, shuffled: Callable[[np.random.Generator], float], *, permutations: int, seed: int, steps: int
) -> Null | None:
    """The null of `value`, from calls of `shuffled`. A large input, of many `steps` a call, gets fewer calls."""
    if permutations < 0:
        raise ValueError("permutations must be 0 or more")
    if not permutations:
        return None
    budget = _MOST_STEPS * max(permutations / PERMUTATIONS, 1)
    count = min(permutations, max(_FEWEST, int(budget / max(steps, 1))))
    rng = np.random.default_rng(seed)
    return null_of(value, np.array([shuffled(rng) for _ in range(count)]))


def null_of(value: float, draws: Array) -> Null:
    """The real value counts as one of the draws, so p is never 0 (Phipson and Smyth 2010)."""
    p = (1 + int((draws >= value - _TIE).sum())) / (1 + len(draws))
    return Null(float(draws.mean()), float(np.quantile(draws, 0.95)), p, len(draws))
