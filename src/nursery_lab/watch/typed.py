"""Reads a message in any notation that the lab prints."""

import re

import numpy as np

from nursery_lab.analysis.wording import counted
from nursery_lab.core.arrays import Array
from nursery_lab.core.carrier import Carrier
from nursery_lab.core.errors import BadInput
from nursery_lab.core.marks import mark_name
from nursery_lab.core.play import NOTHING
from nursery_lab.report.pictures import Gallery
from nursery_lab.watch.exhibits import Legend

_ASIDES = re.compile(r"\((?:[01]\.\d+|unmarked|nothing)\)")
_TOKEN = re.compile(r"\s*(?:at\s+(\d{1,4})\b|[Ss]?0*([1-9]\d{0,8})\b|(·))[\s,]*")
_FROM_ZERO = re.compile(r"\[((?:[\s,]*-?\d{1,9})*)[\s,]*\]")
_Form = tuple[list[int], int | None]


def notation(legend: Legend) -> str:
    limits = legend.channels[legend.main].limits
    if medium := legend.media[legend.main]:
        return f"a sign's name; or {medium.notation}"
    if legend.glyphs or not {"symbols", "length"} <= limits.keys():
        raise BadInput("A message on this carrier cannot be typed here: only marks and signs can.")
    least, most = lengths(legend)
    count = counted(most, "mark") if least == most else f"{least} to {most} marks"
    return f"{count} from S01 to {mark_name(limits['symbols'] - 1)}, with spaces between"


def lengths(legend: Legend) -> tuple[int, int]:
    """The fewest and the most marks in a message. A sign counts as one."""
    limits = legend.channels[legend.main].limits
    return (1, 1) if legend.media[legend.main] else (limits.get("min_length", limits["length"]), limits["length"])


def as_typed(row: Array, legend: Legend) -> str:
    medium = legend.media[legend.main]
    return medium.text(row) if medium else " ".join(mark_name(mark) for mark in row.tolist() if mark >= 0)


def read_message(typed: str, carrier: Carrier, legend: Legend, gallery: Gallery) -> Array:
    """As the gateway would have let it through, but that a place may be blank, as in a test."""
    typed, medium = _ASIDES.sub(" ", typed).strip(), legend.media[legend.main]
    if not typed:
        return carrier.empty(1)
    attempt = gallery.forms.get(typed.removesuffix(" at 1"), medium.parse(typed)) if medium else _marks(typed)
    reason = "not_in_the_notation"
    if attempt is not None and not medium and (attempt == NOTHING).any():
        blank, symbols = carrier.empty(1), legend.channels[legend.main].limits["symbols"]
        if len(attempt) <= blank.shape[1] and attempt.max() < symbols:
            blank[0, : len(attempt)] = attempt
            return blank
    if attempt is not None:
        ruling = carrier.rule(attempt[None], 1)
        reason = next((why for why, rows in ruling.faults.items() if rows.any()), "")
        if not reason and ruling.public is not None:
            return ruling.public
    raise BadInput(f"The message is refused: {reason.replace('_', ' ')}. Give {notation(legend)}.")


def _marks(typed: str) -> Array | None:
    """`S03 S11`, `3 11` and `S11 at 2, S03 at 1` count from 1. A list in brackets counts from 0, as JSON's do."""
    if listed := _FROM_ZERO.fullmatch(typed):
        marks = np.array(re.findall(r"-?\d+", listed[1]), np.int64)
        return marks if len(marks) and marks.min() >= NOTHING else None
    forms: list[_Form] = [([], None)]
    at = 0
    while at < len(typed):
        if not (token := _TOKEN.match(typed, at)) or (token[1] and not (int(token[1]) and forms[-1][0])):
            return None
        if token[1]:
            forms[-1] = forms[-1][0], int(token[1]) - 1
        else:
            forms[-1][0].append(int(token[2]) - 1 if token[2] else NOTHING)
        forms += [([], None)] * bool(token[1] or "," in token[0])
        at = token.end()
    return _set(forms)


def _set(forms: list[_Form]) -> Array | None:
    """Those with a position take it, and the others fill the places that are left, in order."""
    placed: dict[int, int] = {}
    for marks, position in sorted(forms, key=lambda form: form[1] is None):
        if position is None:
            position = next(at for at in range(10**5) if not placed.keys() & range(at, at + len(marks)))
        if placed.keys() & range(position, position + len(marks)):
            return None
        placed |= dict(enumerate(marks, position))
    row = [placed.get(at, NOTHING) for at in range(max(placed, default=0) + 1)]
    return np.array(row, np.int64)
