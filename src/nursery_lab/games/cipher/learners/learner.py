"""`neural` in the cipher world. The handshake is a rule that it follows; the rest is the general learner's."""

from collections.abc import Sequence

from nursery_lab.core.play import Move, Turn
from nursery_lab.games.cipher.learners.party import Member
from nursery_lab.learners.policy.neural import Neural
from nursery_lab.learners.policy.options import NeuralOptions


class NeuralParty(Member, Neural):
    """An actor-critic in JAX, trained from scratch on its rewards."""

    protocols = ("learned", "convention")
    eavesdrops = True

    @classmethod
    def biases(cls, options: NeuralOptions) -> Sequence[str]:
        keyed = "Where it is shown a key, it has inputs for each key apart, so each key can get its own code."
        return (*super().biases(options), keyed)

    def play(self, turn: Turn) -> Move:
        if "stage" in turn.observation:
            return self.shake_hands(turn.observation["stage"][:, 0])
        public = super().play(turn).public
        return Move(public, self.message_note(turn, public))
