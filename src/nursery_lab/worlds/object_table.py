"""A user's table as objects: a row for each object, a column for each attribute."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Attribute, Objects
from nursery_lab.data import Table, read_dates, read_numbers, read_table
from nursery_lab.data.numbers import holds_codes
from nursery_lab.data.spellings import value_keys
from nursery_lab.data.text import folded, lines_named, listed, words_of
from nursery_lab.worlds.extract import Reading

MOST_OBJECTS = 100_000
MOST_VALUES = 1_024
MISSING = "missing"

_FEW_VALUES = 12
_CODES = frozenset(range(101))
_FEWEST_TO_TELL_AN_ID = 8
_ID_NAME = re.compile(r"(?:.*[\W_])?(?:id|uuid|guid|key|no|nr|code|serial|name)\.?|id[\W_].*|#|unnamed: 0")
_PERSON = r"(?:patient|participant|subject|respondent|student|pupil|child|customer|client|employee|person|owner|user)"
_PERSONAL_NAME = re.compile(
    rf"(?:.* )?(?:(?:first|last|sur|fore|given|middle|maiden|full|contact|{_PERSON}) ?names?|{_PERSON} ?id|e ?mail"
    r"|(?:tele)?phone (?:number|no)|(?:mobile|passport|nhs|social security) (?:number|no)|address(?: line)?"
    r"|ssn|iban|dob|date of birth|birth ?da(?:te|y)|mrn|geburtsdatum|date de naissance|fecha de nacimiento"
    r"|vorname|nachname|pr[eé]nom|apellidos?|adresse|direcci[oó]n)(?: ?\d)?"
)
_REMARKS_NAME = re.compile(r"(?:.* )?(?:notes|comments?|remarks?)")
_FULL_NAME = re.compile(r"[^\W\d]{2,},? [^\W\d]{2}")
_PHONE = re.compile(r"(?<![\d.,-])(?:\+|0)\d(?: ?\d){8,13}(?![\d.,])")
_EMAIL = re.compile(r"\w@[\w-]+\.\w")
_COUNTER_NAME = re.compile(r"(?:.*[\W_])?(?:index|idx|number|num|row|rowid|rownames?)|column 1")


@dataclass(frozen=True)
class _Column:
    """codes: (rows,) integers, each an index into the attribute's values."""

    attribute: Attribute
    codes: Array
    binned: bool = False
    respelled: bool = False
    cased: bool = False


def read_objects(name: str, content: bytes, *, columns: Sequence[str] | None = None, bins: int = 4) -> Reading:
    """The distinct objects of a table, in an order that the rows' order does not affect.

    columns: the attributes, in order. None takes every column that is not constant, an id, or personal.
    bins: how many quantile bins a column of measurements gets.
    """
    if bins < 2:
        raise BadInput(f"world.bins is {bins}, which cannot tell numbers apart. Set it to 2 or more.")
    table = without_empty_rows(read_table(name, content))
    chosen = range(len(table.columns)) if columns is None else _chosen(table, columns)
    kept, ids, personal, constant = [], [], [], []
    distinct_rows = list(dict.fromkeys(table.rows))
    for index in chosen:
        cells = [cell for row in distinct_rows if (cell := row[index]) is not None]
        if columns is None and _is_id(table, index, cells):
            ids.append(table.columns[index])
            continue
        if columns is None and is_personal(table.columns[index], cells):
            personal.append(table.columns[index])
            continue
        column = _column(table, index, bins=bins)
        if len(column.attribute.values) > 1:
            kept.append(column)
        else:
            constant.append(table.columns[index])

    left_out = [
        f"Left out {listed(names)}: {reason}."
        for names, reason in (
            (ids, "names or ids, which pick out single rows. To keep one, list it in world.columns"),
            (personal, "personal details. To keep and publish one, list it in world.columns"),
            (constant, "the same in every row"),
        )
        if names
    ]
    if not kept:
        raise BadInput(
            f"{name} has no column that can be an attribute. {' '.join(left_out)} "
            "Give a table with a row for each object and columns in which the objects differ."
        )
    _check_values(name, kept)
    codes = np.unique(np.stack([column.codes for column in kept], axis=1), axis=0)
    if len(codes) > MOST_OBJECTS:
        raise BadInput(
            f"{name} has {len(codes):,} distinct objects, and the limit is {MOST_OBJECTS:,}. "
            "Choose fewer columns with world.columns, lower world.bins, or keep a sample of the rows."
        )
    notes = _account(kept, bins=bins, rows=len(table.rows), objects=len(codes))
    if unused := len(table.columns) - len(kept):
        notes.insert(0, f"Left out {unused:,} of {len(table.columns):,} columns.")
    objects = Objects(tuple(column.attribute for column in kept), codes, tuple(notes))
    return Reading(objects, remarks=(*table.notes, *left_out))


