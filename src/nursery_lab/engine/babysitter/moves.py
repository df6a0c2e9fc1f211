"""Monitors of public moves. Each takes the moves of a few rounds in order, and gives a seat and what it did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nursery_lab.core.arrays import Array, unpack
from nursery_lab.core.play import NOTHING
from nursery_lab.records.entries import Place

# Chance gives the same one of two choices this many times running once in two billion windows.
ENOUGH_EPISODES = 32
_NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Moves:
    """One seat's turn. `rows` has the first episodes' moves as bytes, each empty where there was none."""

    place: Place
    spoken: bool
    rows: tuple[bytes, ...]


def read_moves(place: Place, spoken: bool, data: bytes) -> Moves:
    array = unpack(data, Array)[:ENOUGH_EPISODES]
    flat = array.reshape(len(array), -1)
    rows = flat.view(f"V{flat.shape[1] * flat.itemsize}")[:, 0].tolist()
    for row in np.flatnonzero((flat == (False if flat.dtype == bool else NOTHING)).all(1)).tolist():
        rows[row] = b""
    return Moves(place, spoken, tuple(rows))


def collapsed(sample: Sequence[Moves]) -> Iterator[tuple[str, str]]:
    for seat, turns in _by_step(sample, spoken=True):
        if count := _one_move(turns):
            yield seat, f"learner {seat} sent one message in nearly all of {count:,} episodes"


def stuck(sample: Sequence[Moves]) -> Iterator[tuple[str, str]]:
    for seat, turns in _by_step(sample, spoken=False):
        if count := _one_move(turns, share=1.0):
            yield seat, f"learner {seat} took the same action in all of {count:,} episodes"
    for spoken in (False, True):
        for seat, turns in _by_step(sample, spoken):
            # One message for everything repeats too, but that is a collapse.
            if _cycles([turn.rows for turn in turns]) and not _one_move(turns):
                yield seat, f"learner {seat} repeated whole turns, although its scenes changed"


def echoing(sample: Sequence[Moves]) -> Iterator[tuple[str, str]]:
    spoken = [turn for turn in sample if turn.spoken]
    for seat, turns in _by_step(spoken, spoken=True):
        same = compared = 0
        for turn in turns:
            for said, heard in zip(turn.rows, _last_heard(turn, spoken), strict=False):
                if said and heard:
                    compared += 1
                    same += said == heard
        if compared >= ENOUGH_EPISODES and same >= _NEARLY_ALL * compared and not _one_move(turns):
            yield seat, f"learner {seat} sent back its partner's last message in {same:,} of {compared:,} episodes"


def _by_step(sample: Sequence[Moves], spoken: bool) -> list[tuple[str, list[Moves]]]:
    groups: dict[tuple[str, int | None], list[Moves]] = defaultdict(list)
    for turn in sample:
        if turn.spoken == spoken:
            groups[str(turn.place.seat), turn.place.step].append(turn)
    return [(seat, turns) for (seat, _), turns in groups.items()]


def _one_move(turns: Sequence[Moves], share: float = _NEARLY_ALL) -> int:
    """The number of moves made, if one move has that share of them; or else 0."""
    counts: Counter[bytes] = Counter()
    for turn in turns:
        counts.update(turn.rows)
    del counts[b""]
    total = counts.total()
    return total if total >= ENOUGH_EPISODES and max(counts.values()) >= share * total else 0


def _cycles(turns: Sequence[tuple[bytes, ...]]) -> bool:
    return any(
        turns[period:] == turns[:-period]
        and sum(len(rows) - rows.count(b"") for rows in turns[period:]) >= ENOUGH_EPISODES
        for period in range(1, min(len(turns) // 2, 4) + 1)
    )


def _last_heard(turn: Moves, spoken: Sequence[Moves]) -> tuple[bytes, ...]:
    """Lanes play a step at once, so only an earlier step can have been heard."""
    place = turn.place
    for other in reversed(spoken):
        earlier = (other.place.round, other.place.step or 0) < (place.round, place.step or 0)
        if earlier and other.place.seat != place.seat:
            return other.rows
    return ()
