"""The tests that follow training. Those on one set of scenes are dealt alike, so they can be compared in pairs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from nursery_lab.core.edits import OF_A_FORM, Edit, EditName
from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.options import suggestion
from nursery_lab.core.world import Deal, World
from nursery_lab.engine.schedule import ScheduleOptions
from nursery_lab.records import probes as names

_SAME_SCENE = 20
_RECURRENCES = 5
_WIDEST_VIEW = 2**17  # numbers in one episode, beyond which showing every image at once would outlast the training


@dataclass(frozen=True)
class Probe:
    scenes: str
    deal: Deal
    episodes: int
    edit: Edit | None = None
    own_speaker: bool = False

    @property
    def name(self) -> str:
        return names.edited(self.scenes, self.edit.name, self.edit.channel) if self.edit else self.scenes


def plan_probes(world: World, options: ScheduleOptions, offered: Collection[EditName]) -> list[Probe]:
    """Raises `BadInput` if `options` names a probe that this world and channel do not have."""
    probes, world = [], world.tested
    if world.catalogue is not None and options.test_episodes:
        probes = [p for p in _every(world.catalogue, options.test_episodes) if not p.edit or p.edit.name in offered]
    for contrast in world.contrasts if options.test_episodes else ():
        edits = (None, contrast.edit) if contrast.edit.name in offered else ()
        episodes = -(-options.test_episodes // contrast.deal.repeats) * contrast.deal.repeats
        probes += [Probe(contrast.scenes, contrast.deal, episodes, edit) for edit in edits]
    known = [probe.name for probe in probes]
    for name in set(options.probes or ()) - set(known):
        raise BadInput(f"schedule.probes names {name!r}, which is not a probe here. {suggestion(name, known)}")
    return [probe for probe in probes if options.probes is None or probe.name in options.probes]


def _every(catalogue: Catalogue, episodes: int) -> Iterator[Probe]:
    half = -(-episodes // 2)
    # In a large world a sample of objects is tested, so that each recurs: a code for whole objects shows only then.
    even = partial(Deal, even=True, targets=max(episodes // _RECURRENCES, 2))
    yield from _edited(names.SEEN, even(), episodes, None, "mute", "constant", "random", "shuffle", *OF_A_FORM)
    yield Probe(names.OWN_SPEAKER, even(), episodes, own_speaker=True)
    grouped = -(-episodes // _SAME_SCENE) * _SAME_SCENE
    for edit in (None, Edit("shuffle", within=_SAME_SCENE)):
        yield Probe(names.SAME_SCENE, Deal(repeats=_SAME_SCENE), grouped, edit)
    for attribute in range(len(catalogue.objects.attributes) if catalogue.varies else 0):
        near = even(vary=attribute)
        yield from _edited(names.near(attribute), near, half, None, "mask", "substitute", "reorder")
    if wide := catalogue.lens is None or len(catalogue.held_out) * catalogue.view_size <= _WIDEST_VIEW:
        yield Probe(names.ALL_SEEN, even(everything=True), half)
        yield from _edited(names.ALL_ANY, even(pool="any", everything=True), episodes, "substitute")
    if catalogue.held_out.any():
        yield Probe(names.HELD_OUT, even(pool="held_out"), episodes)
    if catalogue.held_out.any() and wide:
        yield Probe(names.ALL_HELD_OUT, even(pool="held_out", everything=True), half)


def _edited(scenes: str, deal: Deal, episodes: int, *edits: EditName | None) -> Iterator[Probe]:
    return (Probe(scenes, deal, episodes, Edit(name) if name else None) for name in edits)