def is_personal(heading: str, cells: Iterable[str]) -> bool:
    """Whether a column says who someone is, or how to reach them. Such values recur where people have several rows."""
    words, values = words_of(heading), set(cells)
    if words.endswith(
        ("phone", "mobile", "tel", "telefon", "telefono", "teléfono")
    ):  # to a linguist, a phone is a sound
        return any(sum(map(str.isdecimal, value)) >= 7 for value in values)
    if re.fullmatch(_PERSON, words) and values and all(map(_FULL_NAME.match, values)):
        return all(value.istitle() for value in values)  # to a linguist, "the dog" may be a subject or a patient
    in_prose = (value for value in values if value.count(" ") > 1 and any(map(str.isalpha, value)))
    if any(_REMARKS_NAME.fullmatch(words) or (value.count(" ") > 2 and _PHONE.search(value)) for value in in_prose):
        return True
    return bool(_PERSONAL_NAME.fullmatch(words)) or any(map(_EMAIL.search, values))


def without_empty_rows(table: Table) -> Table:
    """A row with nothing but missing values, such as dashes under the header, is no object."""
    filled = [(row, line) for row, line in zip(table.rows, table.lines, strict=True) if any(row)]
    if len(filled) in (0, len(table.rows)) or len(table.columns) == 1:
        return table
    rows, lines = zip(*filled, strict=True)
    note = f"Skipped {lines_named(sorted({*table.lines} - {*lines}))}, with no value."
    return replace(table, rows=rows, lines=lines, notes=(*table.notes, note))


def _chosen(table: Table, columns: Sequence[str]) -> list[int]:
    chosen = [table.find(column, option="world.columns") for column in columns]
    if not chosen:
        raise BadInput(f"world.columns is empty. Leave it out, or choose from {listed(table.columns, most=20)}.")
    for index, count in Counter(chosen).items():
        if count > 1:
            raise BadInput(f"world.columns names {table.columns[index]!r} more than once. Name it once.")
    return chosen


def _column(table: Table, index: int, *, bins: int) -> _Column:
    heading = table.columns[index]
    if holds_codes(table, index):  # pandas writes 10115.0 in a column with gaps
        return _categories(heading, [cell and re.sub(r"^(\d{3,})\.0$", r"\1", cell) for cell in table.cells(index)])
    if numbers := read_numbers(table, index):
        # In a file without names, such as EGG's, small whole numbers stand for categories.
        are_codes = not table.has_header and all(number in _CODES for number in numbers if number is not None)
        return _scale(heading, numbers, bins=len(_CODES) if are_codes else bins, show=_numbers_shown)
    if dates := read_dates(table, index):
        return _scale(heading, [day.toordinal() if day else None for day in dates], bins=bins, show=_dates_shown)
    return _categories(heading, table.cells(index))


