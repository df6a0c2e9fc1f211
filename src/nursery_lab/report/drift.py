"""How a few terms changed meaning in one seat's ledger."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass

from nursery_lab.analysis.audit import CHANGES_OF_MIND, term_name, usage
from nursery_lab.core.lexicon import Claim, Event, Term, Use
from nursery_lab.records.record import Record
from nursery_lab.report.lexicons import Reading, base_of, read_claim

_MOST_CHANGED = 2
_MOST_LATEST = 5

_Key = tuple[Use, Term]


@dataclass(frozen=True)
class Stage:
    """`rounds` is the number played by then; it is `None` for the final lexicon."""

    rounds: int | None
    event: Event
    reading: Reading


@dataclass(frozen=True)
class Drift:
    """A term's first entry and its latest ones, with `skipped` between them."""

    term: str
    use: Use
    chosen_as: str
    stages: list[Stage]
    skipped: int


def drifts(record: Record, seat: str, final: Sequence[Claim]) -> list[Drift]:
    """Two passes, so that a long ledger is never held whole."""
    chosen = _choose(record, seat, final)
    bases = {use: base_of(final, use, record.catalogue) for use, _ in chosen}
    first: dict[_Key, Stage] = {}
    latest = {key: deque[Stage](maxlen=_MOST_LATEST) for key in chosen}
    entries = Counter[_Key]()
    for body, claim in record.lexicon_history(seat) if chosen else ():
        if (key := (claim.use, claim.term)) in chosen:
            reading = read_claim(claim, bases[claim.use], record.catalogue)
            stage = Stage(None if body.final else (body.round or 0) + 1, claim.event, reading)
            entries[key] += 1
            if first.setdefault(key, stage) is not stage:
                latest[key].append(stage)
    return [
        Drift(term_name(key[1]), key[0], why, [first[key], *latest[key]], entries[key] - 1 - len(latest[key]))
        for key, why in chosen.items()
    ]


def _choose(record: Record, seat: str, final: Sequence[Claim]) -> dict[_Key, str]:
    """The most used term and the most changed ones, so that neither the tidy nor the restless are left out."""
    # One seat's listening mirrors the other's speaking, so showing both would tell one story twice.
    spoken = [claim for claim in final if claim.use == "speaking"]
    history = (claim for _, claim in record.lexicon_history(seat) if claim.use == "speaking" or not spoken)
    changes = Counter(
        (claim.use, claim.term) for claim in history if claim.term.marks and claim.event in CHANGES_OF_MIND
    )
    used = max((claim for claim in spoken or final if claim.term.marks), key=usage, default=None)
    chosen = {(used.use, used.term): "most used"} if used else {}
    for key, _ in changes.most_common(_MOST_CHANGED):
        chosen.setdefault(key, "most changed")
    return chosen
