"""A run's phases: training, the final lexicons, then tests with learning off."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from nursery_lab.core import frames
from nursery_lab.core.arrays import Arrays
from nursery_lab.core.errors import Interrupted
from nursery_lab.engine.loop import Room, Round, play_round
from nursery_lab.engine.probes import plan_probes
from nursery_lab.engine.schedule import Schedule
from nursery_lab.records.entries import Carried, Place

Snapshots = Mapping[str, bytes | None]


@dataclass(frozen=True)
class Progress:
    """`success` is that of the round just played, where the world has a task."""

    stage: str
    done: int
    total: int
    success: float | None = None


Watcher = Callable[[Progress], str | None]
"""Called between rounds. It returns a reason if play should pause there."""


@dataclass(frozen=True)
class Start:
    """Where play begins. The seats are already as `snapshots` has them."""

    snapshots: Snapshots
    round: int = 0
    trained: bool = False
    carried: Carried = field(default_factory=Carried)
    seconds: float = 0.0


def take_snapshots(room: Room) -> Snapshots:
    replies = room.gateway.ask_all(dict.fromkeys(room.seats, frames.Snapshot()), frames.State)
    return {name: reply.state for name, reply in replies.items()}


def restoring(snapshots: Snapshots) -> dict[str, frames.Restore]:
    return {name: frames.Restore(state) for name, state in snapshots.items() if state}


def play_phases(room: Room, schedule: Schedule, start: Start, watch: Watcher) -> None:
    trained = start.snapshots if start.trained else _train(room, schedule, start, watch)
    _probe(room, schedule, trained, watch)


def _train(room: Room, schedule: Schedule, start: Start, watch: Watcher) -> Snapshots:
    """Play the training rounds and sign the lexicons, before any test of them. Returns the learners as they ended."""
    options, states = schedule.options, dict(start.carried.states)
    room.gateway.letters = list(start.carried.letters)
    began = time.perf_counter() - start.seconds

    def snapshot(rounds_played: int) -> Snapshots:
        snapshots, carried = take_snapshots(room), Carried(sorted(states.items()), list(room.gateway.letters))
        room.recorder.snapshot(rounds_played, snapshots, carried, time.perf_counter() - began)
        return snapshots

    for number in range(start.round, options.rounds):
        outcomes = play_round(room, Round(number, schedule.training_lanes(number), ("scenes", number)), states)
        played = number + 1
        pause = watch(Progress("training", played, options.rounds, _success(outcomes)))
        if played == options.rounds:
            break
        if pause or played % options.snapshot_every == 0:
            snapshot(played)
        if pause:
            _pause(room, played, pause)
        if played % options.snapshot_every == 0 or played % options.checkpoint_every == 0:
            room.recorder.checkpoint()
    room.recorder.commit()
    room.recorder.trained(options.rounds, options.rounds * options.batch, time.perf_counter() - began)
    room.gateway.gather_claims(Place("training", options.rounds), frames.StateLexicon())
    final = snapshot(options.rounds)
    room.recorder.checkpoint()
    return final


def _probe(room: Room, schedule: Schedule, trained: Snapshots, watch: Watcher) -> None:
    probes = plan_probes(room.world, schedule.options, room.gateway.edits())
    number = schedule.options.rounds
    for done, test in enumerate(probes):
        if pause := watch(Progress("testing", done, len(probes))):
            _pause(room, number, pause)
        room.gateway.ask_all(restoring(trained), frames.Done)
        for portion, episodes in enumerate(schedule.portions(test.episodes, test.deal)):
            if lanes := schedule.test_lanes(episodes, test.own_speaker):
                room.gateway.clear()
                scenes = (f"probe {test.scenes}", portion)
                play_round(room, Round(number, lanes, scenes, test.name, test.deal, test.edit), {})
                number += 1


def _pause(room: Room, rounds_played: int, reason: str) -> None:
    room.recorder.event("paused", {"round": rounds_played, "reason": reason})
    room.recorder.checkpoint()
    raise Interrupted(reason)


def _success(outcomes: list[Arrays]) -> float | None:
    flags = [outcome["success"] for outcome in outcomes if "success" in outcome]
    return float(sum(part.sum() for part in flags) / sum(map(len, flags))) if flags else None
