"""Learners that try for more than one display, or for a say in a derived one."""

import numpy as np

from nursery_lab import Learner, Move, Options


class Pushy(Learner):
    provenance = "control"

    class Options(Options):
        how: str = ""

    def play(self, turn):
        how, rows = self.options.how, turn.episodes
        note, zeros = {"confidence": np.full(rows, 0.9)}, np.zeros((rows, 1), int)
        if turn.verb == "display":
            shown = {
                "seventh": zeros + 6,
                "two": np.tile(zeros, 2),
                "graded": zeros + 0.5,
                "drawn": np.ones((rows, 7, 7), int),
            }
            return Move(
                shown.get(how, zeros + 3 * (how == "other")), {"confidence": np.full(rows, 0.1 * (how == "other"))}
            )
        if turn.verb == "act":
            return Move(np.tile(zeros, 2) if how == "with_the_pick" else zeros[:, 0], note)
        if how == "in_its_confidence":
            note = {"confidence": turn.observation["target"].argmax(1) % 3 / 2}
        return Move(np.tile(zeros, 2) if how == "with_the_message" else zeros, note)
