"""A few episodes, picked by a fixed rule so that they cannot be picked to flatter."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nursery_lab.analysis.audit import values_of
from nursery_lab.analysis.episodes import Episodes, Probes, played
from nursery_lab.core.arrays import Array
from nursery_lab.core.marks import mark_name
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.play import NOTHING
from nursery_lab.core.text import as_text
from nursery_lab.records import probes as names
from nursery_lab.records.entries import Body
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record
from nursery_lab.report.heat import are_marks

_FIRST = 2
_MOST_MESSAGES = 12
_TESTS = {
    names.SEEN: "Seen objects",
    names.HELD_OUT: "Held-out objects",
    names.edited(names.ALL_HELD_OUT, "compose"): "Held-out objects, named by the lab from its dictionary",
    names.edited(names.ALL_ANY, "swap"): "One part swapped, among all objects",
    names.edited(names.ALL_ANY, "substitute"): "One mark replaced, among all objects",
}


@dataclass(frozen=True)
class Sample:
    """`target` and `picked` are attribute values. `picked` is `None` where the listener made no move."""

    way: str
    target: list[str]
    sent: str
    delivered: str
    picked: list[str] | None
    choices: int
    success: bool


def samples(record: Record, probes: Probes) -> dict[str, list[Sample]]:
    """By the title of their test; a run with no tests shows the end of its training."""
    catalogue = record.catalogue
    if catalogue is None:
        return {}
    tests = {title: probes[name] for name, title in _TESTS.items() if name in probes}
    if not tests and (last := deque(played(record, "training"), maxlen=2)):
        tests["The end of training"] = {lane.direction: episodes for lane, episodes in last}
    return {
        title: [sample for way, episodes in ways.items() for sample in _pick(way, episodes, catalogue)]
        for title, ways in tests.items()
    }


def last_messages(record: Record) -> list[tuple[Body, str]]:
    """For a world with no objects to name: the first episode of each of the last turns."""
    every = Interactions.of(record, unfinished=True)
    said = every.select(rounds=every.rounds[-_MOST_MESSAGES - 1 :]).messages()
    entries = [entry for lane, step in said for entry in lane.entries(step, "message")][-_MOST_MESSAGES:]
    return [(entry.body, _written(entry.array(), 0)) for entry in entries]


def _pick(way: str, episodes: Episodes, catalogue: Catalogue) -> Iterator[Sample]:
    """The first episodes, and the first miss."""
    picked = episodes.objects_at(episodes.action)
    for row in sorted({*range(min(_FIRST, len(episodes))), *np.flatnonzero(~episodes.success)[:1].tolist()}):
        yield Sample(
            way=way,
            target=values_of(episodes.object[row], catalogue),
            sent=_written(episodes.sent, row),
            delivered=_written(episodes.delivered, row),
            picked=values_of(picked[row], catalogue) if picked[row] >= 0 else None,
            choices=episodes.choices,
            success=bool(episodes.success[row]),
        )


def _written(messages: Array, row: int) -> str:
    if messages.dtype == np.uint8 and messages.ndim == 2:
        return " ".join(as_text(messages[row]).replace("\0", " ").split()) or "(nothing)"
    if not are_marks(messages):
        return "(not marks)"
    return " ".join(map(mark_name, messages[row].tolist())).rstrip(" " + mark_name(NOTHING)) or "(nothing)"
