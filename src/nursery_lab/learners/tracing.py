"""What the built-in learners of any script share: each follows its roles through a round, and keeps a ledger."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.learner import Learner, Requirement, Setup
from nursery_lab.core.lexicon import Claim, Use
from nursery_lab.core.play import NOTHING, Move, Outcome, Refusal, Turn
from nursery_lab.core.signs import medium_of
from nursery_lab.core.spaces import Candidates, Marks
from nursery_lab.core.spec import Spec, StepSpec, arrivals
from nursery_lab.learners.ledger import Ledger, Usage


@dataclass
class Trace:
    """What one role has seen, heard and done in this round's episodes.

    seen: the latest observation of each name. told: its outcome, once it has one.
    moves: by step, its own and the messages that it heard. carried: those that were sent in the round before.
    picked: by step, the (episodes, features) that its move stood for. dropped: the episodes in which it did not count.
    confidence: in its latest message or action. self_understood: see `PolicyLearner.self_understanding`.
    """

    episodes: int
    seen: Arrays = field(default_factory=dict)
    moves: dict[int, Array] = field(default_factory=dict)
    carried: dict[int, Array] = field(default_factory=dict)
    picked: dict[int, Array] = field(default_factory=dict)
    told: Arrays = field(default_factory=dict)
    dropped: dict[int, Array] = field(default_factory=dict)
    confidence: Array | None = None
    self_understood: Array | None = None

    @property
    def rewards(self) -> Array | None:
        rewards = self.told.get("reward", self.told.get("success"))
        return None if rewards is None else rewards.astype(np.float32, copy=False)

    @property
    def made(self) -> Array | None:
        """The object that it picked; or that its picks, of one attribute each, add up to."""
        parts = list(self.picked.values())
        return np.max(parts, axis=0) if len(parts) > 1 else next(iter(parts), None)


def _has_marks_or_signs(setup: Setup) -> bool:
    steps = (*zip(setup.script, setup.spec.steps, strict=True), *zip(setup.test_script, _tests(setup), strict=False))
    return all(isinstance(one.move, Marks) or medium_of(setup.channels[at.channel]) for at, one in steps if at.sends)


def _tests(setup: Setup) -> tuple[StepSpec, ...]:
    return (setup.test_spec or setup.spec).steps


class TracingLearner(Learner):
    """Subclasses write `move`, and `improve` if they learn."""

    requires: ClassVar[Sequence[Requirement]] = (
        Requirement(_has_marks_or_signs, "It needs tokens or signs here, on every channel."),
    )

    def __init__(self, setup: Setup, options: Any) -> None:
        super().__init__(setup, options)
        self.ledger = Ledger(setup)
        self.media = {name: medium_of(limits) for name, limits in setup.channels.items()}
        self._places: dict[tuple[bool, int], tuple[bool, list[int]]] = {}
        self._begin_round(0)

    @abstractmethod
    def move(self, turn: Turn, trace: Trace) -> Move:
        """With whatever it wants noted beside the meaning."""

    def improve(self) -> None:
        """Learn from `traces`."""

    def play(self, turn: Turn) -> Move:
        tested = turn.frozen and self.setup.test_script
        script, spec = (self.setup.test_script, self.setup.test_spec) if tested else (self.setup.script, None)
        spec = spec or self.setup.spec
        if (place := (bool(tested), turn.step)) not in self._places:
            earlier = (at for at, step in enumerate(script[: turn.step]) if step.role == turn.role)
            self._places[place] = all(at in spec.by_rote for at in earlier), arrivals(script, turn.step)[::-1]
        opens, latest_first = self._places[place]
        if opens or turn.role not in self.traces:
            self.traces[turn.role] = Trace(turn.episodes)  # no call of `learn` ends a test's rounds
        trace = self.traces[turn.role]
        trace.seen |= turn.observation
        # A first round lacks the messages that later ones carry over, and those come first.
        for number, heard in zip(latest_first, turn.inbox[::-1], strict=False):
            if len(heard.content) == turn.episodes:
                (trace.moves if number < turn.step else trace.carried)[number] = heard.content
        move = self.move(turn, trace)
        self._latest = trace, turn.step, script[turn.step].channel if script[turn.step].sends else ""
        meaning = self._target(trace)
        if move.public is not None:
            trace.moves[turn.step] = move.public.astype(
                np.int32 if move.public.dtype.kind == "u" else move.public.dtype
            )
            if turn.live is not None:
                self._drop(~turn.live)
            if (picked := self._picked(spec, turn, trace.moves[turn.step])) is not None:
                trace.picked[turn.step] = picked
            meaning = trace.made if turn.verb == "act" else meaning
        note = ({} if meaning is None else self.ledger.note(meaning)) | move.note
        return Move(move.public, note or {"nothing": np.zeros(turn.episodes, bool)})

    def _target(self, trace: Trace) -> Array | None:
        target = trace.seen.get(self.setup.spec.target or "")
        return None if target is None or not self.ledger.features else target.reshape(trace.episodes, -1)

    def _picked(self, spec: Spec, turn: Turn, move: Array) -> Array | None:
        step, rows = spec.steps[turn.step], np.arange(turn.episodes)
        if step.stands_for:
            choice = move.reshape(turn.episodes, -1)[:, -1]
            named = np.zeros((turn.episodes, self.ledger.features), bool)
            named[rows, np.array(step.stands_for)[choice]] = choice >= 0
            return named
        for name, space in step.observation.items() if turn.verb == "act" else ():
            among = turn.observation[name]
            if isinstance(space, Candidates) and (among.shape[1], space.shape) == (
                turn.choices,
                self.setup.target_shape,
            ):
                things: Array = among[rows, move].reshape(turn.episodes, -1)
                things[move < 0] = 0
                return things
        return None

    def refused(self, refusal: Refusal) -> None:
        if refusal.final:
            self._drop(refusal.rows)

    def _drop(self, rows: Array) -> None:
        """These episodes go on with the empty move, in place of its last."""
        trace, step, channel = self._latest
        if step in trace.moves:
            medium = self.media.get(channel)
            trace.moves[step][rows] = medium.blank(1) if medium else NOTHING
            trace.dropped[step] = rows | trace.dropped.get(step, False)

    def settle(self, outcome: Outcome) -> None:
        if outcome.role in self.traces:
            self.traces[outcome.role].told |= outcome.fields

    def learn(self) -> Sequence[Claim]:
        self.improve()
        changes = self.ledger.close_round(self.round, self.usage())
        self._begin_round(self.round + 1)
        return changes

    def usage(self) -> dict[Use, Usage]:
        talk, uses = self.setup.spec.talk, dict[Use, Usage]()
        roles: dict[Use, str] = {"speaking": talk.sender, "listening": talk.receiver}
        for use, role in roles.items():
            if not ((trace := self.traces.get(role)) and talk.steps and trace.moves.keys() >= {*talk.steps}):
                continue
            if (meanings := self._target(trace) if use == "speaking" else trace.made) is not None:
                messages = np.concatenate([trace.moves[step] for step in talk.steps], axis=1)
                if self.setup.spec.steps[talk.steps[0]].masked and not self.media[talk.channel]:
                    messages[~meanings.any(1)] = NOTHING  # said with no object in sight
                uses[use] = Usage(messages, meanings, trace.rewards)
        return uses

    def lexicon(self) -> Sequence[Claim]:
        return self.ledger.claims()

    def snapshot(self) -> Arrays:
        return self.ledger.snapshot() | {"round": np.array(self.round)}

    def restore(self, state: Arrays) -> None:
        self.ledger.restore(state)
        self._begin_round(int(state["round"]))

    def _begin_round(self, round_: int) -> None:
        self.round = round_
        self.rng = seeds.stream(self.setup.seed, "play", round_)  # so a snapshot needs no random state
        self.traces: dict[str, Trace] = {}
