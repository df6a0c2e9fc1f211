"""What a Python caller gives as arrays and objects, and the same objects in the caller's own terms."""

import logging
import re
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Attribute, Objects
from nursery_lab.data import MOST_BYTES, Table, read_numbers, read_table
from nursery_lab.worlds.object_table import MISSING, MOST_OBJECTS, MOST_VALUES, is_personal, without_empty_rows

_WHOLE = re.compile(r"0|-?[1-9]\d{0,17}")
_ROW_NAMES = ("column 1", "Unnamed: 0")

_log = logging.getLogger("nursery_lab")


def as_array(value: Any) -> Array | None:
    """`None` for rows of unequal lengths. A tensor may be on a GPU, need gradients, or have a type that NumPy lacks."""
    try:
        return np.asarray(_untensored(value))
    except (ValueError, TypeError):
        return None


def _untensored(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_untensored, value))
    return value.tolist() if hasattr(value, "detach") else value


def whole_numbers(array: Array) -> Array | None:
    """As 64-bit integers, if that is what they are, in whatever type."""
    if array.dtype.kind == "O":
        array = np.asarray(as_array(array.tolist()))
    if array.dtype.kind not in "iuf":
        return None
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int64)
    return whole if (whole == array).all() else None


class Lookup:
    """Finds a run's objects by their values. A number is a value's place, unless the values are whole numbers."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._numbers = [
            np.array(list(map(int, one.values)) if all(map(_WHOLE.fullmatch, one.values)) else range(len(one.values)))
            for one in objects.attributes
        ]
        self._weights = np.random.default_rng(0).integers(2**62, size=len(objects.attributes))
        self._keys, self._rows = np.unique(objects.codes @ self._weights, return_index=True)

    def as_given(self, codes: Array) -> Array:
        return np.stack([numbers[codes[:, index]] for index, numbers in enumerate(self._numbers)], axis=1)

    def numbers(self, given: Any, name: str, axes: tuple[int | str, ...]) -> Array:
        """The number of each object. `axes` come before that of the attributes, and a word is any size."""
        cells, wanted = as_array(given), (*axes, len(self._numbers))
        shape = () if cells is None else cells.shape
        if (
            cells is None
            or len(shape) != len(wanted)
            or any(_differ(*sizes) for sizes in zip(wanted, shape, strict=True))
        ):
            found = "rows of unequal lengths" if cells is None else f"the shape {shape}"
            names = ", ".join(one.name for one in self._objects.attributes)
            raise BadInput(f"{name} has {found}, but it should be ({', '.join(map(str, wanted))}): {names:.200}.")
        codes = np.stack([self._codes(cells[..., index], index, name) for index in range(cells.shape[-1])], axis=-1)
        rows: Array = self._rows[np.searchsorted(self._keys, codes @ self._weights) % len(self._rows)]
        for place in np.argwhere((self._objects.codes[rows] != codes).any(-1))[:1].tolist():
            raise BadInput(
                f"{name}{place} is {cells[tuple(place)].tolist()}, which is not among the agent's `objects`."
            )
        return rows

    def _codes(self, cells: Array, index: int, name: str) -> Array:
        attribute, whole = self._objects.attributes[index], whole_numbers(cells)
        known = {
            str(word): code for words in (self._numbers[index], attribute.values) for code, word in enumerate(words)
        }
        if whole is not None:
            known = {str(number): code for code, number in enumerate(self._numbers[index])}
        distinct, places = np.unique(cells.astype(str) if whole is None else whole, return_inverse=True)
        words = [MISSING if cell == "None" and cell not in known else str(cell) for cell in distinct.tolist()]
        for word in (word for word in words if word not in known):
            raise BadInput(f"{name} has {attribute.name} = {word:.60}. Its values are: {', '.join(known):.300}.")
        return np.array([known[word] for word in words], np.int64)[places].reshape(cells.shape)


def _differ(wanted: int | str, size: int) -> bool:
    return isinstance(wanted, int) and wanted != size


@dataclass(frozen=True)
class GivenObjects:
    """The distinct rows of a caller's objects. A column that never varies is no attribute.

    held_out: (objects,) booleans. columns: the values of each, as they were given and in the order of their codes.
    """

    objects: Objects
    held_out: Array
    columns: tuple[Array, ...]

    def cells(self, codes: Array) -> Array:
        """(..., attributes) codes to (..., columns), in a new array."""
        each, same = iter(np.moveaxis(codes, -1, 0)), np.zeros(codes.shape[:-1], np.intp)
        return np.stack([values[next(each) if len(values) > 1 else same] for values in self.columns], axis=-1)


def given_objects(given: Any, held_out: Any) -> GivenObjects:
    columns, notes = _columns(given), []
    rows = len(next(iter(columns.values()), ()))
    values = {name: sorted(set(cells), key=_in_order) for name, cells in columns.items()}
    if not (varying := [name for name in columns if len(values[name]) > 1]):
        raise BadInput("objects has fewer than two different rows. Give a row for each object.")
    if (total := sum(len(values[name]) for name in varying)) > MOST_VALUES:
        most = max(varying, key=lambda name: len(values[name]))
        raise BadInput(
            f"objects has {total:,} attribute values in all, and the limit is {MOST_VALUES:,}; {most!r:.60} has "
            f"{len(values[most]):,}. Give each attribute as a few categories, and leave out any id."
        )
    places = {name: {value: place for place, value in enumerate(values[name])} for name in varying}
    every = np.array([[places[name][cell] for cell in columns[name]] for name in varying], np.int16).T
    codes, numbers = np.unique(every, axis=0, return_inverse=True)
    if len(codes) > MOST_OBJECTS:
        raise BadInput(f"objects has {len(codes):,} different rows, and the limit is {MOST_OBJECTS:,}. Give a sample.")
    if len(codes) < rows:
        notes.append(f"{rows:,} rows give {len(codes):,} objects, after merging those that repeat another.")
    marked, held = _marked(held_out, rows, given), np.ones(len(codes), bool)
    held[numbers.ravel()[~marked]] = False
    if also_seen := len(np.unique(numbers.ravel()[marked])) - held.sum():
        notes.append(f"{also_seen:,} objects in held_out also stand in other rows, so they count as seen in training.")
        _log.warning(notes[-1])
    labels = {name: tuple(MISSING if value is None else str(value) for value in values[name]) for name in varying}
    whole = all(type(value) is int and abs(value) < 2**63 for some in values.values() for value in some)
    kept = tuple(np.fromiter(some, np.int64 if whole else object) for some in values.values())
    attributes = tuple(Attribute(name, labels[name]) for name in varying)
    return GivenObjects(Objects(attributes, codes, tuple(notes)), held, kept)


def _in_order(value: Any) -> tuple[int, Any]:
    return (2, 0) if value is None else (0, value) if isinstance(value, int | float) else (1, str(value))


def _columns(given: Any) -> dict[str, list[Any]]:
    if isinstance(given, str | PathLike):
        columns = _of_file(Path(given).expanduser())
    elif isinstance(given, Mapping) or hasattr(given, "columns"):
        columns = _of_frame(given)
    else:
        columns = _of_array(given)
    for name, cells in columns.items():
        if is_personal(name, (str(cell) for cell in set(cells) if cell is not None)):
            raise BadInput(
                f"objects has the column {name!r:.60}, which looks like personal details, and every value goes into "
                "the evidence. Leave it out, or give it as numbers under another name."
            )
    _refuse_one_hot(list(columns.values()))
    return columns


def _of_array(given: Any) -> dict[str, list[Any]]:
    array = as_array(given)
    if array is None or array.ndim != 2:
        found = "rows of unequal lengths" if array is None else f"the shape {array.shape}"
        raise BadInput(f"objects has {found}, but it should be (objects, attributes), a data frame or a table's path.")
    if (whole := whole_numbers(array.astype(int) if array.dtype == bool else array)) is None:
        raise BadInput("objects should hold whole numbers, one for each attribute. Give other values as a data frame.")
    return {f"attribute {number}": column for number, column in enumerate(whole.T.tolist(), start=1)}


def _of_frame(given: Any) -> dict[str, list[Any]]:
    names = list(given if isinstance(given, Mapping) else given.columns)
    if len(set(map(str, names))) < len(names):
        raise BadInput("objects has two columns of one name. Rename one.")
    try:
        columns = {str(name): list(map(_cell, _untensored(given[name]))) for name in names}
        distinct = [set(cells) for cells in columns.values()]
    except TypeError:
        raise BadInput("objects should have a column for each attribute, with one number or word in a cell.") from None
    if len(set(map(len, columns.values()))) != 1 or not distinct:
        raise BadInput("objects should have columns of one length, with a row for each object.")
    return columns


def _cell(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if str(value) in ("nan", "<NA>", "NaT") and not isinstance(value, str):
        return None
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _of_file(path: Path) -> dict[str, list[Any]]:
    try:
        with path.open("rb") as file:
            table = without_empty_rows(read_table(path.name, file.read(MOST_BYTES + 1)))
    except OSError as error:
        raise BadInput(f"objects: {path} cannot be read: {error.strerror}. Check the path.") from None
    for note in table.notes:
        _log.warning("%s: %s", path.name, note)
    columns = {name: _of_column(table, index) for index, name in enumerate(table.columns)}
    if table.has_header and (name := table.columns[0]) in _ROW_NAMES and len(set(columns[name])) == len(table.rows):
        _log.warning("%s: Left out the first column, which has no name and only numbers the rows.", path.name)
        del columns[name]
    return columns


def _of_column(table: Table, index: int) -> list[Any]:
    numbers = read_numbers(table, index)
    cells: Sequence[Any] = table.cells(index)
    return list(map(_cell, numbers if numbers and len(set(numbers)) == len(set(cells)) else cells))


def _refuse_one_hot(columns: list[list[Any]]) -> None:
    """Each of its columns would be taken for an attribute, and no language would be found to have parts."""
    if len(columns) < 3 or any(set(cells) - {0, 1} for cells in columns) or len(columns[0]) < 3:
        return
    sums = np.cumsum(np.array(columns, int), axis=0)
    ends = sums[(sums == sums[:, :1]).all(1), 0]  # where a block ends, every row has had the same number of ones
    if (sums[-1] == sums[-1, 0]).all() and {*range(1, sums[-1, 0] + 1)} <= {*ends.tolist()}:
        raise BadInput(
            "objects looks one-hot. Give one number for each attribute, as objects.reshape(n, attributes, -1)"
            ".argmax(-1) does, and make them one-hot inside speak and listen."
        )


def _marked(held_out: Any, rows: int, objects: Any) -> Array:
    """(rows,) booleans."""
    given = as_array([] if held_out is None else sorted(held_out) if isinstance(held_out, AbstractSet) else held_out)
    wanted = f"It should be the numbers of rows of objects, from 0 to {rows - 1:,}; or {rows:,} booleans."
    if given is None or given.ndim != 1 or (given.dtype == bool and len(given) != rows):
        raise BadInput(f"held_out has {'no regular shape' if given is None else f'the shape {given.shape}'}. {wanted}")
    if given.dtype == bool:
        return given
    if (numbers := whole_numbers(given)) is None:
        raise BadInput(f"held_out does not hold whole numbers. {wanted}")
    for number in numbers[(numbers < 0) | (numbers >= rows)][:1]:
        raise BadInput(f"held_out has {number}. {wanted}")
    if len(numbers) == rows > 2 and numbers.max() <= 1:
        raise BadInput("held_out has a 0 or a 1 for each row. If it is a mask, give it as booleans.")
    if len(numbers) and hasattr(objects, "iloc") and list(objects.index) != list(range(rows)):
        raise BadInput(
            "objects has an index of its own, so held_out could be its labels or the places of rows. "
            "Give held_out as booleans, or objects.reset_index(drop=True) with places."
        )
    return np.isin(np.arange(rows), numbers)
