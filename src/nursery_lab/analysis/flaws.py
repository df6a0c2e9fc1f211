"""Finds claims that cannot be what they say they are, so that none is passed over in silence."""

from collections.abc import Sequence

from nursery_lab.analysis.trial import Trial
from nursery_lab.core.lexicon import Claim

_ROUNDING = 1e-3


def first_flaw(claims: Sequence[Claim], trial: Trial) -> str | None:
    features, limits = len(trial.catalogue.features), trial.limits
    medium = trial.medium
    for claim in claims:
        marks, start = claim.term.marks, claim.term.position or 0
        if len(claim.weights) != features:
            return f"a claim has {len(claim.weights)} weights, and there are {features} features"
        if claim.weights.min() < -_ROUNDING or claim.weights.max() > 1 + _ROUNDING:
            return "a claim has weights outside 0 to 1, so they are not probabilities"
        if medium and marks and medium.form_of(claim.term) is None:
            return f"a claim is about marks {marks[:8]} at position {start}, which are not the cells of a whole form"
        if "symbols" in limits and not (
            all(0 <= mark < limits["symbols"] for mark in marks) and 0 <= start <= limits["length"] - len(marks)
        ):
            return f"a claim is about marks {marks[:8]} at position {start}, which no message can hold"
    return None
