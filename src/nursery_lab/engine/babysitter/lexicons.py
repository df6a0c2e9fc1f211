"""Follows what each learner claims its terms mean, and tells when two of them stay apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations

import msgspec

from nursery_lab.core.arrays import Array, unpack
from nursery_lab.core.lexicon import Event, Term, Use

_ENOUGH_TERMS = 8
_MOST_AGREEING = 0.1
_PATIENCE_WINDOWS = 4  # first guesses may differ
# A seat chooses how many terms it claims, and how large each claim is.
_MOST_TERMS = 512
_MOST_MARKS = 256
_MOST_BYTES = 2**16

_Held = Mapping[tuple[Use, Term], bytes]


class _Claim(msgspec.Struct):
    """Its weights stay packed, since few are ever compared."""

    term: Term
    use: Use
    event: Event
    weights: msgspec.Raw


class Lexicons:
    def __init__(self) -> None:
        self._held: dict[str, dict[tuple[Use, Term], bytes]] = defaultdict(dict)
        self._windows_apart: Counter[tuple[str, str]] = Counter()

    def read(self, seat: str, data: bytes) -> None:
        held = self._held[seat]
        for claim in unpack(data, list[_Claim]):
            key = claim.use, claim.term
            held.pop(key, None)
            fits = len(held) < _MOST_TERMS and 0 < len(claim.term.marks) <= _MOST_MARKS
            if claim.event in ("revised", "held") and fits and len(claim.weights) <= _MOST_BYTES:
                held[key] = bytes(claim.weights)

    def diverging(self) -> Iterator[tuple[None, str]]:
        """Call it once a window. Speaking is held against speaking, and listening against listening."""
        for pair in combinations(sorted(self._held), 2):
            shared = _terms_if_apart(self._held[pair[0]], self._held[pair[1]])
            self._windows_apart[pair] = self._windows_apart[pair] + 1 if shared else 0
            if self._windows_apart[pair] >= _PATIENCE_WINDOWS:
                yield None, f"learners {' and '.join(pair)} disagree on nearly all of the {shared} terms that both hold"


def _terms_if_apart(first: _Held, second: _Held) -> int:
    """The number of terms that both hold, if they disagree on nearly all; or else 0."""
    shared, agreeing = first.keys() & second.keys(), 0
    for key in shared:
        agreeing += first[key] == second[key] or not _apart(unpack(first[key], Array), unpack(second[key], Array))
        if agreeing > _MOST_AGREEING * len(shared):
            return 0
    return len(shared) if len(shared) >= _ENOUGH_TERMS else 0


def _apart(weights: Array, others: Array) -> bool:
    """Each gives the other's strongest feature less than half the weight of its own."""
    if weights.shape != others.shape or not weights.size:
        return False
    best, other_best = weights.argmax(), others.argmax()
    return bool(
        best != other_best and weights[other_best] < weights[best] / 2 and others[best] < others[other_best] / 2
    )
