"""Earlier cipher runs, one to a line of JSON, as `nursery export --table transcript` writes them."""

from typing import Annotated

import msgspec

from nursery_lab import NOTHING, BadInput
from nursery_lab.games.cipher.protocol import MOST_MESSAGES, Protocol
from nursery_lab.toolkit import File, decode, scrub

MOST_RUNS = 1000

_CURE = "Give what `nursery export RUN --table transcript` writes; join several such files end to end."
_Small = Annotated[int, msgspec.Meta(ge=0, le=1024)]
_Number = Annotated[int, msgspec.Meta(ge=0, lt=MOST_MESSAGES)]


class Transcript(msgspec.Struct, frozen=True, kw_only=True):
    """A run's frozen test. `meant`, `keys` and `marks` have an item for each episode.

    run: the origin of its record.
    keys: the episode's own key, or 0 where the protocol has none.
    """

    run: Annotated[str, msgspec.Meta(max_length=200)]
    protocol: Protocol
    messages: _Small
    symbols: _Small
    parts: Annotated[int, msgspec.Meta(ge=1, le=16)] = 1
    meant: Annotated[list[_Number], msgspec.Meta(min_length=1)]
    keys: list[_Number]
    marks: list[list[Annotated[int, msgspec.Meta(ge=NOTHING)]]]


def read_transcripts(file: File) -> list[Transcript]:
    """Raises `BadInput`."""
    text, _ = decode(file.name, file.content)
    # Files that were joined keep a byte order mark each.
    lines = [(n, line) for n, raw in enumerate(text.split("\n"), 1) if (line := raw.strip("\ufeff \t\x1a"))]
    if not lines:
        raise BadInput(f"{file.name} holds no run. {_CURE}")
    if len(lines) > MOST_RUNS:
        raise BadInput(f"{file.name} has {len(lines):,} lines, above the limit of {MOST_RUNS:,} runs. {_CURE}")
    runs: dict[str, Transcript] = {}
    for number, line in lines:
        try:
            run = _checked(msgspec.json.decode(line, type=Transcript))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise BadInput(f"{file.name}, line {number}, is no transcript: {scrub(str(error))}. {_CURE}") from None
        if runs.setdefault(run.run, run) is not run:
            raise BadInput(f"{file.name}, line {number}, is a run that an earlier line has. Remove one of them.")
    return list(runs.values())


def _checked(run: Transcript) -> Transcript:
    if not len(run.meant) == len(run.keys) == len(run.marks):
        raise ValueError("meant, keys and marks differ in length")
    if len(set(map(len, run.marks))) > 1 or not run.marks[0]:
        raise ValueError("its messages are not all of one length")
    if max(run.meant) >= run.messages**run.parts or max(map(max, run.marks)) >= run.symbols:
        raise ValueError("it has a message or a mark beyond the numbers that it states")
    return run
