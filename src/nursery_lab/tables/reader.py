"""The one way in for a user's table."""

import re

from nursery_lab.core.errors import BadInput
from nursery_lab.tables.body import rows_only, squared
from nursery_lab.tables.delimited import split
from nursery_lab.tables.encoding import decode
from nursery_lab.tables.header import first_line, is_header
from nursery_lab.tables.limits import check_bytes
from nursery_lab.tables.missing import missing_spellings
from nursery_lab.tables.table import Grid, Line, Table, column_key
from nursery_lab.tables.text import lines_named, listed, quoted
from nursery_lab.tables.workbook import is_workbook, read_sheet

_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')


def read_table(
    name: str, content: bytes, *, header: bool | None = None, only_blank_is_missing: bool = False, ragged: bool = False
) -> Table:
    """Read CSV, TSV, xlsx or space-separated text, or raise `BadInput`.

    name: for messages only. The content decides the format.
    header: whether the table starts with the columns' names. None infers it.
    only_blank_is_missing: for tables in which "na", "-" or "?" can be a value, such as a message.
    ragged: without a header, lines may differ in length, as messages do, and are not read as EGG's scenes.
    """
    check_bytes(name, len(content))
    grid = _grid(name, content, scenes=not ragged)
    if not grid.lines:
        raise BadInput(f"{name} is empty. Give a table with a line of column names and a line for each row.")
    notes = list(grid.notes)

    start = first_line(grid.lines)
    if start:
        where = lines_named([line.number for line in grid.lines[:start]])
        notes.append(f"Skipped {where}, above the table, starting {quoted(' '.join(grid.lines[0].cells).strip())}.")
    top, below = grid.lines[start], grid.lines[start + 1 :]
    if header is None:
        header = is_header(name, top, below)
    if not header:
        notes.append(f"Line {top.number} is read as a row, not as names, so the columns are numbered from 1.")
    names = _with_row_names(top, below, grid.separator) if header else None

    lines, skipped = rows_only(below if header else [top, *below], names)
    if not lines:
        raise BadInput(f"{name} has column names on line {top.number} but no rows. Add a line for each row.")
    if ragged and not header:
        widest = max(len(line.cells) for line in lines)
        lines = [Line(number, cells + [""] * (widest - len(cells))) for number, cells in lines]
    rows, padded = squared(name, lines, names, grid.separator)
    headings = names.cells if names else [""] * len(rows[0])
    kept = [pair for pair in zip(headings, zip(*rows, strict=True), strict=True) if pair[0] or any(pair[1])]
    blanks = [{""} if only_blank_is_missing else missing_spellings(cells) for _, cells in kept]
    notes += skipped + padded
    if spellings := sorted(set[str]().union(*blanks) - {""}):
        notes.append(f"Read {listed(spellings)} as missing.")
    columns = (
        [None if cell in blank else cell for cell in cells] for (_, cells), blank in zip(kept, blanks, strict=True)
    )
    return Table(
        name=name,
        columns=_names(name, top.number, [heading for heading, _ in kept]),
        rows=tuple(zip(*columns, strict=True)),
        lines=tuple(line.number for line in lines),
        has_header=header,
        separator=grid.separator,
        notes=tuple(notes),
    )


def _grid(name: str, content: bytes, *, scenes: bool) -> Grid:
    if is_workbook(content):
        return read_sheet(name, content)
    text, notes = decode(name, content)
    if _JSON.match(text):
        raise BadInput(f"{name} is JSON, which cannot be read as a table. Save it as CSV in UTF-8, or as xlsx.")
    grid = split(name, text, scenes=scenes)
    return Grid(grid.lines, grid.separator, notes + grid.notes)


def _with_row_names(header: Line, rows: list[Line], separator: str | None) -> Line:
    """R's `write.table` gives its column of row names no heading. Between commas, suspect a decimal comma."""
    one_more = all(len(row.cells) == len(header.cells) + 1 and row.cells[-1] for row in rows)
    if rows and separator != "," and one_more and len({row.cells[0] for row in rows}) == len(rows):
        return Line(header.number, ["", *header.cells])
    return header


def _names(name: str, line: int, headings: list[str]) -> tuple[str, ...]:
    names = [heading.removeprefix("# ") or f"column {place}" for place, heading in enumerate(headings, start=1)]
    seen = set()
    for column in names:
        if column_key(column) in seen:
            raise BadInput(f"{name}, line {line}: two columns are named {quoted(column)}. Rename one.")
        seen.add(column_key(column))
    return tuple(names)
