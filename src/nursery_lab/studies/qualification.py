"""Whether the instrument had been shown to work, on this very code, before a study used it."""

from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from nursery_lab.core.errors import BadInput
from nursery_lab.evidence.trust import Outside
from nursery_lab.lab.home import home
from nursery_lab.records.study_entries import Plan
from nursery_lab.records.study_log import StudyLog
from nursery_lab.records.study_verification import verify_log, verify_study
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.programme import QUALIFYING
from nursery_lab.studies.reading import read_outcome
from nursery_lab.studies.registry import noted_studies
from nursery_lab.studies.statistics.summary import summarise
from nursery_lab.studies.study_file import read_study, shipped
from nursery_lab.studies.version import source_digest


@cache
def _designs(name: str) -> tuple[set[str], int]:
    """Those of a shipped study's two sizes, and its fewest seeds."""
    quick = read_study(shipped()[name])
    sizes = [quick, *([read_study(shipped()[name], full=True)] if quick.file.full else [])]
    return {draft.design() for draft in sizes}, quick.seeds


def is_shipped(plan: Plan, name: str) -> bool:
    """By what it tests and how that is judged, whatever it is called."""
    return name in shipped() and plan.design in _designs(name)[0]


def unqualified(plan: Plan, key: str) -> list[str]:
    """Which of E00 to E03 the holder of `key` lacks. Of several sealed tries, the latest counts."""
    if plan.check or any(is_shipped(plan, name) for name in QUALIFYING):
        return []
    latest: dict[str, tuple[str, Path, StudyOutcome]] = {}
    for folder in noted_studies():
        found, log = verify_log(folder)
        if found.ok and found.sealed and found.key == key and (name := _qualifies_as(log)):
            with suppress(BadInput):
                if name not in latest or log.registration.started >= latest[name][0]:
                    latest[name] = log.registration.started, folder, read_outcome(log, found)
    passed = {name: folder for name, (_, folder, found) in latest.items() if summarise(found).decision == "supported"}
    return [name for name in QUALIFYING if not (name in passed and _runs_verify(passed[name]))]


def _qualifies_as(log: StudyLog) -> str | None:
    later = (*log.resumptions, *(body for body, _ in log.plans[1:]))
    if {log.registration.source, *(body.source for body in later)} != {source_digest()}:
        return None
    for name in QUALIFYING:
        if all(is_shipped(plan, name) for _, plan in log.plans) and log.plan.seeds >= _designs(name)[1]:
            return name
    return None


def _runs_verify(folder: Path) -> bool:
    """E03 has many runs to check, so a pass is remembered for as long as no file of it changes."""
    try:
        files = sorted((str(path), (s := path.lstat()).st_size, s.st_ctime_ns) for path in folder.rglob("*"))
    except OSError:
        return False
    memo = home() / "verified" / sha256(repr(files).encode(errors="replace")).hexdigest()
    if memo.exists():
        return True
    if not verify_study(folder, Outside())[0].ok:
        return False
    with suppress(OSError):
        memo.parent.mkdir(exist_ok=True)
        memo.touch()
    return True
