"""Interactions as targets and picks, for any game in which a sender has the one and a receiver makes the other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nursery_lab.analysis.families import Families, families_of
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.objects import offered_objects
from nursery_lab.records import interactions as table
from nursery_lab.records.entries import Phase
from nursery_lab.records.interactions import Interaction, Interactions
from nursery_lab.records.record import Record


@dataclass(frozen=True)
class Episodes:
    """One direction's episodes, a row for each.

    scene: as the world dealt it; see `core.world.World.catalogue`.
    sent, delivered: the sender's messages on the main channel, end to end where there are several. Where they are
        signs, each is one mark: the number of the form that heads its family.
    action: the place that the listener picked, or -1.
    success: by the world's rule, which may ask more than the right pick.
    edit: where messages were edited, the details of `core.edits.Edited`; in place of a donor, its `donor_target`
        place, its `donor_object`, and whether that gave the episode its `own_message`.
    forms: where messages are signs, the first one's cells as `sent` and as `delivered`.
    population: the number of objects in the pool that the targets come from.
    offers_all: the listener makes its object, so every one is a candidate, at the place of its number.
    """

    scene: Arrays
    sent: Array
    delivered: Array
    action: Array
    success: Array
    edit: Arrays
    forms: Arrays = field(default_factory=dict)
    population: int = 0
    offers_all: bool = False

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

    @cached_property
    def sampled(self) -> bool:
        """Whether some objects of the pool were never the target."""
        return len(np.unique(self.object)) < self.population

    @property
    def units(self) -> Array:
        """What was sampled, and so what an interval clusters by: objects, or where all were played, episodes."""
        return self.object if self.sampled else np.arange(len(self))

    def objects_at(self, places: Array) -> Array:
        return objects_at(self.scene, places)


Probes = dict[str, dict[str, Episodes]]
"""By probe name, then by direction."""


def objects_at(scene: Arrays, places: Array) -> Array:
    """(episodes,) places among the candidates, to the numbers of the objects there; -1 stays -1."""
    return np.where(places < 0, -1, scene["candidates"][np.arange(len(places)), places].astype(np.int64))


def has_targets(record: Record, phase: Phase) -> bool:
    """Only such a game has episodes of this form."""
    return record.catalogue is not None and bool(record.manifest.talk_in(phase).steps)


def played(record: Record, phase: Phase) -> Iterator[tuple[Interaction, Episodes]]:
    """Each lane of each round that reached its pick. It holds one round at a time."""
    return picks(record, Interactions.of(record, phase, unfinished=True) if has_targets(record, phase) else ())


def picks(record: Record, lanes: Iterable[Interaction]) -> Iterator[tuple[Interaction, Episodes]]:
    """The lanes are of one phase."""
    if record.catalogue is None:
        return
    objects, held_out = len(record.catalogue.held_out), int(record.catalogue.held_out.sum())
    families, pools = families_of(record), {"seen": objects - held_out, "held_out": held_out, "any": objects}
    acts: list[int] = []
    for lane in lanes:
        acts = acts or [number for number, step in enumerate(lane.script) if step.verb == "act"]
        if not (lane.reached(acts[0]) if len(acts) == 1 else lane.finished):
            continue
        scene = lane.scene | {"candidates": offered_objects(lane.scene, objects)}
        outcome = {"pick": lane.move(acts[0])} if len(acts) == 1 else lane.outcome
        success = outcome.get("success", outcome["pick"] == scene["target"])
        sent, pool = lane.sent, pools[lane.head.deal.pool if lane.head.deal else "seen"]
        delivered, edit = (lane.delivered, _edit(scene, lane)) if lane.edit else (sent, {})
        episodes = Episodes(
            scene, sent, delivered, outcome["pick"], success, edit, {}, pool, "candidates" not in lane.scene
        )
        yield lane, _as_signs(episodes, families, len(lane.talk.steps)) if families else episodes


def _as_signs(episodes: Episodes, families: Families, messages: int) -> Episodes:
    rows = len(episodes)
    sent, delivered = (families.readable(each, messages) for each in (episodes.sent, episodes.delivered))
    numbers = families.numbers(np.concatenate([sent, delivered])).reshape(2, rows, messages)
    forms = {"sent": sent[::messages], "delivered": delivered[::messages]}
    return replace(episodes, sent=numbers[0], delivered=numbers[1], forms=forms)


def _edit(scene: Arrays, lane: Interaction) -> Arrays:
    edit = lane.edit_details(lane.talk.steps[0])
    if (donor := edit.pop("donor", None)) is not None:
        edit["own_message"] = donor == np.arange(len(donor))
        edit["donor_target"] = scene["target"][donor]
        edit["donor_object"] = scene["candidates"][donor, edit["donor_target"]].astype(np.int64)
    return edit


def read_probes(record: Record) -> Probes:
    parts: dict[str, dict[str, list[Episodes]]] = defaultdict(lambda: defaultdict(list))
    for lane, episodes in played(record, "probes"):
        parts[str(lane.test)][lane.direction].append(episodes)
    return {name: {way: joined(some) for way, some in ways.items()} for name, ways in parts.items()}


def joined(parts: Sequence[Episodes]) -> Episodes:
    first, names = parts[0], ("sent", "delivered", "action", "success", "edit", "forms")
    kept = first.scene.keys() - {"candidates"} if first.offers_all else first.scene.keys()
    scene = table.joined([{name: rows for name, rows in part.scene.items() if name in kept} for part in parts])
    if first.offers_all:  # one row stands for all, and takes no more memory
        scene["candidates"] = offered_objects(scene, first.choices)
    return replace(first, scene=scene, **{name: table.joined([getattr(one, name) for one in parts]) for name in names})
