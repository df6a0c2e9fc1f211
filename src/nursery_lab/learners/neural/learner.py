"""The `neural` learner: it learns from its own turns and their rewards, and from nothing else."""

import numpy as np
from pydantic import Field

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.learner import Learner, Setup
from nursery_lab.core.options import Options
from nursery_lab.learners.namer import Experience, Namer
from nursery_lab.learners.player.learner import Player

_LEAST_BLOCK = 64  # so that a tiny batch does not make frozen tests slow


class NeuralOptions(Options):
    hidden: int = Field(64, ge=1, le=2048, description="units in the speaker's GRU, and in the listener's")
    embedding: int = Field(16, ge=1, le=1024, description="size of a mark's embedding")
    learning_rate: float = Field(0.006, ge=0, le=1, description="Adam's step size; 0 leaves it untrained")
    imitation: float = Field(1.0, ge=0, le=100, description="weight of saying what it understood")
    speaker_entropy: float = Field(0.1, ge=0, le=100, description="the speaker's first bonus for exploring")
    final_entropy: float = Field(-0.04, ge=-100, le=100, description="its last; below 0, synonyms are dropped")
    anneal_rounds: int = Field(1400, ge=1, description="rounds from the first bonus to the last")
    listener_entropy: float = Field(0.05, ge=0, le=100, description="the listener's bonus for exploring")


class Neural(Namer):
    """A recurrent actor-critic in JAX, trained from scratch on reward alone."""

    Options = NeuralOptions
    provenance = "scratch"
    compiles = True  # so the lab keeps a compile cache for it
    options: NeuralOptions

    @classmethod
    def for_game(cls, game: str) -> type[Learner]:
        return cls if game in ("", "reference") else Player

    def __init__(self, setup: Setup, options: NeuralOptions) -> None:
        # Imported here, so that options can be checked and listed without waiting for JAX.
        from nursery_lab.learners.neural.network import Sizes
        from nursery_lab.learners.neural.policy import Policy

        super().__init__(setup, options)
        sizes = Sizes(self.features, self.symbols, self.length, self.max_repeats, options.hidden, options.embedding)
        self._policy = Policy(sizes, max(setup.episodes, _LEAST_BLOCK), seeds.stream(setup.seed, "weights"))
        self._compile()

    def _compile(self) -> None:
        """Run each step once, while a slow answer is still allowed."""
        fresh = self._policy.snapshot()
        self._policy.prefer(self.speak(np.zeros((1, self.features), np.float32), frozen=True))
        if self.setup.rounds:
            self.improve(None, None)
        self._policy.restore(fresh)

    def speak(self, targets: Array, frozen: bool) -> Array:
        shape = (len(targets), self.length)
        draws = np.full(shape, -1, np.float32) if frozen else self.rng.random(shape, np.float32)
        return self._policy.speak(targets, draws)

    def listen(self, messages: Array, candidates: Array, frozen: bool) -> tuple[Array, Array]:
        logits = (candidates @ self._policy.prefer(messages)[:, :, None])[:, :, 0]
        picks = (logits if frozen else logits + self.rng.gumbel(size=logits.shape)).argmax(1)
        picked = logits[np.arange(len(picks)), picks]
        return picks, 1 / np.exp(np.minimum(logits - picked[:, None], 50)).sum(1)

    def improve(self, spoken: Experience | None, heard: Experience | None) -> None:
        from nursery_lab.learners.neural.objective import Batch, Mix

        options, shapes = self.options, self.setup.shapes
        batch = Batch(
            targets=self._filled(spoken.meanings if spoken else None, shapes["target"], np.float32),
            said=self._filled(spoken.messages if spoken else None, (self.length,), np.int32),
            said_rewards=self._rewards(spoken),
            heard=self._filled(heard.messages if heard else None, (self.length,), np.int32),
            candidates=self._filled(heard.candidates if heard else None, shapes["candidates"], np.float32),
            picks=self._filled(heard.picks if heard else None, (), np.int32),
            heard_rewards=self._rewards(heard),
        )
        annealed = min(self.round / options.anneal_rounds, 1.0)
        exploring = options.speaker_entropy + annealed * (options.final_entropy - options.speaker_entropy)
        self._policy.update(batch, options.learning_rate, Mix(exploring, options.listener_entropy, options.imitation))

    def _filled(self, array: Array | None, shape: tuple[int, ...], dtype: type) -> Array:
        full: Array = np.zeros((self.setup.episodes, *shape), dtype)
        if array is not None:
            full[: len(array)] = array
        return full

    def _rewards(self, experience: Experience | None) -> Array:
        rewards = np.zeros((2, self.setup.episodes), np.float32)
        if experience and experience.rewards is not None:
            rewards[0, : len(experience.rewards)] = experience.rewards
            rewards[1, : len(experience.rewards)] = 1
        return rewards

    def snapshot(self) -> Arrays:
        return super().snapshot() | self._policy.snapshot()

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._policy.restore(state)
