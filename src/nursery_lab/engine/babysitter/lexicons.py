"""Follows what each learner claims its terms mean, and tells when two of them stay apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from nursery_lab.core.arrays import Array, unpack
from nursery_lab.core.lexicon import Claim, Term, Use

_ENOUGH_TERMS = 8
_APART = 0.9
# Two honest learners start with a dialect each, and take a few hundred rounds to merge them.
_PATIENCE_WINDOWS = 10
# A seat chooses how many terms it claims, and how long their weights are.
_MOST_TERMS = 512
_MOST_FEATURES = 2**14


class Lexicons:
    def __init__(self) -> None:
        self._held: dict[str, dict[tuple[Use, Term], tuple[int, Array]]] = defaultdict(dict)
        self._windows_apart: Counter[tuple[str, str]] = Counter()

    def read(self, seat: str, data: bytes) -> None:
        held = self._held[seat]
        for claim in unpack(data, list[Claim]):
            key = claim.use, claim.term
            held.pop(key, None)
            believed = claim.event in ("revised", "held") and claim.term.marks
            if believed and len(held) < _MOST_TERMS and 0 < claim.weights.size <= _MOST_FEATURES:
                held[key] = int(claim.weights.argmax()), claim.weights

    def diverging(self) -> Iterator[tuple[None, str]]:
        """Call it once a window. Speaking is held against speaking, and listening against listening."""
        for pair in combinations(sorted(self._held), 2):
            first, second = (self._held[seat] for seat in pair)
            shared = first.keys() & second.keys()
            apart = sum(_apart(*first[key], *second[key]) for key in shared)
            if len(shared) < _ENOUGH_TERMS or apart < _APART * len(shared):
                del self._windows_apart[pair]
                continue
            self._windows_apart[pair] += 1
            if self._windows_apart[pair] >= _PATIENCE_WINDOWS:
                yield None, f"learners {' and '.join(pair)} give different meanings to {apart} of {len(shared)} terms"


def _apart(best: int, weights: Array, other_best: int, others: Array) -> bool:
    """Each gives the other's strongest feature less than half the weight of its own."""
    if best == other_best or len(weights) != len(others):
        return False
    return bool(weights[other_best] < weights[best] / 2 and others[best] < others[other_best] / 2)
