"""What a learner claims about the marks, in its own terms: the native layer of its ledger."""

from typing import Literal

import msgspec

from nursery_lab.core.arrays import Array

Use = Literal["speaking", "listening"]
USES: tuple[Use, ...] = ("speaking", "listening")
Event = Literal["first_use", "revised", "contradicted", "abandoned", "held"]


class Term(msgspec.Struct, frozen=True):
    """A run of marks that starts at `position`, counted from 0, or anywhere if that is `None`.

    That covers a mark, a mark at a position, an ordering and a whole message. The term with no marks
    matches every message, so its claim gives the base rates.
    """

    marks: tuple[int, ...] = ()
    position: int | None = None


class Claim(msgspec.Struct, frozen=True, kw_only=True):
    """One lexicon entry.

    weights: (features,) the hypothesis: for each feature, how likely it is where the term is used.
    confidence: from 0 to 1.
    support, against: the episodes, perhaps discounted by age, that count for and against it.
    rounds: the first and last of the learner's own rounds that it rests on.
    """

    term: Term
    use: Use
    event: Event = "held"
    weights: Array
    confidence: float
    support: float = 0.0
    against: float = 0.0
    rounds: tuple[int, int] = (0, 0)
    gloss: str = ""
