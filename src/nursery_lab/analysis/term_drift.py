"""Follows each term's meaning from one frozen snapshot to the next, and sets the speaker's ledger beside it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
import numpy as np

from nursery_lab.analysis.audit import CHANGES_OF_MIND, base_rates, term_name
from nursery_lab.analysis.directions import speaker_of
from nursery_lab.analysis.episodes import joined
from nursery_lab.analysis.evaluations import Evaluations
from nursery_lab.analysis.trial import Trial
from nursery_lab.core.lexicon import Term
from nursery_lab.records.record import Record

_LEAST_OBJECTS = 3
_MEANS, _NO_LONGER = 0.35, 0.15  # lifts; the gap keeps a wobble between two values from counting


class TermChange(msgspec.Struct, frozen=True):
    """entered: the first round after `between` began at which the speaker's ledger gave it the new meaning."""

    seat: str
    term: str
    was: str
    became: str
    between: tuple[int, int]
    entered: int | None


@dataclass
class Terms:
    """followed: the terms that ever had a meaning.

    alarms: for each interval through which a term kept its meaning, whether its ledger gave it another, or none.
    """

    followed: int = 0
    changes: list[TermChange] = field(default_factory=list)
    alarms: list[bool] = field(default_factory=list)

    def measures(self) -> dict[str, float]:
        found = {"terms_changed": len({(one.seat, one.term) for one in self.changes}) / max(self.followed, 1)}
        if self.alarms:
            found["false_alarms"] = float(np.mean(self.alarms))
        if self.changes:
            timely = [one.entered is not None and one.entered <= one.between[1] for one in self.changes]
            found["recorded"] = float(np.mean(timely))
            found["ledger_skill"] = found["recorded"] - found.get("false_alarms", 0)
        return found

    def lines(self) -> Iterator[str]:
        found = self.measures()
        if self.followed:
            yield f"Of {self.followed:,} terms with a meaning, {found['terms_changed']:.0%} took another."
        if self.changes:
            yield f"The speakers' ledgers had entered {found['recorded']:.0%} of those changes by the next evaluation."


def follow_terms(record: Record, trial: Trial, found: Evaluations) -> Terms:
    """A term is a mark at a position, and its meaning is the value that it most raises above the base rate."""
    terms = Terms()
    for way in found.ways if trial.medium is None else ():
        seat = record.manifest.holders[speaker_of(way)]
        entries, held = _entries(record, trial, seat), dict[Term, int]()
        for before, now in zip([0, *found.ages], found.ages, strict=False):
            for term, lifts in _lifts(trial, found, way, now):
                was, best = held.get(term), int(lifts.argmax())
                since = [(round_, feature) for round_, feature in entries[term] if round_ > before]
                if was is not None and lifts[was] >= _MEANS:
                    wrong = (feature is None or lifts[feature] < _NO_LONGER for at, feature in since if at <= now)
                    terms.alarms.append(any(wrong))
                elif lifts[best] >= _MEANS and (was is None or lifts[was] < _NO_LONGER):
                    held[term] = best
                    right = (at for at, feature in since if feature is not None and lifts[feature] >= _MEANS)
                    if was is not None:
                        words = (" = ".join(trial.catalogue.label(feature)) for feature in (was, best))
                        change = TermChange(
                            seat, term_name(term), next(words), next(words), (before, now), next(right, None)
                        )
                        terms.changes.append(change)
        terms.followed += len(held)
    return terms


def _lifts(trial: Trial, found: Evaluations, way: str, age: int) -> Iterator[tuple[Term, np.ndarray]]:
    said = joined([found.get(way, age, age, era) for era in found.eras])
    features = trial.catalogue.features_of(trial.catalogue.objects.codes[said.object])
    for position, column in enumerate(said.sent.T):
        for mark in np.unique(column[column >= 0]).tolist():
            rows = column == mark
            if len(np.unique(said.object[rows])) >= min(_LEAST_OBJECTS, said.population // 8):
                yield Term((mark,), position), features[rows].mean(0) - features.mean(0)


def _entries(record: Record, trial: Trial, seat: str) -> dict[Term, list[tuple[int, int | None]]]:
    """Each change of mind about speaking: the rounds played by then, and the feature that it names, if any."""
    base, entries = base_rates((), "speaking", trial.catalogue), defaultdict(list)
    for body, claim in record.lexicon_history(seat):
        if claim.use == "speaking" and claim.event in CHANGES_OF_MIND:
            names = claim.event == "revised" and len(claim.weights) == len(base)
            entries[claim.term].append(((body.round or 0) + 1, int((claim.weights - base).argmax()) if names else None))
    return entries