def _is_id(table: Table, index: int, cells: list[str]) -> bool:
    """cells: the column's values, with repeated rows counted once."""
    heading, distinct = table.columns[index], len(set(value_keys(cells).values()))
    words = folded(re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", heading))  # PassengerId
    if _ID_NAME.fullmatch(words) and distinct >= max(2, 0.9 * len(cells)):
        return True
    if distinct <= len(cells) / 2 or (table.separator == " " and not table.has_header):
        return False
    if not holds_codes(table, index) and (numbers := read_numbers(table, index)):
        return _is_row_number(heading, cells, numbers)
    varied = distinct >= max(_FEWEST_TO_TELL_AN_ID, 0.9 * len(cells)) or distinct > 50
    return varied and not read_dates(table, index)


def _is_row_number(heading: str, cells: list[str], numbers: list[float | None]) -> bool:
    """Measurements can all differ too, so it takes a further sign."""
    values = {number for number in numbers if number is not None}
    if len(values) < max(2, len(cells)) or not all(value.is_integer() and value >= 0 for value in values):
        return False
    first, span = min(values), max(values) - min(values) + 1
    if _COUNTER_NAME.fullmatch(folded(heading)) and (heading != "column 1" or span == len(values)):
        return True
    like_years = 1800 <= first <= 2100
    return len(values) >= _FEWEST_TO_TELL_AN_ID and (
        (first <= 1 and span <= 1.25 * len(values))
        or (first >= 100 and span == len(values) and not like_years and (first % 100 <= 1 or span >= 50))
        or (len(set(map(len, cells))) == 1 and any(re.fullmatch(r"0\d+", cell) for cell in cells))
    )


def _categories(heading: str, cells: list[str | None]) -> _Column:
    counts = Counter(cell for cell in cells if cell is not None)
    spellings = defaultdict(list)
    for cell, key in sorted(value_keys(counts).items()):
        spellings[key].append(cell)
    groups = [spellings[key] for key in sorted(spellings, key=_natural_order)]
    labels = [max(group, key=counts.__getitem__) for group in groups]
    places: dict[str | None, int] = {cell: place for place, group in enumerate(groups) for cell in group}
    codes = np.array([places.get(cell, len(labels)) for cell in cells])
    cased = len(set(map(folded, spellings))) < len(groups)
    return _Column(_attribute(heading, labels, codes), codes, respelled=len(groups) < len(counts), cased=cased)


def _natural_order(key: str) -> tuple[str, str]:
    """Puts "size 2" before "size 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), key.casefold()), key


def _scale(
    heading: str,
    numbers: Sequence[float | None],
    *,
    bins: int,
    show: Callable[[set[float]], dict[float, str]],
) -> _Column:
    column = np.array(numbers, dtype=float)
    known = ~np.isnan(column)
    values, counts = np.unique(column[known], return_counts=True)
    few = len(values) <= min(_FEW_VALUES, counts.sum() / 2) and np.all(values == values.round())
    keep = few or len(values) <= bins
    lasts = np.arange(len(values)) if keep else _bin_ends(counts, bins)
    lows, highs = values[np.concatenate([[0], lasts[:-1] + 1])].tolist(), values[lasts].tolist()
    shown = show({*lows, *highs})
    labels = [
        shown[low] if low == high else f"{shown[low]} to {shown[high]}" for low, high in zip(lows, highs, strict=True)
    ]
    codes = np.where(known, np.searchsorted(highs, column), len(labels))
    return _Column(_attribute(heading, labels, codes), codes, binned=not keep)


def _bin_ends(counts: Array, bins: int) -> Array:
    """The index of each bin's last value. A cut is the gap between values that is nearest its quantile.

    Equal numbers therefore share a bin, and a column that is nearly all one number still gets two.
    """
    gaps = np.cumsum(counts)[:-1] * bins
    quantiles = np.arange(1, bins) * counts.sum()
    cuts = np.searchsorted(gaps[:-1] + gaps[1:], 2 * quantiles)
    return np.unique(np.append(cuts, len(counts) - 1))


def _numbers_shown(numbers: set[float]) -> dict[float, str]:
    """With as few digits, from seven up, as keep the numbers apart."""
    for digits in range(7, 18):
        shown = {n: f"{n:.0f}" if n.is_integer() and abs(n) < 1e15 else f"{n:.{digits}g}" for n in numbers}
        if len(set(shown.values())) == len(numbers):
            break
    return shown


def _dates_shown(ordinals: set[float]) -> dict[float, str]:
    return {ordinal: date.fromordinal(int(ordinal)).isoformat() for ordinal in ordinals}


def _attribute(heading: str, labels: list[str], codes: Array) -> Attribute:
    return Attribute(heading, (*labels, MISSING) if codes.max() == len(labels) else tuple(labels))


def _check_values(name: str, kept: list[_Column]) -> None:
    total = sum(len(column.attribute.values) for column in kept)
    if total > MOST_VALUES:
        largest = max((column.attribute for column in kept), key=lambda attribute: len(attribute.values))
        raise BadInput(
            f"{name} has {total:,} attribute values in all, and the limit is {MOST_VALUES:,}; "
            f"{largest.name!r} has the most, {len(largest.values):,}. "
            "Choose fewer columns with world.columns, or lower world.bins."
        )


def _account(kept: list[_Column], *, bins: int, rows: int, objects: int) -> list[str]:
    respelled = [column.attribute.name for column in kept if column.respelled]
    binned = [column.attribute.name for column in kept if column.binned]
    gaps = [column.attribute.name for column in kept if column.attribute.values[-1] == MISSING]
    notes = []
    if respelled:
        notes.append(f"Merged spellings that differ only in letter case or punctuation in {listed(respelled)}.")
    if cased := [column.attribute.name for column in kept if column.cased]:
        notes.append(f"Kept apart symbols that differ only in letter case in {listed(cased)}.")
    if binned:
        notes.append(f"Cut {listed(binned)} at quantiles into at most {bins} bins.")
    if gaps:
        notes.append(f"{MISSING!r} is a value of its own in {listed(gaps)}.")
    merged = f", after merging {rows - objects:,} that repeat another" if objects < rows else ""
    return [*notes, f"{rows:,} rows give {objects:,} objects{merged}."]
