"""The values that each measure can take, by its definition. The seeds that were seen never narrow them."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from nursery_lab.analysis.readings import scale_of

TIE = 1e-12
"""Rounding is not a difference: 0.3 - 0.1 and 0.5 - 0.3 are the same."""


class Bounds(NamedTuple):
    least: float
    most: float

    def less(self, other: "Bounds") -> "Bounds":
        """Those of a difference."""
        return Bounds(self.least - other.most, self.most - other.least)

    def mirrored(self) -> "Bounds":
        return Bounds(-self.most, -self.least)

    def holding(self, values: Iterable[float]) -> "Bounds":
        """A side that any value passes was wrongly stated, and is opened."""
        seen = list(values)
        return Bounds(
            self.least if all(value >= self.least - 1e-6 for value in seen) else -math.inf,
            self.most if all(value <= self.most + 1e-6 for value in seen) else math.inf,
        )


SHARE, UNBOUNDED = Bounds(0.0, 1.0), Bounds(-math.inf, math.inf)

_DIFFERENCE, _AMOUNT = Bounds(-1.0, 1.0), Bounds(0.0, math.inf)
_OF_SCALES = {"yes_or_no": SHARE, "share": SHARE, "difference": _DIFFERENCE, "amount": _AMOUNT, "any": UNBOUNDED}

_YES_OR_NO = r"(findings|verdict)\.\w+|training\.stuck"

_PATTERNS = {
    SHARE: (
        _YES_OR_NO,
        r"success\..+|same_message|dictionary\.(explained|spoken)|training\.(mean|final)",
        r"metrics\.(posdis|bosdis|speaker_consistency)|forecast\.\w+\.accuracy",
    ),
    _DIFFERENCE: (r"metrics\.(topsim|length_frequency)",),
    _AMOUNT: (
        r"compositionality",  # a ratio of two shares
        r"metrics\.(entropy_bits|vocabulary_use|causal_influence|rounds_to_convention|revision_rate)",
        r"metrics\.(mean|weighted)_length",
    ),
    Bounds(-math.inf, 0.0): (r"forecast\.\w+\.bits\.\w+",),
}
_BOUNDS = {bounds: re.compile("|".join(patterns)) for bounds, patterns in _PATTERNS.items()}


def is_yes_or_no(measure: str) -> bool:
    """By its name alone: a success that was 0 or 1 on every seed so far might be anything on the next."""
    return bool(re.fullmatch(_YES_OR_NO, measure)) or scale_of(measure) == "yes_or_no"


def bounds_of(measure: str, stated: Iterable[float] | None = None) -> Bounds:
    """`stated` are a rule's own, which can only close a side that the measure leaves open."""
    declared = _OF_SCALES[scale_of(measure) or "any"]
    known = next((bounds for bounds, pattern in _BOUNDS.items() if pattern.fullmatch(measure)), declared)
    return Bounds(*(own if math.isfinite(own) else given for own, given in zip(known, stated or known, strict=True)))
