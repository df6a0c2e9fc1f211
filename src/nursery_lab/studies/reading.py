"""From a study's verified log to what its statistics and report read."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from nursery_lab.analysis.notices import study_notices
from nursery_lab.core import games
from nursery_lab.core.archives import refuse_archive
from nursery_lab.core.credentials import withheld
from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import parse
from nursery_lab.evidence.results import Verification
from nursery_lab.records.study_entries import Plan, Slot, StudyBody
from nursery_lab.records.study_log import Logged, StudyLog
from nursery_lab.records.study_verification import verify_log
from nursery_lab.records.verification import require_checked
from nursery_lab.report.text import file_name
from nursery_lab.runs.stored import Unsound
from nursery_lab.studies.outcomes import CheckRow, RunOutcome, StudyOutcome
from nursery_lab.studies.papers import Paper
from nursery_lab.studies.rules import Repeat, Rule

T = TypeVar("T")

_AMENDABLE = ("title", "hypothesis", "primary", "alpha", "rules", "anchor")


def sound_log(folder: Path) -> tuple[Verification, StudyLog]:
    """The study's own log, if it verifies. Its runs are not looked at."""
    found, log = verify_log(folder)
    require_sound(folder, found)
    return found, log


def require_sound(folder: Path, found: Verification) -> None:
    refuse_archive(folder)
    if not require_checked(folder, found).ok:
        raise Unsound(
            f"{folder} does not verify: {found.problems[0].problem}. Use a copy that `nursery verify` accepts."
        )


def read_outcome(log: StudyLog, found: Verification) -> StudyOutcome:
    plan, registration = log.plan, log.registration
    logged = [log.results[slot] for slot in plan.slots() if slot in log.results]
    ordered = (Slot(name, seed) for name in plan.conditions for seed in plan.seed_range)
    runs, rules = () if plan.check else tuple(_run(log, slot) for slot in ordered), rules_of(plan)
    by_t = registration.plan.statistics == "t" and all(rule.of == "mean" for rule in rules)
    return StudyOutcome(
        name=plan.name,
        title=plan.title,
        hypothesis=plan.hypothesis,
        stage=plan.stage,
        primary=plan.primary,
        rules=rules,
        alpha=plan.alpha,
        conditions={name: withheld(condition.settings) for name, condition in plan.conditions.items()},
        sealed=log.seal is not None,
        runs=runs,
        checks=tuple(row for entry in logged for row in _holding(entry, list[CheckRow])) if plan.check else (),
        amendments=tuple(_amendment(was, *now) for (_, was), now in zip(log.plans, log.plans[1:], strict=False)),
        warnings=(*study_notices(plan.conditions), *plan.warnings, *_warnings(log), *_missing(plan.primary, rules)),
        notices=tuple(study_notices(plan.conditions)),
        unqualified=tuple(registration.unqualified),
        record=_record(log, found),
        not_run=plan.not_run,
        paper=parse(Paper, plan.paper, "paper") if plan.paper else None,
        logged_for_t=runs if by_t else (),
    )


def rules_of(plan: Plan) -> tuple[Rule, ...]:
    try:
        return tuple(parse(Repeat if "study" in rule else Rule, rule, "rule") for rule in plan.rules)
    except BadInput as error:
        raise Unsound(f"The study's plan has a rule that this version cannot read: {error}") from None


def _holding(entry: Logged, form: type[T]) -> T:
    try:
        return msgspec.json.decode(entry.data or b"", type=form)
    except (ValueError, RecursionError) as error:
        raise Unsound(f"Entry {entry.body.seq} of the study's log holds no result: {error}.") from None


def _run(log: StudyLog, slot: Slot) -> RunOutcome:
    if (entry := log.results.get(slot)) is None:
        pause = log.pauses.get(slot)
        disposition, reason = ("unfinished", pause.reason) if pause else ("pending", None)
        return RunOutcome(condition=slot.condition, seed=slot.seed, disposition=disposition, reason=reason)
    # The verifier has checked the entry's own fields, so they overrule its data.
    disposition = str(entry.body.disposition)
    folder = None if disposition == "failed" else slot.path()
    return msgspec.structs.replace(
        _holding(entry, RunOutcome), **slot._asdict(), disposition=disposition, folder=folder
    )


def changes(old: Plan, new: Plan) -> list[str]:
    found = [f"seeds from {old.seeds} to {new.seeds}"] if old.seeds != new.seeds else []
    # As they are read, since an earlier release's rules lack the keys added since.
    before, after = (
        {name: getattr(plan, name) for name in _AMENDABLE} | {"rules": rules_of(plan)} for plan in (old, new)
    )
    found += (f"{name} changed" for name in _AMENDABLE if before[name] != after[name])
    for name in old.conditions | new.conditions:
        was, now = old.conditions.get(name), new.conditions.get(name)
        if was != now:
            found.append(f"condition {name} {'changed' if was and now else 'added' if now else 'removed'}")
    return found


def _amendment(old: Plan, body: StudyBody, new: Plan) -> str:
    return (
        f"Amended at {body.time} by {body.who}, with {body.known} of {old.size} results known "
        f"({'; '.join(changes(old, new))}): {body.why}"
    )


def sources(log: StudyLog) -> set[str | None]:
    """The digest of each version of the code that has worked on the study."""
    later = (*log.resumptions, *(body for body, _ in log.plans[1:]))
    return {log.registration.source, *(body.source for body in later)}


def _missing(primary: str, rules: Iterable[Rule]) -> Iterator[str]:
    measures = {primary, *(rule.measure for rule in rules if rule.measure)}
    named = {measure.split(".")[1] for measure in measures if measure.startswith("readings.")}
    for name in sorted(named - games.analyses().keys()):
        yield (
            f"The analysis {name!r:.60} is not to be had here, so its notices are left out and its measures are taken "
            f"to have no bounds, which can change an interval or a claim. To get it, {games.HOW_TO_ADD}."
        )


def _warnings(log: StudyLog) -> Iterator[str]:
    for slot in log.restarted:
        yield f"The run of {slot} was begun, set aside, and played anew."
    if len(sources(log)) > 1:
        yield "The study was continued on other code than it was registered on."


def _record(log: StudyLog, found: Verification) -> dict[str, str]:
    registration, seeds = log.registration, log.plan.seed_range
    anchors = ", ".join(f"checkpoint {anchor.size} ({anchor.kind}, {anchor.status})" for anchor in found.anchors)
    tables = (
        one.experiment["world"]["objects"] for one in log.plan.conditions.values() if "world.objects" in one.files
    )
    objects = ", ".join(dict.fromkeys(map(file_name, tables)))
    return {
        "Origin": str(found.origin),
        "Key": str(found.key),
        "Operator": registration.operator,
        "Registered": registration.started,
        "Sealed": str(log.seal.time) if log.seal else "not yet",
        "Seeds": f"{seeds[0]} to {seeds[-1]}",
        **({"Objects": objects} if objects else {}),
        "Last checkpoint": f"size {found.checkpoints[-1]}",
        "Anchors": anchors or "none",
        "Software": ", ".join(f"{name} {version}" for name, version in registration.software.items() if version),
        "Source digest": registration.source,
    }
