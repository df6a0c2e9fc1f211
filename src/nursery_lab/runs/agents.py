"""A stored run's learner, brought back from a snapshot to play frozen turns. Nothing is written."""

import logging
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from nursery_lab.core import frames, live, seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import Aborted, BadInput, Interrupted
from nursery_lab.core.play import NOTHING, Heard, Turn
from nursery_lab.core.world import Deal
from nursery_lab.engine.phases import restoring
from nursery_lab.engine.rules import rule
from nursery_lab.records.entries import chair_of
from nursery_lab.records.record import Record
from nursery_lab.records.rerecorder import moments
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.given import Lookup, as_array, whole_numbers
from nursery_lab.runs.home import home, operator_signer
from nursery_lab.runs.learners import built_in_learner
from nursery_lab.runs.rebuild import foreign_code, stored_experiment
from nursery_lab.runs.seats import Seats, choose_isolation, seat_maker

_TURN_BYTES = 16 * 2**20
_MOST_LISTED = 12

_log = logging.getLogger("nursery_lab")


@dataclass(frozen=True)
class Frozen:
    """All that asking a seat needs, so that the folder is not open meanwhile. states: of every seat in the snapshot."""

    folder: Path
    experiment: Experiment
    seat: str
    states: dict[str, bytes | None]
    isolation: str = "auto"


class Booth:
    """Holds one run's seats between questions. One thread starts them all, since a sandbox ends with its thread."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._experiment: Experiment | None = None
        self._seats: Seats | None = None

    def speak(self, frozen: Frozen, scene: Arrays) -> Array:
        """Raises `BadInput` if the gateway would have refused the message."""
        return self._thread.submit(self._play, frozen, scene, None).result()[0]

    def act(self, frozen: Frozen, scene: Arrays, messages: Array) -> Array:
        """(episodes, acts): what it does at each of its steps, once it has heard the messages."""
        return np.stack(self._thread.submit(self._play, frozen, scene, messages).result(), axis=1)

    def close(self) -> None:
        self._thread.shutdown()
        self._empty()

    def _play(self, frozen: Frozen, scene: Arrays, messages: Array | None) -> list[Array]:
        """Each question starts from the snapshot, as each test did."""
        try:
            seats = self._seated(frozen)
            frames.ask_all(seats, restoring({seat: frozen.states[seat] for seat in seats}), frames.Done)
            return list(_moves(seats[frozen.seat], frozen.experiment, scene, messages))
        except (Aborted, BadInput, Interrupted) as error:
            self._empty()
            raise BadInput(f"Learner {frozen.seat} could not be asked: {str(error).rstrip('.')}.") from None

    def _seated(self, frozen: Frozen) -> Seats:
        experiment = frozen.experiment
        if self._seats is None or self._experiment is not experiment:
            self._empty()
            isolation = "inline" if experiment.coupling else choose_isolation(frozen.isolation)
            make_seat = seat_maker(isolation, experiment, frozen.folder)
            self._seats = Seats(experiment, lambda name: make_seat(name, experiment.schedule.options.turn_seconds))
            self._experiment = experiment
        wanted = frozen.states if experiment.coupling else [frozen.seat]
        absent = [name for name in wanted if name not in self._seats]
        self._seats.load(absent)
        self._seats.start(absent)
        return self._seats

    def _empty(self) -> None:
        seats, self._seats = self._seats, None
        if seats is not None:
            seats.close()


def _moves(seat: frames.Seat, experiment: Experiment, scene: Arrays, messages: Array | None) -> Iterator[Array]:
    """The first step's; or, given what was said in it, those of the `act` steps that follow. No pick is `NOTHING`."""
    world = experiment.world.tested
    speak, steps, inbox = world.script[0], [0], list[Heard]()
    if messages is not None:
        scene, inbox = world.apply(scene, speak, messages), [Heard(speak.channel, speak.role, messages)]
        steps = [number for number, step in enumerate(world.script) if step.verb == "act"]
    for number in steps:
        step = world.script[number]
        turn = Turn(
            verb=step.verb,
            role=step.role,
            step=number,
            episodes=len(scene["target"]),
            observation=world.observe(scene, step),
            inbox=tuple(inbox),
            choices=0 if step.sends else world.choices(scene, step),
            live=scene.get("live"),
            frozen=True,
        )
        seat.post(frames.Play(turn))
        ruling = rule(seat.collect(frames.Played), turn, experiment.carrier if step.sends else None, lambda _: {})
        if step.sends and ruling.faults:
            raise Aborted(f"the gateway would refuse its message, as {next(iter(ruling.faults))}")
        assert ruling.public is not None
        yield ruling.public
        scene, inbox = world.apply(scene, step, ruling.public), []


