"""`neural` in the cipher world. The handshake is a rule that it follows; the rest is the general learner's."""

from collections.abc import Sequence

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import Move, Turn
from nursery_lab.games.cipher.learners.party import Party
from nursery_lab.learners.policy.neural import Neural
from nursery_lab.learners.policy.options import NeuralOptions


class NeuralParty(Party, Neural):
    """An actor-critic in JAX, trained from scratch on its rewards."""

    protocols = ("learned", "convention")
    eavesdrops = True

    @classmethod
    def biases(cls, options: NeuralOptions) -> Sequence[str]:
        keyed = "Where it is shown a key, it has inputs for each key apart, so each key can get its own code."
        return (*super().biases(options), keyed)

    def encode(self, meant: Array, turn: Turn) -> Array:
        move: Move = Neural.play(self, turn)
        return np.asarray(move.public)

    def decode(self, marks: Array, turn: Turn) -> Array:
        return self.encode(marks, turn)
