"""Users' names, made to fit a figure."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from matplotlib import get_data_path
from matplotlib.ft2font import FT2Font, LoadFlags

from nursery_lab.studies.report.cells import plain
from nursery_lab.studies.report.figures.canvas import POINTS

_DOTS = "\N{HORIZONTAL ELLIPSIS}"


@cache
def _font() -> FT2Font:
    font = FT2Font(str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    font.set_size(100, 72)
    return font


@cache
def _advance(character: str) -> float | None:
    """In inches. None if the font cannot draw it."""
    if not _font().get_char_index(ord(character)):
        return None
    return _font().load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100 * POINTS / 72


def width(text: str) -> float:
    return max(sum(_advance(character) or 0 for character in line) for line in text.split("\n"))


def drawable(text: str) -> str:
    return "".join("?" if _advance(character) is None else character for character in plain(text))


def fitted(text: str, inches: float, lines: int = 1) -> str:
    """Wrapped, between words where it can be. If that is too long, the last line keeps the end of the text."""
    rest = drawable(text)
    done: list[str] = []
    while width(rest) > inches and len(done) < lines - 1:
        most = _fitting(rest, inches)
        gaps = [gap.end() for gap in re.finditer(r"[ ,;/]+", rest[: most + 1]) if gap.end() > most / 3]
        gaps = gaps or [gap.end() for gap in re.finditer(r"[._=-]", rest[:most]) if gap.end() > most / 3]
        cut = gaps[-1] if gaps else most
        done.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    if width(rest) > inches:
        rest = _DOTS + rest[-_fitting(rest[::-1], inches - width(_DOTS)) :]
    return "\n".join([*done, rest])


def _fitting(text: str, inches: float) -> int:
    total = 0.0
    for count, character in enumerate(text):
        if (total := total + width(character)) > inches:
            return max(count, 1)
    return len(text)


def stand_ins(conditions: Iterable[str]) -> dict[str, str]:
    """What each condition is called. Only the bundled font is used, so that every machine draws the same bytes."""
    return {
        name: plain(name) if plain(name) and drawable(name) == plain(name) else f"condition {number}"
        for number, name in enumerate(conditions, 1)
    }


def condition_labels(conditions: Iterable[str], inches: float, lines: int) -> dict[str, str]:
    """Names that would be cut down to the same label are told apart by their numbers."""
    names = stand_ins(conditions)
    labels = {name: fitted(shown, inches, lines) for name, shown in names.items()}
    uses = Counter(labels.values())
    return {
        name: label if uses[label] == 1 else fitted(f"{number}: {names[name]}", inches, lines)
        for number, (name, label) in enumerate(labels.items(), 1)
    }
