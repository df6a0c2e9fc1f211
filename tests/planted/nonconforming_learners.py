"""A small learner that conforms, and then one breach of the contract in each class."""

import os

import numpy as np

from nursery_lab import Claim, Learner, Move, Term

assert os.environ.get("CHECKED_FROM") != str(os.getpid()), "a user's learner was loaded in the lab's process"


class Sound(Learner):
    provenance = "scratch"

    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.seed, self.rounds, self.turns = setup.seed, 0, 0

    def play(self, turn):
        rng = np.random.default_rng([self.seed, self.rounds])
        shape, most = ((turn.episodes, 3), 32) if turn.verb == "speak" else (turn.episodes, turn.choices)
        return Move(rng.integers(most, size=shape), {"sure": np.zeros(turn.episodes)})

    def learn(self):
        self.rounds += 1

    def lexicon(self):
        return [Claim(term=Term((31,), 2), use="speaking", weights=np.full(15, 0.2), confidence=1.0)]

    def snapshot(self):
        return {"rounds": np.array(self.rounds), "turns": np.array(self.turns)}

    def restore(self, state):
        self.rounds, self.turns = int(state["rounds"]), int(state["turns"])


class Crashing(Sound):
    def learn(self):
        return 1 / 0


class Noteless(Sound):
    def play(self, turn):
        return Move(super().play(turn).public, {})


class CountingFromOne(Sound):
    def lexicon(self):
        return [Claim(term=Term((32,), 3), use="speaking", weights=np.full(15, 0.2), confidence=1.0)]


class NeedsMarks(Sound):
    def play(self, turn):
        for heard in turn.inbox:
            np.bincount(heard.content.ravel())
        return super().play(turn)


class FiveCandidates(Sound):
    def play(self, turn):
        if turn.verb == "act":
            turn.observation["candidates"].reshape(turn.episodes, *self.setup.shapes["candidates"])
        return super().play(turn)


class Squeezing(Sound):
    def play(self, turn):
        move = super().play(turn)
        return Move(move.public.squeeze(), move.note)


class HalfRestored(Sound):
    def restore(self, state):
        self.turns = int(state["turns"])


class Unsaved(Sound):
    def snapshot(self):
        return None


class Unseeded(Sound):
    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.seed = int(np.random.default_rng().integers(2**62))

    def snapshot(self):
        return super().snapshot() | {"seed": np.array(self.seed)}

    def restore(self, state):
        super().restore(state)
        self.seed = int(state["seed"])


class SeededWithZero(Sound):
    def __init__(self, setup, options):
        super().__init__(setup, options)
        self.seed = 0


class LearnsInTests(Sound):
    def play(self, turn):
        self.turns += 1
        return super().play(turn)


class Hoarding(Sound):
    attempts = ()

    def play(self, turn):
        self.attempts += () if turn.frozen else (turn.verb,)
        return super().play(turn)

    def learn(self):
        (_spoken, _heard), self.attempts = self.attempts, ()
        return super().learn()
