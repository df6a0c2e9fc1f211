"""A learner that would leave something behind for its successor, if they shared a process."""

import builtins

import numpy as np

from nursery_lab import Learner, Move


class Hoarder(Learner):
    def play(self, turn):
        builtins.turns = getattr(builtins, "turns", 0) + 1
        note = {
            "turns": np.full(turn.episodes, builtins.turns),
            "seed": np.full(turn.episodes, self.setup.seed % 2**31),
        }
        return Move(np.zeros((turn.episodes, 3) if turn.verb == "speak" else turn.episodes, int), note)
