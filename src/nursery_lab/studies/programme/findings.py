"""What a programme found, read from its studies' evidence: each question, its answer, and whether that held again."""

from pathlib import Path
from statistics import median
from typing import Literal

import msgspec

from nursery_lab.evidence.trust import Outside
from nursery_lab.records.manifest_verification import is_manifest, verify_manifest
from nursery_lab.records.study_manifest import STUDIES
from nursery_lab.records.study_verification import is_study, verify_log
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.reading import read_outcome, require_sound
from nursery_lab.studies.rules import Rule, Status
from nursery_lab.studies.statistics.claims import Claim
from nursery_lab.studies.statistics.comparisons import compare
from nursery_lab.studies.statistics.replication import Result
from nursery_lab.studies.statistics.samples import samples_of
from nursery_lab.studies.statistics.summary import Summary, summarise

Outcomes = dict[str, tuple[StudyOutcome, Summary]]
"""By a study's folder."""

_Again = dict[tuple[object, ...], Result | None]


class Answer(msgspec.Struct, frozen=True):
    """One claim. value, other: the median over seeds of the measure, and of what it is held against."""

    says: str
    status: Status
    measure: str
    value: float | None
    other: float | None
    against: float | str
    replication: Result | Literal["not_repeated"]


class Experiment(msgspec.Struct, frozen=True, kw_only=True):
    """`folder` is within the programme's. valid: its runs that count, or its cases that went as expected."""

    name: str
    question: str
    hypothesis: str
    folder: str
    decision: str | None
    sentence: str
    valid: int
    planned: int
    isolation: list[str]
    unqualified: tuple[str, ...]
    answers: list[Answer]


class Programme(msgspec.Struct, frozen=True, kw_only=True):
    """What `nursery programme --json` prints. ok: its manifest is signed. reason: why it is not."""

    ok: bool
    folder: str
    reason: str | None
    key: str | None
    experiments: list[Experiment]


def read_programme(folder: Path, reason: str | None, *, runs: bool) -> tuple[Programme, Outcomes]:
    """Raises `Unsound`."""
    key = None
    if signed := is_manifest(folder):
        require_sound(folder, manifest := verify_manifest(folder, Outside(), runs=runs))
        key = manifest.key
    logs = {place: verify_log(place) for place in (folder / STUDIES).glob("*/") if is_study(place)}
    for place, (found, _) in logs.items():
        require_sound(place, found)
    outcomes: Outcomes = {}
    for place, (found, log) in sorted(logs.items(), key=lambda item: item[1][1].registration.started):
        outcome = read_outcome(log, found)
        outcomes[f"{STUDIES}/{place.name}"] = outcome, summarise(outcome)
    again = _replications(outcomes)
    experiments = [
        _experiment(f"{STUDIES}/{place.name}", str(found.origin), outcomes, again) for place, (found, _) in logs.items()
    ]
    experiments.sort(key=lambda one: list(outcomes).index(one.folder))
    shown = str(folder).encode(errors="replace").decode()
    reason = None if signed else reason or "it is unfinished"
    return Programme(ok=signed, folder=shown, reason=reason, key=key, experiments=experiments), outcomes


def _replications(outcomes: Outcomes) -> _Again:
    """By the origin of the study that is repeated, and the claim as it stands there."""
    again: _Again = {}
    for outcome, summary in outcomes.values():
        for rule, found in zip(outcome.repeats, summary.replications, strict=True):
            if rule.original:
                own = (str(name).removeprefix(f"{rule.study} ") for name in (*rule.subjects(()), rule.against))
                again[rule.original.origin, *own, rule.measure, rule.test, rule.margin, rule.of] = found.result
    return again


def _experiment(place: str, origin: str, outcomes: Outcomes, again: _Again) -> Experiment:
    outcome, summary = outcomes[place]
    samples, conditions = samples_of(outcome), summary.conditions.values()

    def answer(rule: Rule, claim: Claim) -> Answer:
        sides = compare(samples, claim.condition, claim.measure, claim.against)
        value, other = (median(side.values()) if side else None for side in (sides.own, sides.other))
        same = origin, claim.condition, str(claim.against), claim.measure, claim.test, claim.margin, claim.of
        says = rule.says.replace("{}", claim.condition.replace("_", " ")) if rule.says else claim.statement
        return Answer(says, claim.status, claim.measure, value, other, claim.against, again.get(same) or "not_repeated")

    rules = [rule for rule in outcome.rules for _ in rule.subjects(samples)]
    return Experiment(
        name=outcome.name,
        question=outcome.title,
        hypothesis=outcome.hypothesis,
        folder=place,
        decision=summary.decision,
        sentence=summary.sentence,
        valid=sum(one.counted for one in conditions),
        planned=sum(one.planned for one in conditions),
        isolation=sorted({level for one in conditions for level in one.isolation}),
        unqualified=outcome.unqualified,
        answers=[] if outcome.repeats else list(map(answer, rules, summary.claims)),
    )