class Agent:
    """A trained learner, which takes and gives what the functions of `nursery_lab.examine` do.

    An object is a row of attribute values. Each is its word, or its place among its attribute's `values`; but where
    those are all whole numbers, a number stands for itself.

    objects: (objects, attributes), all that the run had. held_out: the numbers of the rows that training never showed.
    symbols, length: those of the channel, or `None` where it has no such limit.
    """

    def __init__(self, frozen: Frozen, round_: int) -> None:
        self._frozen, self._world, self._booth = frozen, frozen.experiment.world.tested, Booth()
        self._close = weakref.finalize(self, self._booth.close)
        catalogue = self._world.catalogue
        assert catalogue
        self._lookup, limits = Lookup(catalogue.objects), frozen.experiment.carrier.limits
        self._codes = catalogue.objects.codes
        self.seat, self.round = frozen.seat, round_
        self.attributes, self.objects = catalogue.objects.attributes, self._lookup.as_given(self._codes)
        self.held_out = np.flatnonzero(catalogue.held_out)
        self.symbols, self.length = limits.get("symbols"), limits.get("length")

    def speak(self, targets: Any) -> Array:
        """(n, attributes) objects to (n, length) marks, padded with `NOTHING`."""
        self._require(self._world.talk.sender, "speak")
        numbers = self._lookup.numbers(targets, "targets", ("n",))[:, None]
        said = [self._booth.speak(self._frozen, scene) for _, scene in self._scenes(numbers)]
        messages = np.concatenate(said) if said else self._frozen.experiment.carrier.empty(0)
        return messages.astype(np.int64) if messages.dtype.kind == "i" else messages

    def listen(self, messages: Any, candidates: Any) -> Array:
        """(n, length) marks and (n, candidates, attributes) objects to (n,) places among the candidates.

        Where the game has it make an object, that is the first candidate to share most values with what it makes.
        """
        heard = self._heard(messages)
        numbers = self._lookup.numbers(candidates, "candidates", (len(heard), "candidates"))
        if not numbers.shape[1]:
            raise BadInput("candidates has no object for a message. Give one or more for each.")
        if "candidates" in self._world.deal({}, 1, Deal(), seeds.stream(0, "agent")):
            return self._acts(heard, numbers)[:, 0]
        return np.asarray((self._codes[numbers] == self._made(heard)[:, None]).sum(2).argmax(1))

    def interpret(self, messages: Any) -> Array:
        """(n, length) marks to (n, attributes): the object that it makes of each, or picks among all."""
        return self._lookup.as_given(self._made(self._heard(messages)))

    def close(self) -> None:
        """End its process, if it has one. That is also done when nothing refers to it any more."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Agent {self.seat} of {self._frozen.folder}, after {self.round:,} rounds>"

    def _made(self, heard: Array) -> Array:
        """(n, attributes) codes."""
        makes = sum(step.verb == "act" for step in self._world.script) > 1
        offered = np.arange(1 if makes else len(self._codes))
        acts = self._acts(heard, np.broadcast_to(offered, (len(heard), len(offered))))
        return acts.reshape(len(heard), len(self.attributes)) if makes else np.asarray(self._codes[acts[:, 0]])

    def _acts(self, heard: Array, numbers: Array) -> Array:
        parts = [self._booth.act(self._frozen, scene, heard[rows]) for rows, scene in self._scenes(numbers)]
        acts = np.concatenate(parts or [np.zeros((0, 1))]).astype(np.int64)
        if (acts == NOTHING).any():
            raise BadInput(f"Learner {self.seat} gave no valid choice for messages[{acts.min(1).argmin()}].")
        return acts

    def _scenes(self, numbers: Array) -> Iterator[tuple[slice, Arrays]]:
        """The world's own scenes, in turns that fit a frame. Of the (n, candidates) objects, the first is meant."""
        if not self._close.alive:
            raise BadInput("This agent is closed. Ask the run for another.")
        assert self._world.catalogue
        most = max(_TURN_BYTES // (4 * self._world.catalogue.view_size * max(numbers.shape[1], self._widest)), 1)
        for start in range(0, len(numbers), most):
            rows = slice(start, start + most)
            shown = numbers[rows]
            scene = self._world.deal({}, len(shown), Deal(), seeds.stream(0, "agent"))
            if "candidates" not in scene:
                yield rows, scene | {"target": shown[:, 0]}
                continue
            dealt, places = scene["candidates"].shape, np.arange(shown.shape[1])
            scene |= {name: part[:, places % dealt[1]] for name, part in scene.items() if part.shape[:2] == dealt}
            yield rows, scene | {"candidates": shown, "target": np.zeros(len(shown), np.int64)}

    @property
    def _widest(self) -> int:
        return max(len(one.values) for one in self.attributes)

    def _heard(self, messages: Any) -> Array:
        """In the carrier's own form. A test may blank any mark, so `NOTHING` may stand anywhere."""
        self._require(self._world.talk.receiver, "listen")
        blank = self._frozen.experiment.carrier.empty(1)
        given = as_array(messages)
        if given is None or given.shape[1:] != blank.shape[1:]:
            shape = "rows of unequal lengths" if given is None else f"the shape {given.shape}"
            wanted = ", ".join(map(str, ("n", *blank.shape[1:])))
            raise BadInput(f"messages has {shape}, but it should be ({wanted}), padded with nursery_lab.NOTHING.")
        if self.symbols is None:
            ruling = self._frozen.experiment.carrier.rule(given, len(given))
            for reason in (why for why, rows in ruling.faults.items() if rows.any()):
                raise BadInput(f"messages would be refused by this run's carrier, as {reason}. Give what `speak` does.")
            return np.asarray(ruling.public)
        marks = whole_numbers(given)
        if marks is None or ((marks < NOTHING) | (marks >= self.symbols)).any():
            raise BadInput(f"messages should hold whole numbers from 0 to {self.symbols - 1}, or nursery_lab.NOTHING.")
        return marks.astype(blank.dtype)

    def _require(self, role: str, verb: str) -> None:
        schedule = self._frozen.experiment.schedule
        if role not in schedule.roles_of(chair_of(self.seat), tests=True):
            able = [seat for seat in self._frozen.states if role in schedule.roles_of(chair_of(seat), tests=True)]
            raise BadInput(f"Roles were fixed, and {self.seat} never learned to {verb}. Ask {' or '.join(able)}.")


def load_agent(folder: Path, record: Record, seat: str, round_: int | None, *, trust_code: bool) -> Agent:
    """The record has been verified."""
    manifest, own = record.manifest, _is_own(record)
    if (foreign := foreign_code(record)) and not (own or trust_code):
        raise BadInput(
            f"{folder} was signed by another key, and played with code that is not built in: {', '.join(foreign)}. "
            "An agent would run it, perhaps with your rights. Read it (files are in the folder's blobs), then give "
            "trust_code=True."
        )
    experiment, round_ = stored_experiment(record), _chosen_round(record, round_)
    _check_game(experiment)
    states = record.snapshots(round_)
    wanted = (seat, manifest.holders.get(seat), *(name for name in states if chair_of(name) == seat))
    if (found := next((name for name in wanted if name in states), None)) is None:
        raise BadInput(f"seat is {seat!r:.40}, but after {round_:,} rounds the seats are {', '.join(states)}.")
    if found in experiment.model_seats:
        raise BadInput(f"Learner {found} is a language model, and an agent calls no model server.")
    if not states[found]:
        raise BadInput(f"Learner {found} kept no snapshot, so it cannot be brought back. Write snapshot and restore.")
    load, isolation = experiment.loads[found], "auto"
    if live.is_live(load.kind) or (built_in_learner(load) and not experiment.schedule.options.pace_seconds):
        isolation = "inline"
    elif own and manifest.isolation != "sandbox":  # it may need files or a GPU
        isolation = manifest.isolation
    return Agent(Frozen(folder, experiment, found, states, isolation), round_)


def _is_own(record: Record) -> bool:
    """Anyone can name a key, so it takes a signature. An auditor has no key, and looking must not make one."""
    signed = any(True for _ in record.reader.checkpoints())
    return signed and (home() / "operator.key").exists() and record.head.key == str(operator_signer().key)


def _chosen_round(record: Record, wanted: int | None) -> int:
    taken: Sequence[int] = sorted({moment.round for moment in moments(record)})
    if not taken:
        raise BadInput("The run has no snapshot, so it never began.")
    if wanted is None:
        if taken[-1] < (planned := record.manifest.experiment["schedule"]["rounds"]):
            _log.warning("Training did not end. The last snapshot is after %d of %d rounds.", taken[-1], planned)
        return taken[-1]
    if wanted not in taken:
        near = sorted(taken, key=lambda one: abs(one - wanted)) if isinstance(wanted, int) else taken
        raise BadInput(f"round is {wanted!r:.40}, but the snapshots are after {sorted(near[:_MOST_LISTED])} rounds.")
    return int(wanted)


def _check_game(experiment: Experiment) -> None:
    world = experiment.world.tested
    steps = [(step.verb, step.role) for step in world.script if step.verb != "settle"]
    if world.catalogue is None:
        raise BadInput("This world has no catalogue of objects, so there is nothing to put to an agent.")
    simple = steps[:1] == [("speak", world.talk.sender)] and set(steps[1:]) == {("act", world.talk.receiver)}
    if not simple or len(steps) - 1 not in (1, len(world.catalogue.objects.attributes)):
        raise BadInput(
            "An agent plays a game of one message, and then a pick or an act for each attribute. This is none."
        )
