"""`ledgers_agree`: the two private lexicons, compared term by term."""

from collections.abc import Sequence

import msgspec
import numpy as np

from nursery_lab.analysis.audit import base_rates, senses, term_name, usage
from nursery_lab.analysis.judging import Finding, finding, judged, not_run
from nursery_lab.analysis.prediction import usable
from nursery_lab.analysis.trial import Trial, missing
from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import USES, Claim, Term, Use
from nursery_lab.metrics.intervals import Estimate, jackknife

_FORK_COSINE = 0.5
_FORK_SHARE = 0.002  # of all uses of terms, on each side
_FAINT = 1e-3  # a mean square lift below this is no meaning at all


class Fork(msgspec.Struct, frozen=True):
    """A term that both learners use, with different meanings."""

    term: str
    use: Use
    a: str
    b: str
    cosine: float


class _Side:
    """One learner's table for one use, over a given list of terms. A term that it lacks is all zeros."""

    def __init__(self, trial: Trial, seat: str, use: Use, terms: Sequence[Term]) -> None:
        claims = trial.lexicons[seat]
        self.base = base_rates(claims, use, trial.catalogue)
        self.claims: dict[Term, Claim] = {claim.term: claim for claim in usable(claims, use, trial.catalogue)}
        own = [self.claims.get(term) for term in terms]
        self.lifts = np.array([(claim.weights if claim else self.base) - self.base for claim in own], float)
        uses = np.array([usage(claim) if claim else 0 for claim in own], float)
        if not uses.any():  # a lexicon that keeps no counts weighs its terms alike
            uses = np.array([claim is not None for claim in own], float)
        self.shares = uses / uses.sum()


def ledgers_agree(trial: Trial) -> tuple[Finding, list[Fork]]:
    """Speaking is held against speaking, and listening against listening.

    Pooled, two dialects would agree perfectly, since what one learner says is what the other hears.
    """
    parts, forks = [], []
    for use in USES:
        name = f"the cosine of the {use} lexicons"
        tables = [usable(trial.lexicons.get(seat, []), use, trial.catalogue) for seat in "ab"]
        if not all(tables):
            parts.append(missing(name))
            continue
        terms = list(dict.fromkeys(claim.term for table in tables for claim in table))
        a, b = (_Side(trial, seat, use, terms) for seat in "ab")
        sums = np.stack([a.lifts * b.lifts, a.lifts**2, b.lifts**2]).sum(2)
        parts.append(trial.test(name, _agreement(sums * (a.shares + b.shares) / 2), trial.thresholds.agreement, None))
        cosines = _cosine(sums)
        for row in np.flatnonzero((cosines < _FORK_COSINE) & (np.minimum(a.shares, b.shares) >= _FORK_SHARE)):
            first, second = (senses(side.claims[terms[row]], side.base, trial.catalogue) for side in (a, b))
            if first and second:
                words = (", ".join(map(str, found)) for found in (first, second))
                forks.append(Fork(term_name(terms[row]), use, next(words), next(words), float(cosines[row])))
    whole = judged(parts, "The two ledgers give the marks the same meanings", "The two ledgers disagree")
    if whole.status == "not_run":
        return not_run("The two learners have no lexicons of the same use to compare."), []
    return finding(whole), sorted(forks, key=lambda fork: fork.cosine)


def _cosine(sums: Array) -> Array:
    cosines: Array = sums[0] / np.sqrt(np.maximum(sums[1] * sums[2], 1e-24))
    return cosines


def _agreement(weighted: Array) -> Estimate | None:
    """From (3, terms) weighted products and squares. Two lexicons that claim nothing neither agree nor disagree."""
    total = weighted.sum(1, keepdims=True)
    if total[1:].max() < _FAINT:
        return None
    found = jackknife(float(_cosine(total)[0]), _cosine(total - weighted))
    return Estimate(found.value, max(found.low, -1.0), min(found.high, 1.0))
