"""What a measure's name says of the values that it can take."""

import re
from collections.abc import Iterable, Sequence

Limits = tuple[float, float]

_YES_OR_NO = re.compile(r"(findings|verdict)\.[^.]+|training\.stuck")
_SHARES = {"success", "training", "same_message", "accuracy", "posdis", "bosdis"}


def is_yes_or_no(measure: str, samples: Iterable[Sequence[float]]) -> bool:
    """`samples` holds each condition's values. A success that is 1.0 on every seed is not yes or no."""
    seen = [set(sample) for sample in samples]
    if not all(values <= {0, 1} for values in seen):
        return False
    return bool(_YES_OR_NO.fullmatch(measure)) or {0, 1} in seen


def limits(measure: str, values: Iterable[float]) -> Limits | None:
    """The least and the most that it can be, where the name tells and the values seen do not belie it."""
    parts = set(measure.split("."))
    if parts & _SHARES or _YES_OR_NO.fullmatch(measure):
        least = 0.0
    elif "topsim" in parts:
        least = -1.0
    else:
        return None
    return (least, 1.0) if all(least <= value <= 1 for value in values) else None
