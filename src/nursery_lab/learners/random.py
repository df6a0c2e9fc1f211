"""The control that every result is measured against."""

import numpy as np

from nursery_lab.core.learner import step_of
from nursery_lab.core.marks import random_messages
from nursery_lab.core.play import Move, Turn
from nursery_lab.learners.tracing import Trace, TracingLearner


class Random(TracingLearner):
    """Sends and picks at random, and never learns."""

    provenance = "control"

    def move(self, turn: Turn, trace: Trace) -> Move:
        step = step_of(turn, self.setup)
        if turn.verb == "act":
            confidence = np.full(turn.episodes, 1 / turn.choices, np.float16)
            return Move(self.rng.integers(turn.choices, size=turn.episodes), {"confidence": confidence})
        if not step.sends:
            return Move(None, {})
        if medium := self.media[step.channel]:
            return Move(medium.random(turn.episodes, self.rng), {})
        return Move(random_messages(self.setup.channels[step.channel], turn.episodes, self.rng), {})
