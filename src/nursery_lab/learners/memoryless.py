"""What the controls share that remember nothing, and yet draw random numbers."""

from typing import Any

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Arrays
from nursery_lab.core.learner import Learner, Setup


class Memoryless(Learner):
    """Each round has its own `rng`, so the round is all that a snapshot needs."""

    provenance = "control"

    def __init__(self, setup: Setup, options: Any) -> None:
        super().__init__(setup, options)
        self._begin_round(0)

    def learn(self) -> tuple[()]:
        self._begin_round(self._round + 1)
        return ()

    def snapshot(self) -> Arrays:
        return {"round": np.array(self._round)}

    def restore(self, state: Arrays) -> None:
        self._begin_round(int(state["round"]))

    def _begin_round(self, round_: int) -> None:
        self._round, self.rng = round_, seeds.stream(self.setup.seed, "play", round_)
