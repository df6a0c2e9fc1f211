"""Where values fall in the page's figures. Places are percentages, so a figure fits any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_OVERHANG = 0.07  # an interval may pass 0 or 1 by this much before the axis grows


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def at(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low)
        return f"{100 * (share + _OVERHANG) / (1 + 2 * _OVERHANG):.1f}%"


def axis(*values: float | None) -> Axis:
    """From 0 to 1, grown in halves until it holds the values."""
    known = [value for value in values if value is not None and math.isfinite(value)]
    low, high = min([0, *known]) + _OVERHANG, max([1, *known]) - _OVERHANG
    return Axis(math.floor(2 * low) / 2, math.ceil(2 * high) / 2)


def ticks(end: int) -> list[int]:
    """At most six round numbers from 0 to `end`."""
    step = next(step for power in range(19) for lead in (1, 2, 5) if (step := lead * 10**power) * 5 >= end)
    return list(range(0, end + 1, step))


def polyline(rounds: Sequence[float], values: Sequence[float], low: float = 0, high: float = 1) -> str:
    """Points in a box of 100 by 100, with the last round at its right, `low` at its foot and `high` at its top."""
    shares = [(value - low) / (high - low) for value in values]
    points = [f"{100 * at / rounds[-1]:.1f},{100 * (1 - share):.1f}" for at, share in zip(rounds, shares, strict=True)]
    return " ".join(points * 2 if len(points) == 1 else points)  # a line with round ends draws a lone point
