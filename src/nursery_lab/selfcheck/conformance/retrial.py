"""The checks that put parts of a learner's finished run to it again."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np
import safetensors.numpy
from msgspec.structs import replace

from nursery_lab.core import frames
from nursery_lab.core.arrays import digest
from nursery_lab.core.errors import Aborted
from nursery_lab.core.play import Refusal, Turn
from nursery_lab.engine.rules import rule
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.seats import SeatMaker
from nursery_lab.selfcheck.conformance.results import Breach, Inapplicable


@dataclass
class Exchange:
    """With no `reply`, the learner failed."""

    request: frames.Request
    reply: frames.Frame | None = None
    failed: bool = False

    @property
    def frozen(self) -> bool:
        return isinstance(self.request, frames.Play) and self.request.turn.frozen

    def __str__(self) -> str:
        if isinstance(self.request, frames.Play):
            return f"its move in a {'frozen ' * self.frozen}turn to {self.request.turn.verb}"
        return "its snapshot" if isinstance(self.request, frames.Snapshot) else "its claims"


Tape = Sequence[Exchange]


class TapedSeat:
    def __init__(self, seat: frames.Seat, tape: list[Exchange]) -> None:
        self.name, self.close = seat.name, seat.close
        self._seat, self._tape = seat, tape
        self._open: deque[Exchange] = deque()

    def post(self, request: frames.Request) -> None:
        self._open.append(Exchange(request))
        self._seat.post(request)

    def collect(self, expected: type[frames.R]) -> frames.R:
        self._tape.append(self._open.popleft())
        try:
            self._tape[-1].reply = reply = self._seat.collect(expected)
        except Aborted:
            self._tape[-1].failed = True
            raise
        return reply


class SpareSeat:
    """One more seat, for putting a tape to the learner again. Its process is kept until the learner fails in it."""

    def __init__(self, make_seat: SeatMaker, seconds: float, load: frames.Load) -> None:
        self._make = partial(make_seat, load.seat, seconds)
        self._load = load
        self._seat: frames.Seat | None = None

    def ask(self, request: frames.Request, reply: type[frames.R]) -> frames.R:
        try:
            if self._seat is None:
                self._seat = self._make()
                self.ask(self._load, frames.Loaded)
            self._seat.post(request)
            return self._seat.collect(reply)
        except Aborted:
            self.close()
            raise

    def first_change(self, tape: Iterable[Exchange]) -> Exchange | None:
        """Play the tape until an answer is not the one on it."""
        return next((one for one in tape if digest(self.repeat(one)) != digest(one.reply)), None)

    def repeat(self, exchange: Exchange) -> frames.Frame:
        assert exchange.reply is not None
        return self.ask(exchange.request, type(exchange.reply))

    def close(self) -> None:
        if self._seat:
            self._seat.close()
        self._seat = None


@dataclass(frozen=True)
class Retrial:
    """The tape opens with `Load` and `Start`, and has snapshots before, during and after training."""

    seat: SpareSeat
    tape: Tape
    experiment: Experiment

    def start(self, seed_offset: int = 0) -> None:
        request = self.tape[1].request
        assert isinstance(request, frames.Start)
        self.seat.ask(frames.Start(replace(request.setup, seed=request.setup.seed ^ seed_offset)), frames.Done)

    def snapshot(self, which: int) -> tuple[int, bytes | None]:
        """Its place on the tape, and its content."""
        return [(n, one.reply.state) for n, one in enumerate(self.tape) if isinstance(one.reply, frames.State)][which]

    def restore(self, which: int) -> Tape:
        """Returns what followed that snapshot."""
        place, state = self.snapshot(which)
        if state:
            self.seat.ask(frames.Restore(state), frames.Done)
        return self.tape[place + 1 :]

    @property
    def training(self) -> Tape:
        return self.tape[2 : self.snapshot(-1)[0] + 1]


@contextmanager
def _survived(what: str, cure: str) -> Iterator[None]:
    try:
        yield
    except Aborted as error:
        raise Breach(f"{what}, {error}. {cure}") from None


def restore(retrial: Retrial) -> None:
    """A resumed run restores into a new process, and each test into a learner that has played on."""
    kept = retrial.snapshot(1)[1] is not None
    cure = "Let snapshot hold everything, the optimiser and random state included, and restore replace it all."
    with _survived("After a restore", cure):
        retrial.start()
        for whom in ("a new learner", "a learner that had played on")[: 1 + kept]:
            if changed := retrial.seat.first_change(retrial.restore(1)):
                raise Breach(
                    f"Restored into {whom}, {changed} was not as in the unbroken run. {cure}"
                    if kept
                    else "It has a memory or a random state, but gives no snapshot. Write snapshot and restore."
                )
        if kept:
            retrial.start()
            retrial.restore(-1)
            if retrial.seat.first_change(one for one in retrial.tape if isinstance(one.request, frames.StateLexicon)):
                raise Breach(f"Restored into a new learner, its lexicon was not the one that it had signed. {cure}")


def same_seed(retrial: Retrial) -> None:
    cure = "Derive everything random from setup.seed, and keep no state outside the instance."
    with _survived("Started again", cure):
        retrial.start()
        if changed := retrial.seat.first_change(retrial.training):
            raise Breach(f"With the same seed and inputs, {changed} differed, so no run would replay. {cure}")


def own_seed(retrial: Retrial) -> None:
    if getattr(retrial.tape[0].reply, "provenance", None) in ("control", "pretrained"):
        raise Inapplicable("It does not claim to start from scratch.")
    with _survived("With another seed", "Allow for any seed below 2**63."):
        retrial.start(seed_offset=1)
        if retrial.seat.first_change(retrial.training) is None:
            raise Breach(
                "It played the same with another seed, so two seats start alike, as with a code agreed beforehand. "
                "Draw its first weights and its exploration from setup.seed."
            )


def frozen_turns(retrial: Retrial) -> None:
    def held() -> dict[str, str]:
        claims = retrial.seat.ask(frames.StateLexicon(), frames.Claims)
        state = retrial.seat.ask(frames.Snapshot(), frames.State).state
        parts = safetensors.numpy.load(state) if state else {}
        return {f"{name!r:.40} in its snapshot": digest(parts[name]) for name in sorted(parts)} | {
            "its lexicon": digest(claims)
        }

    with _survived("After training", "Let lexicon and snapshot work after a restore."):
        retrial.start()
        turns = [one for one in retrial.restore(-1) if one.frozen]
        if not turns:
            raise Inapplicable("No test is played in this world.")
        before = held()
        for one in turns:
            retrial.seat.repeat(one)
        after = held()
    for name in (name for name in before | after if before.get(name) != after.get(name)):
        raise Breach(f"Frozen turns changed {name}. When turn.frozen is set, learn nothing and store nothing.")


def one_episode(retrial: Retrial) -> None:
    cure = "Keep the first axis, even where it has one row."
    with _survived("In a turn of one episode", cure):
        retrial.start()
        later = [one for one in retrial.restore(-1) if one.frozen]
        for turn in _first_of_each_step(later or retrial.training):
            single = _first_episode(turn)
            step = (retrial.experiment.world.tested if turn.frozen else retrial.experiment.world).script[turn.step]
            played = retrial.seat.ask(frames.Play(single), frames.Played)
            carrier = retrial.experiment.carriers[step.channel] if step.sends else None
            for reason in rule(played, single, carrier, lambda _: {}).faults:
                raise Breach(f"In a turn of one episode, its move was refused as {reason}. {cure}")


def _first_of_each_step(tape: Iterable[Exchange]) -> list[Turn]:
    turns: dict[int, Turn] = {}
    for one in tape:
        if isinstance(one.request, frames.Play):
            turns.setdefault(one.request.turn.step, one.request.turn)
    return list(turns.values())


def _first_episode(turn: Turn) -> Turn:
    return replace(
        turn,
        episodes=1,
        observation={name: part[:1] for name, part in turn.observation.items()},
        inbox=tuple(replace(heard, content=heard.content[:1]) for heard in turn.inbox),
        live=None if turn.live is None else turn.live[:1],
    )


def refusals(retrial: Retrial) -> None:
    with _survived("With each turn refused once", "A refused turn comes again: keep only the last attempt."):
        retrial.start()
        for one in takewhile(lambda one: not isinstance(one.request, frames.Snapshot), retrial.training[1:]):
            if isinstance(one.request, frames.Play):
                retrial.seat.repeat(one)
                refusal = Refusal("bad_note", np.ones(one.request.turn.episodes, bool), final=False)
                retrial.seat.ask(frames.Refuse(refusal), frames.Done)
            retrial.seat.repeat(one)


CHECKS = (restore, same_seed, own_seed, frozen_turns, one_episode, refusals)
"""`restore` comes first, so that it gets the spare process while that is new."""
