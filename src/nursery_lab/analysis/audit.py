"""The audit layer: a learner's claims, and the objects, put into the world's words by outside analysis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import Claim, Term, Use
from nursery_lab.core.marks import FIRST_FORM, mark_name
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.signs.likeness import WHOLE, form_name

CHANGES_OF_MIND = ("revised", "contradicted", "abandoned")

_LEAST_LIFT = 0.25
_MOST_PARTS = 3


@dataclass(frozen=True)
class Sense:
    attribute: str
    value: str
    probability: float

    def __str__(self) -> str:
        return f"{self.attribute} = {self.value} ({self.probability:.2f})"


@dataclass(frozen=True)
class Gloss:
    """What a term goes with, most telling first. `share` is that of the messages in which it stands."""

    term: Term
    senses: tuple[Sense, ...]
    share: float


def term_name(term: Term) -> str:
    if term.marks and term.position == WHOLE:
        return form_name(term.marks)
    if len(term.marks) == 1 and term.marks[0] >= FIRST_FORM:  # a sign is a whole message, and has no position
        return mark_name(term.marks[0])
    marks = " ".join(map(mark_name, term.marks)) or "any message"
    return marks if term.position is None else f"{marks} at {term.position + 1}"


def values_of(number: int, catalogue: Catalogue) -> list[str]:
    objects = catalogue.objects
    return [attribute.values[code] for attribute, code in zip(objects.attributes, objects.codes[number], strict=True)]


def object_name(number: int, catalogue: Catalogue) -> str:
    return " · ".join(values_of(number, catalogue))


def usage(claim: Claim) -> float:
    """The episodes in which its term was used."""
    return max(claim.support + claim.against, 0)


def base_rates(claims: Iterable[Claim], use: Use, catalogue: Catalogue) -> Array:
    """The learner's own, if it stated them; otherwise those of the training objects."""
    for claim in claims:
        if claim.use == use and not claim.term.marks and len(claim.weights) == len(catalogue.features):
            return claim.weights
    seen = catalogue.feature_numbers(catalogue.objects.codes[~catalogue.held_out])
    return np.bincount(seen.ravel(), minlength=len(catalogue.features)) / len(seen)


def senses(claim: Claim, base: Array, catalogue: Catalogue) -> tuple[Sense, ...]:
    """The values that the term makes clearly more likely, at most one for each attribute."""
    if len(claim.weights) != len(base):
        return ()
    lift = claim.weights - base
    found: dict[str, Sense] = {}
    for feature in np.argsort(-lift, kind="stable")[: int((lift >= _LEAST_LIFT).sum())]:
        attribute, value = catalogue.label(feature)
        found.setdefault(attribute, Sense(attribute, value, float(claim.weights[feature])))
    return tuple(found.values())[:_MOST_PARTS]


def glossary(claims: Sequence[Claim], use: Use, catalogue: Catalogue) -> list[Gloss]:
    """The terms of one use, most used first."""
    base = base_rates(claims, use, catalogue)
    own = [claim for claim in claims if claim.use == use]
    messages = max(map(usage, own), default=0) or 1
    glosses = [
        Gloss(claim.term, senses(claim, base, catalogue), usage(claim) / messages) for claim in own if claim.term.marks
    ]
    return sorted(glosses, key=lambda gloss: -gloss.share)
