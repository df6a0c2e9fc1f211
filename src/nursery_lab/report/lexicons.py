"""The seats' final lexicons, a row for each term."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nursery_lab.analysis.agreement import Fork
from nursery_lab.analysis.audit import Sense, base_rates, senses, term_name, usage
from nursery_lab.analysis.form_terms import grouped
from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import USES, Claim, Term, Use
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.signs.medium import Medium

_MOST_CELLS = 80  # of one use, over all seats


@dataclass(frozen=True)
class Reading:
    """A claim, with its `senses` in outside words. `gloss` is the learner's own text."""

    senses: tuple[Sense, ...]
    gloss: str
    confidence: float


@dataclass(frozen=True)
class Row:
    term: str
    readings: dict[str, Reading]
    fork: bool


@dataclass(frozen=True)
class Comparison:
    """The most used terms of one use. terms: how many each seat holds."""

    use: Use
    rows: list[Row]
    terms: dict[str, int]


def base_of(claims: Sequence[Claim], use: Use, catalogue: Catalogue | None) -> Array:
    return base_rates(claims, use, catalogue).astype(float) if catalogue else np.zeros(0)


def read_claim(claim: Claim, base: Array, catalogue: Catalogue | None) -> Reading:
    return Reading(senses(claim, base, catalogue) if catalogue else (), claim.gloss, claim.confidence)


def side_by_side(
    lexicons: Mapping[str, list[Claim] | None],
    catalogue: Catalogue | None,
    forks: Sequence[Fork],
    medium: Medium | None = None,
) -> list[Comparison]:
    held = {seat: claims or [] for seat, claims in lexicons.items()}
    shown = grouped(held, medium, catalogue) if medium and catalogue else held  # alike forms share a row
    rows = {use: _rows(shown, use, catalogue, {fork.term for fork in forks if fork.use == use}) for use in USES}
    return [Comparison(use, some, count_terms(held, use)) for use, some in rows.items() if some]


def count_terms(held: Mapping[str, Sequence[Claim]], use: Use) -> dict[str, int]:
    return {seat: len({c.term for c in claims if c.use == use and c.term.marks}) for seat, claims in held.items()}


def _rows(held: Mapping[str, list[Claim]], use: Use, catalogue: Catalogue | None, forks: set[str]) -> list[Row]:
    tables = {seat: {c.term: c for c in claims if c.use == use and c.term.marks} for seat, claims in held.items()}
    bases = {seat: base_of(claims, use, catalogue) for seat, claims in held.items()}
    uses: dict[Term, float] = {}
    for table in tables.values():
        for term, claim in table.items():
            uses[term] = uses.get(term, 0) + usage(claim)
    rows = []
    for term in sorted(uses, key=lambda term: -uses[term])[: _MOST_CELLS // len(held)]:
        readings = {seat: read_claim(own[term], bases[seat], catalogue) for seat, own in tables.items() if term in own}
        rows.append(Row(term_name(term), readings, term_name(term) in forks))
    return rows
