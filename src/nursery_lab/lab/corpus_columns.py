"""Which columns of a table, or keys of a record, hold the meaning and which the message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from nursery_lab.core.errors import BadInput
from nursery_lab.tables.table import column_key
from nursery_lab.tables.text import listed

_MESSAGE = ("message", "msg", "utterance", "signal", "symbol", "token", "mark", "word", "m")
_MEANING = ("meaning", "sender input", "attribute", "attr", "input", "object", "concept", "feature")
_BOOKKEEPING = re.compile(
    r"(?:.* )?(?:id|index|row|no|episode|epoch|step|round|trial|seed|run|split|reward|loss|acc|accuracy|correct"
    r"|success|label|output|prediction|guess|count|time|date|speaker|sender|agent|note|comment)s?"
    r"|(?:message|msg) .*"
)
_ROW_NUMBERS = ("column 1", "unnamed: 0")
_RANGE = re.compile(r"([0-9]{1,9})(?:(-)([0-9]{0,9}))?")
CURE = "Name the columns with --meaning and --message, as in --meaning 1-2 --message 3-."


@dataclass(frozen=True)
class Choice:
    """What the user said about a file. Columns are names, numbers from 1 or ranges, with commas between."""

    meaning: Sequence[str] = ()
    message: Sequence[str] = ()
    header: bool | None = None


def chosen_columns(name: str, columns: Sequence[str], choice: Choice, *, named: bool) -> tuple[list[int], list[int]]:
    """The indexes of the meaning's columns and of the message's. `named` is whether the file named them."""
    meaning = _given(name, columns, choice.meaning, "--meaning")
    message = _given(name, columns, choice.message, "--message")
    if both := [columns[index] for index in meaning if index in message]:
        raise BadInput(f"{name}: --meaning and --message both name {listed(both)}. Give each column to one of them.")
    keys = {index: column_key(column) for index, column in enumerate(columns) if index not in meaning + message}
    if not named:
        meaning, message = meaning or list(keys), message or list(keys)
        if meaning == message or not meaning or not message:
            raise BadInput(f"{name} has no header, so it is not clear where each message starts. {CURE}")
        return meaning, message

    message = message or _usual(keys, _MESSAGE)
    rest = {index: key for index, key in keys.items() if index not in message and key not in _ROW_NUMBERS}
    meaning = meaning or _usual(rest, _MEANING[:4])
    if not meaning and (usual := _usual(rest, _MEANING)):
        # Beside "colour" and "shape", a column called "object" is not the whole meaning.
        others = [key for index, key in rest.items() if index not in usual]
        meaning = usual if all(map(_BOOKKEEPING.fullmatch, others)) else []
    if not message or not (meaning or rest):
        raise BadInput(
            f"{name} has no {'meaning' if message else 'message'} among {listed(columns, most=20)}. "
            f"Call it that, or name it with {'--meaning' if message else '--message'}."
        )
    if not meaning and (doubtful := [columns[index] for index, key in rest.items() if _BOOKKEEPING.fullmatch(key)]):
        raise BadInput(
            f"{name}: {listed(doubtful)} may or may not be part of the meaning. "
            f"Name its columns with --meaning, from {listed([columns[index] for index in rest], most=20)}."
        )
    return meaning or list(rest), message


def _usual(keys: dict[int, str], stems: Sequence[str]) -> list[int]:
    """The column with a usual name, or a numbered run of them, or a group such as meaning.colour."""
    for stem in stems:
        if exact := [index for index, key in keys.items() if key in (stem, stem + "s")]:
            return exact[:1]
        matches = {index: re.fullmatch(rf"{stem}s?[ ./\[-]*([0-9]{{1,9}})\]?", key) for index, key in keys.items()}
        if numbered := sorted((int(match[1]), index) for index, match in matches.items() if match):
            return [index for _, index in numbered]
        group = [index for index, key in keys.items() if re.match(rf"{stem}[ ./]", key)]
        # "meaning.leg count" is a part of the meaning by its form; "target id" only may be.
        group = [index for index in group if keys[index][len(stem)] != " " or not _BOOKKEEPING.fullmatch(keys[index])]
        if stem in _MEANING and group:
            return group
    return []


def _given(name: str, columns: Sequence[str], wanted: Sequence[str], option: str) -> list[int]:
    keys = [column_key(column) for column in columns]
    indexes = []
    for part in (part for each in wanted for part in ([each] if column_key(each) in keys else each.split(","))):
        if column_key(part) in keys:
            indexes.append(keys.index(column_key(part)))
            continue
        match = _RANGE.fullmatch(part.strip())
        first, last = (int(match[1]), int(match[3] or (len(keys) if match[2] else match[1]))) if match else (0, 0)
        if not 1 <= first <= last <= len(keys):
            raise BadInput(
                f"{option}: {name} has no column {part!r}. "
                f"Give numbers from 1 to {len(keys)}, or names from {listed(columns, most=20)}."
            )
        indexes += range(first - 1, last)
    return list(dict.fromkeys(indexes))
