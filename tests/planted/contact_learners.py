import numpy as np

from nursery_lab.core.learner import Learner
from nursery_lab.core.options import Options
from nursery_lab.core.play import Move


class Reciter(Learner):
    """Sends the given rows of marks in turn, with no check of its own. In a test it sends the last."""

    class Options(Options):
        rows: list[list[int]]

    provenance = "control"
    played = 0

    def play(self, turn):
        row = self.options.rows[min(self.played, len(self.options.rows) - 1)] if turn.verb == "speak" else 0
        self.played += 1
        return Move(np.array([row] * turn.episodes), {"nothing": np.zeros(turn.episodes)})
