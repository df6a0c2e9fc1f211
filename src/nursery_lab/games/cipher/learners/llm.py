"""`llm` in the cipher world. Its seat shakes hands by rule, since no model can work out a hash."""

from collections.abc import Sequence

from nursery_lab.core.play import Move
from nursery_lab.games.cipher.learners.party import Member
from nursery_lab.learners.llm.attempts import Attempts
from nursery_lab.learners.llm.learner import Llm


class ModelParty(Member, Llm):
    """A language model as one of the pair, or as the eavesdropper."""

    protocols = ("learned", "convention")
    eavesdrops = True

    def begin(self, live: Sequence[int]) -> list[Attempts]:
        return [] if self.turn.step in self.setup.spec.by_rote else super().begin(live)

    def compose(self) -> Move:
        seen = self.turn.observation
        if self.turn.step in self.setup.spec.by_rote:
            return self.shake_hands(seen["stage"][:, 0])
        move = super().compose()
        return Move(move.public, move.note | self.message_note(self.turn, move.public))
