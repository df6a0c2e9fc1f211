"""Which cells of a column stand for a missing value."""

from collections.abc import Iterable

from nursery_lab.tables.numbers import is_number
from nursery_lab.tables.text import folded

_SIGNS = {"", "-", "--", "---", "?", "??", ".", "..", "...", "…", "\\n"}
_WORDS = {
    "na",
    "n/a",
    "n.a.",
    "n.a",
    "n.d.",
    "nan",
    "-nan",
    "nat",
    "null",
    "<na>",
    "(null)",
    "(blank)",
    "missing",
}
_PHRASES = {"not available", "not applicable", "no data"}
_SPREADSHEET_ERRORS = {"#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
_ALWAYS = _SIGNS | _WORDS | _PHRASES | _SPREADSHEET_ERRORS
_ALSO_CATEGORIES = {"none", "nil", "unknown"}
_SENTINELS = {"-999", "-9999", "-999.0", "-9999.0"}


def is_missing(cell: str) -> bool:
    """Whether a cell, seen without its column, may be a missing value."""
    key = folded(cell)
    return key in _ALWAYS or key in _ALSO_CATEGORIES


def missing_spellings(cells: Iterable[str]) -> set[str]:
    keys = {cell: folded(cell) for cell in set(cells)}
    present = set(keys.values())
    missing = present & _ALWAYS
    if "+" in present:
        missing.discard("-")
    rest = present - missing - _ALSO_CATEGORIES
    # Among words, "none" is a category if the column has another way to say missing.
    if len(missing | (present & _ALSO_CATEGORIES)) == 1 or all(map(is_number, rest)):
        missing |= present & _ALSO_CATEGORIES
    if rest & _SENTINELS and not any(key.startswith("-") for key in rest - _SENTINELS):
        missing |= rest & _SENTINELS
    return {cell for cell, key in keys.items() if key in missing}
