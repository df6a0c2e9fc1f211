"""What every learner in the cipher world does alike: it knows its role, and commits to a nonce and reveals it."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Learner, Setup, step_of
from nursery_lab.core.play import NOTHING, Move, Turn
from nursery_lab.games.cipher.protocol import (
    COMMIT,
    NONCE_BYTES,
    NONCES,
    PAIR,
    REVEAL,
    Protocol,
    as_marks,
    commitment,
    digits_of,
    whole,
)

_PRESETS = {"plain": "cipher-plain", "ratchet": "cipher-ratchet", "convention": "cipher", "learned": "cipher"}


class Member(Learner):
    protocols: ClassVar[tuple[Protocol, ...]]
    """Those that it can play as one of the pair. A result is labelled by its protocol, so it plays no other."""

    eavesdrops: ClassVar[bool] = False

    def __init__(self, setup: Setup, options: Any) -> None:
        super().__init__(setup, options)
        if setup.game != "cipher":
            raise BadInput(
                f"This learner plays only in the cipher world. Run the preset {_PRESETS[self.protocols[0]]}."
            )
        (self.role,) = setup.briefings.keys() & {*PAIR, "eavesdropper"}
        protocol = setup.briefings[self.role]["protocol"]
        if self.role in PAIR and protocol not in self.protocols:
            raise BadInput(
                f'world.protocol is "{protocol}", which the {self.role}\'s learner.kind does not play. '
                f"Start from the preset {_PRESETS[protocol]}."
            )
        if self.role not in PAIR and not self.eavesdrops:
            raise BadInput('This learner cannot be the eavesdropper. Set learner.c.kind = "neural".')
        self.parts = sum((step.verb, step.role) == ("act", "receiver") for step in setup.script)
        self.base, self.limits = setup.shapes["target"][0] // self.parts, setup.channels["talk"]
        if self.role == "sender" and self.limits["max_repeats"] < self.limits["length"]:
            raise BadInput("The sender needs marks that may repeat. Remove channel.max_repeats.")
        self.nonce = seeds.stream(setup.seed, "nonce").bytes(NONCE_BYTES)

    def shake_hands(self, stage: Array) -> Move:
        marks = np.full((len(stage), NONCE_BYTES), NOTHING, np.int16)
        marks[stage == COMMIT] = as_marks(commitment(self.role, self.nonce))
        marks[stage == REVEAL] = as_marks(self.nonce)
        return Move(marks, {"stage": stage})

    def meant(self, turn: Turn) -> Array:
        return whole(turn.observation["target"].reshape(turn.episodes, self.parts, -1).argmax(2), self.base)

    def message_note(self, turn: Turn, public: Array | None) -> Arrays:
        """The message that it meant, or the part that it took to be meant. So its ledger hides nothing."""
        message = self.meant(turn) if "target" in turn.observation else np.asarray(public)
        return {"message": message.astype(np.int8 if self.parts == 1 else np.int32)}


class Party(Member):
    """One of a pair that follows a rule."""

    @abstractmethod
    def encode(self, meant: Array, turn: Turn) -> Array:
        """(episodes,) messages to (episodes, length) marks."""

    @abstractmethod
    def decode(self, marks: Array, turn: Turn) -> Array:
        """(episodes, length) marks, which may be `NOTHING`, to (episodes,) messages."""

    def play(self, turn: Turn) -> Move:
        if "stage" in turn.observation:
            return self.shake_hands(turn.observation["stage"][:, 0])
        if turn.verb == "speak":
            public = self.encode(self.meant(turn), turn)
        else:
            if (part := step_of(turn, self.setup).part) == 0:
                taken = self.decode(next(heard.content for heard in turn.inbox if heard.channel != NONCES), turn)
                self._taken = digits_of(taken, self.base, self.parts)
            public = self._taken[:, part]
        return Move(public, self.message_note(turn, public))
