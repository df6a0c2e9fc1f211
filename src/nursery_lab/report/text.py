"""How values are written on the page."""

import re
from pathlib import PurePath

from nursery_lab.analysis.directions import listener_of, speaker_of

_LABEL = 32
_PARAGRAPH = 1200
# Controls, lone surrogates, and the marks that would reverse the text around a label.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def clip(value: object, most: int = _LABEL) -> str:
    whole = str(value)
    return whole if len(whole) <= most else whole[: most - 1] + "…"


def printable(value: object) -> object:
    """Applied to all that a template prints, before it is escaped. Only a macro's output is already markup."""
    if hasattr(value, "__html__"):
        return value
    return _UNPRINTABLE.sub("\ufffd", clip(value, _PARAGRAPH))


def number(value: float | None, places: int = 2) -> str:
    if value is None:
        return "\N{EM DASH}"
    digits = f"{value:z.{places}f}" if abs(value) < 1e9 else f"{value:.1e}"
    return digits.replace("-", "\N{MINUS SIGN}")


def count(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else "\N{EM DASH}"


def way(name: str) -> str:
    return f"{speaker_of(name).upper()} → {listener_of(name).upper()}"


def words(name: object) -> str:
    return str(name).replace("_", " ")


def track(name: str | None) -> str:
    """What the evidence calls `ungrounded` is, in this field's words, from scratch."""
    return "from scratch" if name == "ungrounded" else name or ""


def file_name(path: object) -> str:
    return PurePath(str(path)).name


def opening(phrase: str) -> str:
    """With a capital, and the rest left as it is."""
    return phrase[:1].upper() + phrase[1:]


def among_all(objects: int | None, offered: int | None) -> str:
    """What an exact figure was measured among."""
    if offered == objects:
        return f"among all {count(objects)} objects"
    return f"among {count(offered)} of {count(objects)} objects, the nearest included"
