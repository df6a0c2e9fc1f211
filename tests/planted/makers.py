"""Pairs for reconstruction, with a code agreed beforehand."""

from typing import Literal

import numpy as np

from nursery_lab import NOTHING, Learner, Move, Options


class Maker(Learner):
    provenance = "control"

    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.features = [np.array(step.stands_for) for step in setup.spec.steps if step.stands_for]
        self.sizes = [len(own) for own in self.features]
        self.rng = np.random.default_rng(setup.seed)

    def play(self, turn):
        note = {"none": np.zeros(turn.episodes, bool)}
        if turn.verb == "speak":
            values = np.stack([turn.observation["target"][:, own].argmax(1) for own in self.features], axis=1)
            return Move(self.say(values), note)
        if turn.inbox:
            self.heard = self.read(turn.inbox[0].content)
        return Move(self.heard[:, turn.step - 1] % turn.choices, note)


class Namer(Maker):
    """`parts` has a mark for each value; `first` conveys only the first attribute; `wholes` shuffles the objects."""

    class Options(Options):
        code: Literal["parts", "first", "wholes"] = "parts"
        slips: float = 0.0

    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.order = np.random.default_rng(0).permutation(np.prod(self.sizes))

    def moved(self, values, order):
        if self.options.code != "wholes":
            return values
        return np.stack(np.unravel_index(order[np.ravel_multi_index(values.T, self.sizes, "wrap")], self.sizes), axis=1)

    def say(self, values):
        marks = np.pad(self.moved(values, self.order), ((0, 0), (0, self.setup.limits["length"] - len(self.sizes))))
        marks[:, 1:] *= self.options.code != "first"
        slipped = self.rng.random(marks.shape) < self.options.slips
        return np.where(slipped, self.rng.integers(self.setup.limits["symbols"], size=marks.shape), marks)

    def read(self, marks):
        return self.moved(marks[:, : len(self.sizes)], self.order.argsort())


class Abbreviator(Maker):
    """For one attribute. Two marks name the value, and filler gives the length that its frequency so far calls for."""

    class Options(Options):
        lengths: Literal["efficient", "wasteful", "unrelated"] = "efficient"

    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.counts = np.zeros(self.sizes[0])

    def play(self, turn):
        self.frozen = turn.frozen
        return super().play(turn)

    def say(self, values):
        values, symbols, longest = values[:, 0], self.setup.limits["symbols"], self.setup.limits["length"]
        if not self.frozen:
            np.add.at(self.counts, values, 1)
        orders = {
            "efficient": -self.counts,
            "wasteful": self.counts,
            "unrelated": np.random.default_rng(0).random(self.sizes),
        }
        ranks = orders[self.options.lengths].argsort(kind="stable").argsort()
        lengths = 2 + ranks[values] * (longest - 1) // self.sizes[0]
        marks = np.random.default_rng(1).integers(symbols, size=(self.sizes[0], longest))[values]
        marks[:, 0], marks[:, 1] = divmod(values, symbols)
        return np.where(np.arange(longest) < lengths[:, None], marks, NOTHING)

    def read(self, marks):
        return marks[:, :1] * self.setup.limits["symbols"] + marks[:, 1:2]
