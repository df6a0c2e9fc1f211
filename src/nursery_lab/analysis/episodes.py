"""Rebuilds episodes of a reference game from the logs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, Body, Phase
from nursery_lab.records.record import Entry, Record


@dataclass(frozen=True)
class Episodes:
    """candidates: (episodes, candidates) objects. target, action: places among them. sent: messages."""

    candidates: Array
    target: Array
    sent: Array
    action: Array

    @property
    def object(self) -> Array:
        return self.objects_at(self.target)

    @property
    def success(self) -> Array:
        hits: Array = self.action == self.target
        return hits

    def objects_at(self, places: Array) -> Array:
        found: Array = self.candidates[np.arange(len(places)), places].astype(np.int64)
        return np.where(places < 0, -1, found)


def direction(scene: Body) -> str:
    """Such as `a_to_b`."""
    cast = scene.cast or {}
    return f"{cast['sender']}_to_{cast['receiver']}"


def played(record: Record, phase: Phase) -> Iterator[tuple[Body, Episodes]]:
    """Each lane of each round that reached its action, with its scene's entry. It holds one round at a time."""
    messages = record.entries(CHANNEL_LOG, phase=phase, kind="message")
    scenes: dict[Any, Entry] = {}
    for entry in record.entries(WORLD_LOG, phase=phase):
        if entry.body.kind == "scene":
            scenes[entry.body.lane] = entry
        elif entry.body.kind == "action":
            scene = scenes[entry.body.lane]
            dealt = scene.arrays()
            yield (
                scene.body,
                Episodes(dealt["candidates"], dealt["target"], next(messages).array(), entry.array()),
            )


def read_probes(record: Record) -> dict[str, dict[str, Episodes]]:
    """Every test's episodes, by its name and then by direction."""
    parts: dict[str, dict[str, list[Episodes]]] = defaultdict(lambda: defaultdict(list))
    if record.catalogue is not None:
        for scene, episodes in played(record, "probes"):
            parts[str(scene.probe)][direction(scene)].append(episodes)
    return {name: {way: _joined(some) for way, some in ways.items()} for name, ways in parts.items()}


def _joined(parts: list[Episodes]) -> Episodes:
    return Episodes(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Episodes)))
