"""For learners that play only the reference game on tokens, and so need say only how to speak and how to listen."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.learner import Requirement, Setup
from nursery_lab.core.play import Move, Turn
from nursery_lab.learners.tracing import Trace, TracingLearner

REFERENCE_GAME = Requirement(lambda setup: setup.is_reference_game, "It can play only the reference game.")
ON_TOKENS = Requirement(lambda setup: "symbols" in setup.limits, 'It needs channel.carrier = "tokens".')


class ReferenceLearner(TracingLearner):
    """Observations reach subclasses flattened. Where those are `raw`, the features are pixels, or an embedding."""

    requires: ClassVar[Sequence[Requirement]] = (REFERENCE_GAME, ON_TOKENS)

    def __init__(self, setup: Setup, options: Any) -> None:
        super().__init__(setup, options)
        limits = setup.limits
        self.symbols, self.length, self.max_repeats = limits["symbols"], limits["length"], limits["max_repeats"]
        self.min_length = limits.get("min_length", self.length)
        self.features, self.raw = self.ledger.features, self.ledger.raw

    @abstractmethod
    def speak(self, targets: Array, frozen: bool) -> Array:
        """(episodes, features) to (episodes, length) marks."""

    @abstractmethod
    def listen(self, messages: Array, candidates: Array, frozen: bool) -> tuple[Array, Array]:
        """Given (episodes, candidates, features): each pick, and how likely this learner thinks it."""

    def move(self, turn: Turn, trace: Trace) -> Move:
        spec = self.setup.spec
        if turn.verb == "speak":
            return Move(self.speak(turn.observation[str(spec.target)].reshape(-1, self.features), turn.frozen), {})
        candidates = turn.observation[str(spec.candidates)]
        candidates = candidates.reshape(*candidates.shape[:2], self.features)
        picks, confidence = self.listen(turn.inbox[-1].content, candidates, turn.frozen)
        return Move(picks, {"confidence": confidence.astype(np.float16)})
