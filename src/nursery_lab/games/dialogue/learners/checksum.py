"""The control that mends every misunderstanding, and asks nothing."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.play import Turn
from nursery_lab.learners.oracle import Oracle


class Checksum(Oracle):
    """A control for `repair`. The receiver echoes the first mark, and only then does the sender add a checksum.

    The sum of the values tells apart objects that differ in one attribute. So it needs its back-channel, and yet
    nothing is asked on it.
    """

    def _check_channels(self) -> None:
        if self.setup.game != "repair":
            raise BadInput("The checksum plays only in the repair world. Start from the preset repair.")
        self._codes = self.setup.key["codes"]
        self._values = int(self._codes.max()) + 1
        self._need("talk", self._values)
        self._need("back", self._values + 1)

    def _meant(self, turn: Turn) -> Array:
        if turn.role == "receiver":
            self._first = self._heard["receiver"]
            return self._first + 1  # so that no echo is read as silence
        codes = self._codes[self._known(turn.observation["target"])]
        echoed = self._heard["sender"] == codes[:, 0] + 1 if turn.inbox else False
        return np.where(echoed, codes.sum(1) % self._values, codes[:, 0])

    def _action(self, turn: Turn, part: int) -> Array:
        codes = self._codes[self._known(turn.observation["candidates"])]
        named = codes[..., 0] == self._first[:, None]
        return np.asarray((2 * named + (codes.sum(2) % self._values == self._heard["receiver"][:, None])).argmax(1))
