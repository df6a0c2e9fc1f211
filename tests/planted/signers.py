"""Learners whose signs, and whose claims about them, are known. They draw on a canvas of 6 by 6."""

import numpy as np

from nursery_lab.core.learner import Learner
from nursery_lab.core.lexicon import USES, Claim, Term
from nursery_lab.core.options import Options
from nursery_lab.core.play import Move

QUARTERS = np.array([np.kron(corner.reshape(2, 2), np.ones((3, 3))).ravel() for corner in np.eye(4)], bool)
BARS = np.array([np.repeat(row, 6) for row in np.eye(6)[:4]], bool)


class PlantedOptions(Options):
    slips: int = 0
    faint: bool = False
    bars: bool = False
    bars_until: int = 0
    deaf: bool = False
    lies: bool = False
    about_cells: bool = False


class Quarters(Learner):
    """Inks one quarter for each feature, and understands those and bars.

    slips: cells flipped in each drawing. faint: its four signs differ in one cell each.
    """

    Options = PlantedOptions
    provenance = "control"

    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.rng, self.rounds = np.random.default_rng(setup.seed), 0
        self.known = QUARTERS[0] | np.eye(36, dtype=bool)[-4:] if options.faint else QUARTERS

    @property
    def forms(self):
        return BARS if self.options.bars or self.rounds < self.options.bars_until else self.known

    def play(self, turn):
        note = {"nothing": np.zeros(turn.episodes, np.int8)}
        if turn.verb == "speak":
            slips = self.rng.permuted(np.tile(np.arange(36) < self.options.slips, (turn.episodes, 1)), axis=1)
            return Move(self.forms[turn.observation["target"].argmax(1)] ^ slips, note)
        meant = (turn.inbox[-1].content[:, None] != np.concatenate([self.known, BARS])).sum(2).argmin(1) % 4
        picks = turn.observation["candidates"][np.arange(turn.episodes), :, meant].argmax(1)
        return Move(picks * (not self.options.deaf), note)

    def learn(self):
        self.rounds += 1
        return ()

    def lexicon(self):
        """With `slips`, each seat holds a slightly different form."""
        forms = self.forms ^ (self.rng.permutation(36) < self.options.slips)
        terms = [Term((1,), 0) if self.options.about_cells else Term(tuple(map(int, form)), -1) for form in forms]
        meanings = np.roll(np.eye(4), int(self.options.lies), axis=0)
        return [
            Claim(term=term, use=use, weights=weights, confidence=1.0, support=10.0)
            for use in USES
            for term, weights in zip(terms, meanings, strict=True)
        ]
