"""Rebuilds episodes of a reference game from the logs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, Body, Phase
from nursery_lab.records.record import Entry, Record

DIRECTIONS = ("a_to_b", "b_to_a")


@dataclass(frozen=True)
class Episodes:
    """One direction's episodes, a row for each.

    scene: as the world dealt it; see `core.world.World.catalogue`.
    action: the place that the listener picked, or -1.
    edit: where messages were edited, the `position`, and the `donor_target` place and `donor_object`.
    """

    scene: Arrays
    sent: Array
    delivered: Array
    action: Array
    edit: Arrays

    def __len__(self) -> int:
        return len(self.action)

    @property
    def target(self) -> Array:
        """The target's place among the candidates."""
        return self.scene["target"]

    @property
    def choices(self) -> int:
        return int(self.scene["candidates"].shape[1])

    @cached_property
    def object(self) -> Array:
        return self.objects_at(self.target)

    @property
    def success(self) -> Array:
        hits: Array = self.action == self.target
        return hits

    def objects_at(self, places: Array) -> Array:
        found: Array = self.scene["candidates"][np.arange(len(places)), places].astype(np.int64)
        return np.where(places < 0, -1, found)


Probes = dict[str, dict[str, Episodes]]
"""By probe name, then by direction."""


def direction(scene: Body) -> str:
    """Such as `a_to_b`."""
    cast = scene.cast or {}
    return f"{cast['sender']}_to_{cast['receiver']}"


def speaker_of(way: str) -> str:
    return way.partition("_to_")[0]


def listener_of(way: str) -> str:
    return way.partition("_to_")[2]


def is_reference_game(record: Record) -> bool:
    """Only a game of one message and one pick has episodes of this form."""
    moves = [(step.verb, step.role) for step in record.manifest.script if step.verb != "settle"]
    return record.catalogue is not None and moves == [("speak", "sender"), ("act", "receiver")]


def played(record: Record, phase: Phase) -> Iterator[tuple[Body, Episodes]]:
    """Each lane of each round that reached its action, with its scene's entry. It holds one round at a time."""
    if not is_reference_game(record):
        return
    scenes = record.entries(WORLD_LOG, phase=phase, kind="scene")
    passed = (entry for entry in record.entries(CHANNEL_LOG, phase=phase) if entry.body.kind != "refusal")
    talk = (list(entries) for _, entries in groupby(passed, _lane))
    actions = record.entries(WORLD_LOG, phase=phase, kind="action")
    for scene, entries, action in zip(scenes, talk, actions, strict=False):
        yield scene.body, _episodes(scene.arrays(), {entry.body.kind: entry for entry in entries}, action.array())


def _lane(entry: Entry) -> Any:
    return entry.body.round, entry.body.lane


def _episodes(scene: Arrays, talk: dict[str, Entry], action: Array) -> Episodes:
    sent = talk["message"].array()
    if "edited" not in talk:
        return Episodes(scene, sent, sent, action, {})
    edit = talk["edit"].arrays()
    if (donor := edit.pop("donor", None)) is not None:
        edit["donor_target"] = scene["target"][donor]
        edit["donor_object"] = scene["candidates"][donor, edit["donor_target"]].astype(np.int64)
    return Episodes(scene, sent, talk["edited"].array(), action, edit)


def read_probes(record: Record) -> Probes:
    parts: dict[str, dict[str, list[Episodes]]] = defaultdict(lambda: defaultdict(list))
    for scene, episodes in played(record, "probes"):
        parts[str(scene.probe)][direction(scene)].append(episodes)
    return {name: {way: _joined(some) for way, some in ways.items()} for name, ways in parts.items()}


def _joined(parts: list[Episodes]) -> Episodes:
    def tables(each: list[Arrays]) -> Arrays:
        return {name: np.concatenate([table[name] for table in each]) for name in each[0]}

    arrays = tables([{"sent": part.sent, "delivered": part.delivered, "action": part.action} for part in parts])
    return Episodes(scene=tables([part.scene for part in parts]), edit=tables([part.edit for part in parts]), **arrays)
