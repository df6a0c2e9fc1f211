"""A run's phases: training, the final lexicons, then tests with learning off."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from nursery_lab.core import frames
from nursery_lab.core.arrays import Arrays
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


Watcher = Callable[[Progress], None]


def ask_all(
    seats: Mapping[str, frames.Seat], requests: Mapping[str, frames.Request], reply: type[frames.R]
) -> dict[str, frames.R]:
    """Put a request to several seats at once."""
    for name, request in requests.items():
        seats[name].post(request)
    return {name: seats[name].collect(reply) for name in requests}


def take_snapshots(seats: Mapping[str, frames.Seat]) -> Snapshots:
    replies = ask_all(seats, dict.fromkeys(seats, frames.Snapshot()), frames.State)
    return {name: reply.state for name, reply in replies.items()}


def begin(room: Room, first: Snapshots) -> None:
    _record(room, 0, first, {})
    room.recorder.checkpoint()


def train(room: Room, schedule: Schedule, watch: Watcher) -> Snapshots:
    """Play every training round and commit the lexicons. Returns the learners as they ended."""
    options = schedule.options
    states: dict[int, Arrays] = {}
    started = time.perf_counter()
    for number in range(options.rounds):
        if number and number % options.snapshot_every == 0:
            _snapshot(room, number, states)
        if number and number % options.checkpoint_every == 0:
            room.recorder.checkpoint()
        outcomes = play_round(room, Round(number, schedule.training_lanes(number), ("scenes", number)), states)
        watch(Progress("training", number + 1, options.rounds, _success(outcomes)))
    room.recorder.commit()
    room.recorder.trained(options.rounds, options.rounds * options.batch, time.perf_counter() - started)
    room.gateway.gather_claims(Place("training", options.rounds), frames.StateLexicon())
    final = _snapshot(room, options.rounds, states)
    room.recorder.checkpoint()  # so that the lexicons are signed before they are tested
    return final


def probe(room: Room, schedule: Schedule, trained: Snapshots, watch: Watcher) -> None:
    probes = plan_probes(room.world, schedule.options.test_episodes, room.gateway.edits())
    restores = {name: frames.Restore(state) for name, state in trained.items() if state is not None}
    number = schedule.options.rounds
    for done, test in enumerate(probes):
        watch(Progress("testing", done, len(probes)))
        ask_all(room.seats, restores, frames.Done)
        for portion, episodes in enumerate(schedule.portions(test.episodes, test.deal)):
            if lanes := schedule.test_lanes(episodes, test.own_speaker):
                room.gateway.clear()
                scenes = (f"probe {test.scenes}", portion)
                play_round(room, Round(number, lanes, scenes, test.name, test.deal, test.edit), {})
                number += 1


def _snapshot(room: Room, rounds_played: int, states: Mapping[int, Arrays]) -> Snapshots:
    snapshots = take_snapshots(room.seats)
    _record(room, rounds_played, snapshots, states)
    return snapshots


def _record(room: Room, rounds_played: int, snapshots: Snapshots, states: Mapping[int, Arrays]) -> None:
    room.recorder.snapshot(rounds_played, snapshots, Carried(sorted(states.items()), list(room.gateway.letters)))


def _success(outcomes: list[Arrays]) -> float | None:
    flags = [outcome["success"] for outcome in outcomes if "success" in outcome]
    return float(sum(part.sum() for part in flags) / sum(map(len, flags))) if flags else None
