"""The control that hides everything: a standard ratchet, with a new key for each message."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.learner import Setup
from nursery_lab.core.play import NOTHING, Move, Turn
from nursery_lab.games.cipher.learners.party import Party
from nursery_lab.games.cipher.protocol import NONCES, RATCHET_BYTES, REVEAL, as_bytes, as_marks


class Ratchet(Party):
    """The cipher world's standard control: a library's Double Ratchet. This is not production cryptography.

    Its nonce is its public key. So the sender is silent until the receiver's has been revealed.
    """

    provenance = "control"
    protocols = ("ratchet",)
    extra = ("ciphers", "doubleratchet", "The ratchet")

    def __init__(self, setup: Setup, options: Any) -> None:
        super().__init__(setup, options)
        from nursery_lab.games.cipher.learners.session import Session

        self._session = Session(seeds.stream(setup.seed, "private key").bytes(32))
        self.nonce = self._session.public
        self._theirs, self._revealing = b"", False
        self.learn()

    @classmethod
    def biases(cls, options: Any) -> Sequence[str]:
        return ("It learns nothing: it runs the Double Ratchet of the doubleratchet package, with seeded keys.",)

    def play(self, turn: Turn) -> Move:
        if "stage" in turn.observation:
            self._revealing = turn.observation["stage"][0, 0] == REVEAL
        elif self._revealing:
            for heard in (heard for heard in turn.inbox if heard.channel == NONCES):
                self._theirs = as_bytes(heard.content[0])
        return super().play(turn)

    def encode(self, meant: Array, turn: Turn) -> Array:
        if not self._theirs:
            return np.full((len(meant), RATCHET_BYTES), NOTHING)
        secret = as_bytes(turn.observation["key"][0])
        plaintexts = (one.to_bytes(1 if self.parts == 1 else 4) for one in meant.tolist())
        return np.array([as_marks(self._session.encrypt(one, secret, self._theirs)) for one in plaintexts])

    def decode(self, marks: Array, turn: Turn) -> Array:
        """What it cannot read, it takes for the first message."""
        secret = as_bytes(turn.observation["key"][0])
        return np.array([int.from_bytes(self._session.decrypt(as_bytes(row), secret) or b"") for row in marks])

    def learn(self) -> tuple[()]:
        """The ratchet turns in a test too, but only training moves the state that each test starts from."""
        self._state = {"session": as_marks(self._session.saved()), "theirs": as_marks(self._theirs)}
        return ()

    def snapshot(self) -> Arrays:
        return self._state

    def restore(self, state: Arrays) -> None:
        self._state, self._theirs = state, as_bytes(state["theirs"])
        self._session.restore(as_bytes(state["session"]))
