"""The one loop. Training, tests and every game pass through `play_round`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from nursery_lab.channel.gateway import Ask, Gateway, Result
from nursery_lab.core import frames, seeds
from nursery_lab.core.arrays import Arrays
from nursery_lab.core.edits import Edit
from nursery_lab.core.play import Outcome
from nursery_lab.core.world import Deal, World
from nursery_lab.engine.schedule import Lane
from nursery_lab.records.entries import Phase, Place, Test
from nursery_lab.records.recorder import Recorder


@dataclass(frozen=True)
class Room:
    seed: int
    world: World
    seats: Mapping[str, frames.Seat]
    gateway: Gateway
    recorder: Recorder


@dataclass(frozen=True)
class Round:
    """A training round; or, with a `probe` name, a test in which no seat gets an outcome or learns.

    scenes: the name and number of the random stream that deals it.
    """

    number: int
    lanes: Sequence[Lane]
    scenes: tuple[str, int]
    probe: str | None = None
    deal: Deal = field(default_factory=Deal)
    edit: Edit | None = None

    def test(self) -> Test:
        return Test(self.probe, self.deal if self.probe else None, self.edit.name if self.edit else None)

    def place(self, step: int | None = None, lane: Lane | None = None, role: str | None = None) -> Place:
        phase: Phase = "probes" if self.probe else "training"
        seat = lane.cast[role] if lane and role else None
        return Place(phase, self.number, step, lane.index if lane else None, seat)


def play_round(room: Room, round_: Round, states: dict[int, Arrays]) -> list[Arrays]:
    """Play one round, update each lane's state, and return the outcomes."""
    world, lanes = room.world, round_.lanes
    rng = seeds.stream(room.seed, *round_.scenes)
    scenes = [world.deal(states.get(lane.index, {}), lane.episodes, round_.deal, rng) for lane in lanes]
    for lane, scene in zip(lanes, scenes, strict=True):
        room.recorder.scene(round_.place(lane=lane), scene, lane.cast, lane.episodes, round_.test())
    outcomes: list[Arrays] = []
    for index, step in enumerate(world.script):
        if step.verb == "settle":
            outcomes = [world.settle(scene) for scene in scenes]
            results = [_result(world, round_, index, *pair) for pair in zip(lanes, outcomes, strict=True)]
            room.gateway.settle(round_.place(index), results)
            continue
        asks = [_ask(world, round_, index, *pair) for pair in zip(lanes, scenes, strict=True)]
        publics = room.gateway.take(step, asks, round_.edit, rng)
        scenes = [world.apply(scene, step, public) for scene, public in zip(scenes, publics, strict=True)]
    if not round_.probe:
        room.gateway.gather_claims(round_.place(), frames.Learn())
    states.update((lane.index, world.carry(scene)) for lane, scene in zip(lanes, scenes, strict=True))
    return outcomes


def _ask(world: World, round_: Round, index: int, lane: Lane, scene: Arrays) -> Ask:
    step = world.script[index]
    choices = world.choices(scene, step) if step.verb == "act" else 0
    place = round_.place(index, lane, step.role)
    return Ask(place, world.observe(scene, step), lane.episodes, choices, scene.get("live"))


def _result(world: World, round_: Round, index: int, lane: Lane, fields: Arrays) -> Result:
    told = {
        seat: Outcome(role, {name: fields[name] for name in world.told.get(role, ())})
        for role, seat in lane.cast.items()
        if not round_.probe
    }
    return Result(round_.place(index, lane), fields, told)
