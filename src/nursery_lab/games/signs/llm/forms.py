"""The signs that a model's seat has met. Its ledger knows each as one mark, numbered in the order of meeting."""

from collections.abc import Iterator

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import Claim, Use
from nursery_lab.core.marks import mark_name
from nursery_lab.core.signs.likeness import form_term, nearest
from nursery_lab.core.signs.medium import Medium
from nursery_lab.learners.repertoire import origin_of


class Met(msgspec.Struct, frozen=True):
    """The first form of a sign, and how and when it was met."""

    form: Array
    use: Use
    round: int


class Forms:
    def __init__(self, medium: Medium, met: list[Met]) -> None:
        self._medium, self.met = medium, met

    def mark_for(self, form: Array, use: Use, round_: int) -> int:
        known = np.array([one.form for one in self.met]).reshape(len(self.met), self._medium.width)
        if (place := int(nearest(self._medium.percept(form[None]), self._medium.percept(known))[0])) >= 0:
            return place
        self.met.append(Met(form, use, round_))
        return len(self.met) - 1

    def key(self) -> Iterator[str]:
        for mark, one in enumerate(self.met):
            yield f"In this ledger {mark_name(mark)} is {self._medium.text(one.form)}, or a form much like it."

    def about_form(self, claim: Claim) -> Claim:
        """The claim as it is committed. The seat's own account of the sign's origin goes before the model's words."""
        if not claim.term.marks:
            return claim
        met = self.met[claim.term.marks[0]]
        origin = origin_of(claim.use) if met.use == claim.use else origin_of(claim.use, met.round, met.form)
        gloss = f"{origin}. {claim.gloss}".strip() if claim.event in ("first_use", "held") else claim.gloss
        return msgspec.structs.replace(claim, term=form_term(met.form), gloss=gloss)
