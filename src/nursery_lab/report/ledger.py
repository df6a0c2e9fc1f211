"""The part of a run's ledgers that a reader asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nursery_lab.analysis.audit import term_name
from nursery_lab.core.errors import BadInput
from nursery_lab.core.lexicon import USES, Term
from nursery_lab.records.record import Record
from nursery_lab.report.ledger_history import Line, history

LAYERS = {
    "audit": "outside analysis, made afterwards from the learner's weights and the world's labels",
    "native": "the learner's own weights, over features whose names it never saw",
}
_TERM = re.compile(r"((?:s?[0-9]{1,9}(?![0-9])[ ,]*)+)(?:(?:at|@|:) *(?:pos(?:ition)? *)?([0-9]{1,9}))?")
_MOST_CHOICES = 100


@dataclass(frozen=True)
class Ledgers:
    """`caution` is set where play did not finish."""

    layer: str
    seats: tuple[str, ...]
    lines: list[Line]
    caution: str | None


def ledgers(
    record: Record,
    *,
    seat: str | None = None,
    layer: str | None = None,
    term: str | None = None,
    use: str | None = None,
) -> Ledgers:
    """What is left out is not narrowed. The layer is then the audit layer, where there is one."""
    seats = (_chosen("seat", seat, list(record.manifest.seats)),) if seat is not None else tuple(record.manifest.seats)
    layer = _chosen("layer", layer, list(LAYERS)) if layer is not None else "audit" if record.catalogue else "native"
    if layer == "audit" and record.catalogue is None:
        raise BadInput("This run's world has no catalogue of objects, so it has no audit layer. Give --layer native.")
    uses = (_chosen("use", use, USES),) if use is not None else USES
    lines = [line for one in seats for line in history(record, one) if line.claim.use in uses]
    return Ledgers(layer, seats, lines if term is None else _about(term, lines), _caution(record))


def as_json(found: Ledgers) -> dict[str, Any]:
    def hypothesis(line: Line) -> dict[str, Any]:
        if found.layer == "audit":
            return {"senses": line.senses} | ({"gloss": line.claim.gloss or None} if line.shape else {})
        return {"weights": line.claim.weights.astype(float).tolist(), "gloss": line.claim.gloss or None}

    return {
        "ok": True,
        "layer": found.layer,
        "outside_analysis": found.layer == "audit",
        "seats": found.seats,
        "caution": found.caution,
        "entries": [line.facts() | hypothesis(line) for line in found.lines],
    }


def _chosen(option: str, given: str, choices: Sequence[str]) -> str:
    if (choice := given.strip().lower()) not in choices:
        raise BadInput(f"There is no {option} {given!r}. Give --{option} one of: {', '.join(choices)}.")
    return choice


def _about(text: str, lines: Sequence[Line]) -> list[Line]:
    """Marks with no position stand for those marks at every position."""
    if named := [line for line in lines if line.form and term_name(line.claim.term).lower() == text.strip().lower()]:
        return named
    if shown := [line for line in lines if line.glyphs and line.glyphs.replace(" ", "") == "".join(text.split())]:
        return shown
    wanted = _term(text)
    alike = [line for line in lines if wanted and line.claim.term.marks == wanted.marks]
    if found := [line for line in alike if wanted and wanted.position in (None, line.claim.term.position)]:
        return found
    if not lines:
        raise BadInput(f"There is no term {text!r}: there are no lexicon entries to choose from. Leave out --term.")
    terms = {line.claim.term for line in alike} or {
        line.claim.term if line.form else Term(line.claim.term.marks) for line in lines
    }
    names = sorted(map(term_name, terms), key=lambda name: (len(name), name))
    more = f" and {len(names) - _MOST_CHOICES:,} more" if len(names) > _MOST_CHOICES else ""
    raise BadInput(f"No entry has the term {text!r}. Give --term one of: {', '.join(names[:_MOST_CHOICES])}{more}.")


def _term(text: str) -> Term | None:
    text = " ".join(text.lower().split())
    if text == term_name(Term()):
        return Term()
    if not (match := _TERM.fullmatch(text)):
        return None
    marks = tuple(int(number) - 1 for number in re.findall("[0-9]+", match[1]))
    return Term(marks, int(match[2]) - 1 if match[2] else None)


def _caution(record: Record) -> str | None:
    seal = record.seal
    if seal is None:
        return "The run is unfinished: it has no seal."
    return None if seal.ending == "finished" else f"The run is {seal.ending}: {seal.reason}."
