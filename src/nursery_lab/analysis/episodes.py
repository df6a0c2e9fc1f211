"""Rebuilds from the logs the episodes of any game in which a sender has a target, and a receiver picks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from nursery_lab.analysis.directions import direction
from nursery_lab.analysis.families import Families, families_of
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.play import Step
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, Body, Phase
from nursery_lab.records.record import Entry, Record


@dataclass(frozen=True)
class Episodes:
    """One direction's episodes, a row for each.

    scene: as the world dealt it; see `core.world.World.catalogue`.
    sent, delivered: the sender's messages on `talk`, end to end where there are several. Where they are
        signs, each is one mark: the number of the form that heads its family.
    action: the place that the listener picked, or -1.
    success: by the world's rule, which may ask more than the right pick.
    edit: where messages were edited, the `position`, and the `donor_target` place and `donor_object`.
    forms: where messages are signs, the first one's cells as `sent` and as `delivered`.
    """

    scene: Arrays
    sent: Array
    delivered: Array
    action: Array
    success: Array
    edit: Arrays
    forms: Arrays = field(default_factory=dict)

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

    def objects_at(self, places: Array) -> Array:
        return objects_at(self.scene, places)


Probes = dict[str, dict[str, Episodes]]
"""By probe name, then by direction."""


def objects_at(scene: Arrays, places: Array) -> Array:
    """(episodes,) places among the candidates, to the numbers of the objects there; -1 stays -1."""
    return np.where(places < 0, -1, scene["candidates"][np.arange(len(places)), places].astype(np.int64))


def has_targets(record: Record, phase: Phase) -> bool:
    """Only such a game has episodes of this form."""
    script = record.manifest.script_of(phase)
    picks = any((step.verb, step.role) == ("act", "receiver") for step in script)
    return record.catalogue is not None and picks and bool(telling_steps(script))


def telling_steps(script: Sequence[Step]) -> list[int]:
    return [n for n, step in enumerate(script) if (step.verb, step.role, step.channel) == ("speak", "sender", "talk")]


def played(record: Record, phase: Phase) -> Iterator[tuple[Body, Episodes]]:
    """Each lane of each round that reached its pick, with its scene's entry. It holds one round at a time."""
    if not (has_targets(record, phase) and record.catalogue):
        return
    script, objects = record.manifest.script_of(phase), len(record.catalogue.held_out)
    steps, one_act = telling_steps(script), sum(step.verb == "act" for step in script) == 1
    families = families_of(record)
    scenes = record.entries(WORLD_LOG, phase=phase, kind="scene")
    channel = (one for one in record.entries(CHANNEL_LOG, phase=phase) if one.body.kind != "refusal")
    talk = (lane for _, entries in groupby(channel, lambda one: one.body.round) for lane in _by_lane(entries, steps))
    endings = record.entries(WORLD_LOG, phase=phase, kind="action" if one_act else "outcome")
    for entry, told, ending in zip(scenes, talk, endings, strict=False):
        scene = entry.arrays()
        if "candidates" not in scene:
            scene["candidates"] = np.broadcast_to(np.arange(objects), (len(scene["target"]), objects))
        outcome = {"pick": ending.array()} if one_act else ending.arrays()
        success = outcome.get("success", outcome["pick"] == scene["target"])
        episodes = Episodes(scene, *_messages(told), outcome["pick"], success, _edit(scene, told[0]))
        yield entry.body, _as_signs(episodes, families, len(steps)) if families else episodes


def _as_signs(episodes: Episodes, families: Families, messages: int) -> Episodes:
    rows = len(episodes)
    sent, delivered = (families.readable(each, messages) for each in (episodes.sent, episodes.delivered))
    numbers = families.numbers(np.concatenate([sent, delivered])).reshape(2, rows, messages)
    forms = {"sent": sent[::messages], "delivered": delivered[::messages]}
    return replace(episodes, sent=numbers[0], delivered=numbers[1], forms=forms)


def _by_lane(entries: Iterable[Entry], steps: Sequence[int]) -> Iterator[list[dict[str, Entry]]]:
    """For each lane of a round, and each of `steps`, its entries by kind."""
    lanes: dict[int | None, dict[int | None, dict[str, Entry]]] = defaultdict(lambda: defaultdict(dict))
    for entry in entries:
        lanes[entry.body.lane][entry.body.step][entry.body.kind] = entry
    return ([lane[step] for step in steps] for lane in lanes.values())


def _messages(told: Sequence[dict[str, Entry]]) -> tuple[Array, Array]:
    sent = [one["message"].array() for one in told]
    delivered = [one["edited"].array() if "edited" in one else own for one, own in zip(told, sent, strict=True)]
    return np.concatenate(sent, axis=1), np.concatenate(delivered, axis=1)


def _edit(scene: Arrays, first: dict[str, Entry]) -> Arrays:
    edit = first["edit"].arrays() if "edit" in first else {}
    if (donor := edit.pop("donor", None)) is not None:
        edit["donor_target"] = scene["target"][donor]
        edit["donor_object"] = scene["candidates"][donor, edit["donor_target"]].astype(np.int64)
    return edit


def read_probes(record: Record) -> Probes:
    parts: dict[str, dict[str, list[Episodes]]] = defaultdict(lambda: defaultdict(list))
    for scene, episodes in played(record, "probes"):
        parts[str(scene.probe)][direction(scene)].append(episodes)
    return {name: {way: _joined(some) for way, some in ways.items()} for name, ways in parts.items()}


def _joined(parts: list[Episodes]) -> Episodes:
    def tables(each: list[Arrays]) -> Arrays:
        return {name: np.concatenate([table[name] for table in each]) for name in each[0]}

    arrays = tables(
        [{name: getattr(part, name) for name in ("sent", "delivered", "action", "success")} for part in parts]
    )
    scene, edit, forms = (tables([getattr(part, name) for part in parts]) for name in ("scene", "edit", "forms"))
    return Episodes(scene=scene, edit=edit, forms=forms, **arrays)
