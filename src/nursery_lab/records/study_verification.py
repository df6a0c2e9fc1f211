"""The whole check of a study's folder: its own log, and then each of its runs."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import msgspec

from nursery_lab.evidence import verifier
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.notes import VerifierKey
from nursery_lab.evidence.reader import read
from nursery_lab.evidence.results import Problem, Verification, one_line
from nursery_lab.evidence.trust import Outside
from nursery_lab.records.study_log import StudyLog
from nursery_lab.records.study_runs import additions, check_run, list_runs, vouched
from nursery_lab.records.subject import subject_of

_MOST_PROBLEMS = 100


def is_study(folder: Path) -> bool:
    return subject_of(folder) == "study"


def last_checkpoint(folder: Path, found: Verification) -> str:
    """The three lines of the last one that the verifier `found` in a sound folder."""
    with read(folder) as reader:
        return VerifierKey.parse(str(found.key)).open(reader.note(found.checkpoints[-1]) or "").text()


def with_faults(found: Verification, faults: Sequence[Fault]) -> Verification:
    """A sound log shows nothing if what it vouches for fails."""
    problems = [*found.problems, *map(Problem.of, faults)]
    return msgspec.structs.replace(found, ok=False, trust="none", shows=[], problems=problems) if faults else found


def verify_log(folder: Path) -> tuple[Verification, StudyLog]:
    """A study's own log, sealed or not, without its runs."""
    log = StudyLog()
    return verifier.verify(folder, log, Outside(), allow_unsealed=True), log


def verify_study(folder: Path, outside: Outside, *, allow_unsealed: bool = False) -> tuple[Verification, StudyLog]:
    """`outside` is held against the study's log, which vouches for each run's key and final checkpoint."""
    log, faults = StudyLog(), []
    try:
        listed = list_runs(folder)  # first, so that a run published meanwhile does not look added
    except Fault as fault:
        listed, faults = [], [fault]
    found = verifier.verify(folder, log, outside, allow_unsealed=allow_unsealed)
    if not found.checkpoints:  # the log does not agree with itself, so it can vouch for nothing
        return found, log
    faults += islice(chain(_bad_runs(folder, log), additions(log, listed)), _MOST_PROBLEMS)
    if len(faults) >= _MOST_PROBLEMS:
        faults.append(Fault(None, None, f"checking stopped after {_MOST_PROBLEMS} problems"))
    found = msgspec.structs.replace(found, runs=len(vouched(log)), warnings=[*found.warnings, *_warnings(log)])
    return with_faults(found, faults), log


def _bad_runs(folder: Path, log: StudyLog) -> Iterator[Fault]:
    for entry in vouched(log):
        try:
            check_run(folder, log, entry)
        except Fault as fault:
            yield fault


def _warnings(log: StudyLog) -> Iterator[str]:
    if failed := sum(body.disposition == "failed" for body, _ in log.results.values()):
        yield f"{failed:,} of the {log.plan.size:,} planned runs are recorded as failed, and have no folder to check"
    if waiting := log.plan.size - len(log.results):
        yield f"{waiting:,} of the {log.plan.size:,} planned runs have no result yet"
    for body, _ in log.plans[1:_MOST_PROBLEMS]:
        known = "1 result was" if body.known == 1 else f"{body.known:,} results were"
        who, why = one_line(body.who or "someone unnamed", 200), one_line(body.why or "").rstrip(".")
        yield f"the plan was amended at entry {body.seq} by {who}, when {known} known: {why}"
