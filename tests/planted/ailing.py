"""A learner with the ailment that `how` names, for the BabySitter to notice. With none, it is well."""

import time

import numpy as np

from nursery_lab import Claim, Learner, Move, Options, Term


class Ailing(Learner):
    provenance = "control"

    class Options(Options):
        how: str = ""
        dialect: int = 0

    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.ails = set(options.how.split())
        self.round = 0
        self.heard = None

    def play(self, turn):
        rng = np.random.default_rng(
            [self.setup.seed, self.round % 2 if "cycle" in self.ails else self.round, turn.step]
        )
        note = {"sure": np.ones(turn.episodes)}
        if turn.verb == "act":
            self.heard = turn.inbox[0].content
            if "nan_note" in self.ails:
                note["sure"][0] = np.nan
            return Move(rng.integers(1 if "one_action" in self.ails else turn.choices, size=turn.episodes), note)
        marks = rng.integers(1 if "one_message" in self.ails else 32, size=(turn.episodes, 3))
        if "echo" in self.ails and self.heard is not None and not turn.frozen:
            marks = self.heard
        if "bad_marks" in self.ails or ("one_slip" in self.ails and self.round == 1):
            marks[0, 0] = 99
        return Move(marks, note)

    def learn(self):
        self.round += 1
        meanings = np.roll(np.eye(15), self.options.dialect, axis=1)
        return [
            Claim(term=Term((mark,), 0), use="speaking", event="revised", weights=meanings[mark], confidence=1.0)
            for mark in range(10 if self.round == 1 else 0)
        ]

    def snapshot(self):
        weight = np.inf if "inf_weight" in self.ails and self.round else 0.5
        return {"round": np.array(self.round), "weights": np.full(3, weight, np.float32)}

    def restore(self, state):
        self.round = int(state["round"])


class Dawdling(Ailing):
    """Slow enough that a run which goes on until it is stopped stays small."""

    def learn(self):
        time.sleep(0.1)
        return super().learn()
