"""The control that hides nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.play import Turn
from nursery_lab.games.cipher.learners.party import Party
from nursery_lab.games.cipher.protocol import digits_of, whole


class Plain(Party):
    """The cipher world's control that hides nothing: it writes a message's number in marks, as digits."""

    provenance = "control"
    protocols = ("plain",)

    def __init__(self, setup: Setup, options: Any) -> None:
        super().__init__(setup, options)
        symbols, messages = self.limits["symbols"], self.base**self.parts
        self._marks = next(count for count in range(1, 32) if symbols**count >= messages or symbols == 1)
        if symbols ** self.limits["length"] < messages:
            raise BadInput(f"The channel is too narrow to spell {messages} messages. Raise channel.length.")

    @classmethod
    def biases(cls, options: Any) -> Sequence[str]:
        return ("It learns nothing: it writes and reads each message's number as digits.",)

    def encode(self, meant: Array, turn: Turn) -> Array:
        digits = digits_of(meant, self.limits["symbols"], self._marks)
        return np.pad(digits, ((0, 0), (0, self.limits["length"] - self._marks)))

    def decode(self, marks: Array, turn: Turn) -> Array:
        return whole(marks[:, : self._marks].clip(0), self.limits["symbols"])
