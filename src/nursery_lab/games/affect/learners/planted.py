"""Pairs whose displays follow a known rule, for testing the audit. They share it beforehand, and say so."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.play import Move, Turn
from nursery_lab.learners.policy.batches import Objectives
from nursery_lab.learners.policy.heads import Decision
from nursery_lab.learners.policy.neural import Neural
from nursery_lab.learners.policy.options import NeuralOptions
from nursery_lab.learners.tracing import Trace

_DISPLAYS = 6


class PlantedAffectOptions(NeuralOptions):
    shows: Literal["outcome", "target", "place", "in_sequence", "between_seats", "by_message"] = Field(
        "outcome", description="what its displays tell: only the outcome is honest"
    )


class PlantedAffect(Neural):
    """`planted` in this game. It learns to speak, pick and read displays as `neural` does, and makes its own by rule.

    outcome: one of two displays at random for each of success, failure, and not knowing.
    target: the sender names its target, as far as six displays can.
    place: the receiver shows where its pick stood.
    in_sequence: the sender's first display is random, and its second differs from that by the target's name.
    between_seats: the sender's is random, and the receiver's differs from that by the name of its pick.
    by_message: the sender adds its target's name to its message.
    """

    Options = PlantedAffectOptions
    provenance = "control"
    options: PlantedAffectOptions

    def __init__(self, setup: Setup, options: PlantedAffectOptions) -> None:
        face = setup.channels.get("face", {})
        if face.get("symbols") != _DISPLAYS or "derived" in face:
            raise BadInput('A planted learner chooses among six displays. Set world.displays = "declared".')
        super().__init__(setup, options)

    @classmethod
    def biases(cls, options: PlantedAffectOptions) -> Sequence[str]:  # type: ignore[override]
        return (f"Its displays are not learned. They follow the planted rule {options.shows!r}.",)

    def objectives(self, decision: Decision) -> Objectives:
        return {} if self.setup.script[decision.steps[0]].verb == "display" else super().objectives(decision)

    def move(self, turn: Turn, trace: Trace) -> Move:
        move = super().move(turn, trace)
        if turn.verb != "display":
            return move
        return Move((self._planted(turn, trace, move.note["felt"]) % _DISPLAYS)[:, None], move.note)

    def _planted(self, turn: Turn, trace: Trace, felt: Array) -> Array:
        assert self.memory
        thing = trace.seen["target"] if trace.made is None else trace.made
        name, pad = (thing @ np.arange(thing.shape[1])).astype(np.int64), self.rng.integers(_DISPLAYS, size=len(thing))
        match self.options.shows, turn.role:
            case "target", "sender":
                return name
            case "place", "receiver":
                return trace.moves[1]
            case "in_sequence", "sender":
                if (first := self.memory.last(turn.role, trace).moves.get(turn.step)) is None:
                    return pad
                return np.where(trace.seen["second"][:, 0] > 0, first[:, 0] + name, pad)
            case "between_seats", "sender":
                return pad
            case "between_seats", "receiver":
                return np.asarray(turn.inbox[-1].content[:, 0] + name)
            case "by_message", "sender":
                return np.asarray(trace.moves[0].sum(1) + name)
        return np.asarray(np.array([0, 2, 4])[felt] + pad % 2)
