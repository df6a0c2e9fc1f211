"""The seats' lexicons side by side, in the world's words: by meaning, or by term."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nursery_lab.analysis.audit import senses, usage
from nursery_lab.core.lexicon import Claim, Term, Use
from nursery_lab.core.objects import Catalogue
from nursery_lab.report.lexicons import Reading, base_of, count_terms, read_claim
from nursery_lab.watch.exhibits import Exhibit, Legend

_MOST_TERMS = 256  # of one seat; the most used are read
_MOST_MEANINGS = 30
_MOST_ROWS = 24
_MOST_CHIPS = 4
_SURE = 0.75  # a first entry rests on a few episodes, and below this is mostly chance


@dataclass(frozen=True)
class Chip:
    """shared: another seat gives the term this meaning too."""

    term: Exhibit
    probability: float
    shared: bool


@dataclass(frozen=True)
class Meaning:
    """By seat: its surest terms for one value of an attribute, and how many `more` it has."""

    attribute: str
    value: str
    chips: dict[str, list[Chip]]
    more: dict[str, int]


@dataclass(frozen=True)
class Entry:
    term: Exhibit
    readings: dict[str, Reading]


@dataclass(frozen=True)
class Lexicons:
    """One of `meanings` and `entries` is empty, and `left_out` counts its other rows. terms: by seat."""

    terms: dict[str, int]
    meanings: list[Meaning]
    entries: list[Entry]
    left_out: int


def by_meaning(held: Mapping[str, Sequence[Claim]], use: Use, legend: Legend, catalogue: Catalogue) -> Lexicons:
    found: dict[tuple[str, str], dict[str, dict[Term, float]]] = defaultdict(lambda: {seat: {} for seat in held})
    own = _most_used(held, use)
    for seat, claims in own.items():
        base = base_of(held[seat], use, catalogue)
        for claim in claims[:_MOST_TERMS]:
            for sense in senses(claim, base, catalogue):
                if claim.event != "first_use" or sense.probability >= _SURE:
                    found[sense.attribute, sense.value][seat][claim.term] = sense.probability
    labels = [(attribute.name, value) for attribute in catalogue.objects.attributes for value in attribute.values]
    shown = labels if len(labels) <= _MOST_MEANINGS else [label for label in labels if label in found][:_MOST_MEANINGS]
    meanings = [_meaning(*label, found[label], legend) for label in shown]
    return Lexicons(count_terms(held, use), meanings, [], len(labels) - len(shown))


def by_term(held: Mapping[str, Sequence[Claim]], use: Use, legend: Legend) -> Lexicons:
    own, rows = _most_used(held, use), defaultdict[Term, dict[str, Claim]](dict)
    for seat, claims in own.items():
        for claim in claims:
            rows[claim.term][seat] = claim
    bases = {seat: base_of(claims, use, legend.catalogue) for seat, claims in held.items()}
    terms = sorted(rows, key=lambda term: -sum(map(usage, rows[term].values())))[:_MOST_ROWS]
    entries = [
        Entry(legend.term(term), {s: read_claim(claim, bases[s], legend.catalogue) for s, claim in rows[term].items()})
        for term in terms
    ]
    return Lexicons(count_terms(held, use), [], entries, len(rows) - len(terms))


def _most_used(held: Mapping[str, Sequence[Claim]], use: Use) -> dict[str, list[Claim]]:
    return {
        seat: sorted((claim for claim in claims if claim.use == use and claim.term.marks), key=usage, reverse=True)
        for seat, claims in held.items()
    }


def _meaning(attribute: str, value: str, terms: Mapping[str, dict[Term, float]], legend: Legend) -> Meaning:
    def chips(seat: str) -> list[Chip]:
        surest = sorted(terms[seat].items(), key=lambda pair: -pair[1])[:_MOST_CHIPS]
        others = [theirs for other, theirs in terms.items() if other != seat]
        return [Chip(legend.term(term), sure, any(term in theirs for theirs in others)) for term, sure in surest]

    more = {seat: max(len(own) - _MOST_CHIPS, 0) for seat, own in terms.items()}
    return Meaning(attribute, value, {seat: chips(seat) for seat in terms}, more)
