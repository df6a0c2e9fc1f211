"""Takes a registered study to its seal: hands out the runs that lack a result, and records each answer."""

import logging
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from nursery_lab.core.errors import Interrupted
from nursery_lab.core.options import parse
from nursery_lab.evidence.reader import Reader, read
from nursery_lab.records.record import open_record
from nursery_lab.records.study_entries import UNFINISHED, Plan, Slot
from nursery_lab.records.study_log import StudyLog
from nursery_lab.records.study_runs import identify, locate, vouched
from nursery_lab.runs.anchoring.background import AnchorOptions, anchoring
from nursery_lab.runs.rebuild import stored_file
from nursery_lab.studies.executors.jobs import Answer, Checked, Executor, Failed, Finished, Job, Unfinished
from nursery_lab.studies.outcomes import CheckRow, RunOutcome
from nursery_lab.studies.registrar import Registrar
from nursery_lab.worlds.sources import SOURCES

Tell = Callable[[str], None]
"""Hears a line of progress."""

_log = logging.getLogger("nursery_lab")


def conduct(
    folder: Path, log: StudyLog, registrar: Registrar, execute: Executor, tell: Tell, count: Callable[[int], None]
) -> None:
    """`log` is the verified log as it stands. If any run is left unfinished, the study stays unsealed."""
    plan, known = log.plan, len(log.results)
    options = parse(AnchorOptions, plan.anchor, "anchor")
    with read(folder) as reader:
        blobs = {name: reader.blob(name) for name in {n for c in plan.conditions.values() for n in c.files.values()}}
        anchored = _is_anchored(reader, log)
    if options.kind != "off" and not anchored:
        _anchor_plan(options, folder, registrar)
    for entry in vouched(log):
        _publish(locate(folder, log, entry.slot), folder / entry.slot.path())
    played = _as_played(folder, log)
    jobs = (
        job_for(plan, slot, blobs | played.get(slot.condition, {})) for slot in plan.slots() if slot not in log.results
    )
    quiet_until = time.monotonic() + options.every_seconds
    tell(f"{plan.size - known:,} runs to play, into {folder}")
    with (
        anchoring(options, folder, registrar.add_anchor, _log.warning) as offer,
        closing(execute(jobs, folder)) as answers,
    ):
        for job, answer in answers:
            answer = _record(job, answer, folder, registrar)
            known += not isinstance(answer, Unfinished)
            count(known)
            tell(f"{known:,} of {plan.size:,}  {job.slot}: {_words(answer, plan.primary)}")
            if time.monotonic() >= quiet_until and known < plan.size:
                offer(registrar.latest, False)
        if known == plan.size:
            registrar.seal()
            offer(registrar.latest, True)
    _tidy(folder / UNFINISHED)


def job_for(plan: Plan, slot: Slot, blobs: dict[str, bytes]) -> Job:
    condition = plan.conditions[slot.condition]
    return Job(slot, condition, {key: blobs[name] for key, name in condition.files.items()}, plan.check)


def _as_played(folder: Path, log: StudyLog) -> dict[str, dict[str, bytes]]:
    """By condition, the objects of a run that has begun, by the name of their file. Later runs must have the same."""
    found: dict[str, dict[str, bytes]] = {}
    for slot in log.plan.slots():
        condition = log.plan.conditions[slot.condition]
        sources = {key: name for key, name in condition.files.items() if key in SOURCES}
        for place in (folder / slot.path(), folder / slot.path(UNFINISHED)) if sources else ():
            if slot.condition not in found and (run := identify(place)) and not run.departure(condition, slot.seed):
                with open_record(place) as record:
                    found[slot.condition] = {name: stored_file(record, key) for key, name in sources.items()}
    return found


def _is_anchored(reader: Reader, log: StudyLog) -> bool:
    return any(size > log.plans[-1][0].seq for size, _, _ in reader.anchors())


def _anchor_plan(options: AnchorOptions, folder: Path, registrar: Registrar) -> None:
    """Unlike a run, a study waits for this anchor: one that came after the results would show nothing."""
    missed: list[str] = []
    with anchoring(options, folder, registrar.add_anchor, missed.append) as offer:
        offer(registrar.latest, True)
    if missed:
        raise Interrupted(f"no run is played until the plan is anchored. {missed[0]}")


def _record(job: Job, answer: Answer, study: Path, registrar: Registrar) -> Answer:
    slot, folder = job.slot, job.folder(study)
    run = identify(folder)
    if isinstance(answer, Finished):
        departure = run.departure(job.condition, slot.seed) if run else "it left no run"
        if run and not departure and run.allows(answer.outcome.disposition):
            placed = {"condition": slot.condition, "seed": slot.seed, "folder": slot.path()}
            registrar.run(msgspec.structs.replace(answer.outcome, **placed), run)
            _publish(folder, study / slot.path())
            return answer
        answer = Unfinished(f"its folder was refused: {departure or 'its seal does not fit its result'}")
    match answer:
        case Checked(rows):
            registrar.check(slot, rows)
        case Failed(reason) if job.check:
            registrar.check(slot, [CheckRow(slot.condition, "the check is made", reason, False, slot.seed)])
        case Failed(reason):
            registrar.run(
                RunOutcome(condition=slot.condition, seed=slot.seed, disposition="failed", reason=reason), None
            )
        case Unfinished(reason):
            registrar.paused(slot, reason, run)
    return answer


def _publish(played: Path, published: Path) -> None:
    """After the entry that vouches for it, so that a crash between the two leaves nothing to take on trust."""
    if played != published:
        published.parent.mkdir(parents=True, exist_ok=True)
        played.rename(published)


def _words(answer: Answer, primary: str) -> str:
    match answer:
        case Finished(outcome):
            value = outcome.measures.get(primary)
            detail = outcome.reason or (None if value is None else f"{primary} {value:z.3f}")
            return outcome.disposition + (f", {detail}" if detail else "")
        case Checked(rows):
            return f"{sum(row.ok for row in rows)} of {len(rows)} as expected"
        case _:
            return f"{type(answer).__name__.lower()}, {answer.reason}"


def _tidy(unfinished: Path) -> None:
    for path in (*unfinished.glob("*"), unfinished):
        with suppress(OSError):  # it is not empty
            path.rmdir()
