"""The control that every result is measured against."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.learners.namer import Namer


class Random(Namer):
    """Sends and picks at random, and never learns."""

    provenance = "control"

    def speak(self, targets: Array, frozen: bool) -> Array:
        if self.max_repeats == self.length:
            return self.rng.integers(self.symbols, size=(len(targets), self.length))
        bag = np.tile(np.arange(self.symbols), (len(targets), self.max_repeats))
        return self.rng.permuted(bag, axis=1)[:, : self.length]

    def listen(self, messages: Array, candidates: Array, frozen: bool) -> tuple[Array, Array]:
        episodes, choices = candidates.shape[:2]
        return self.rng.integers(choices, size=episodes), np.full(episodes, 1 / choices)
