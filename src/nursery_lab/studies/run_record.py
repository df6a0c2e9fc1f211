"""The standard record of one run of a study, as the notebook shows it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from nursery_lab.records.study_entries import Slot
from nursery_lab.records.study_log import StudyLog
from nursery_lab.records.study_runs import identify, locate
from nursery_lab.studies.outcomes import RunOutcome


class RunRecord(msgspec.Struct, frozen=True):
    """The standard record of one run. `primary` is its value of `measure`.

    `record` is by label, and empty for a run with no folder.
    """

    condition: str
    seed: int
    disposition: str
    reason: str | None
    verdict: str | None
    primary: float | None
    record: dict[str, str]
    measure: str


def record_of(folder: Path, log: StudyLog, run: RunOutcome, measure: str) -> RunRecord:
    record = dict(_facts(folder, log, run)) if run.folder else {}
    primary = run.measures.get(measure)
    return RunRecord(run.condition, run.seed, run.disposition, run.reason, run.verdict, primary, record, measure)


def _facts(folder: Path, log: StudyLog, run: RunOutcome) -> Iterator[tuple[str, str]]:
    if (found := identify(locate(folder, log, Slot(run.condition, run.seed)))) is None:
        return
    manifest, (_, size, root) = found.manifest, found.checkpoint.splitlines()
    yield from {
        "Folder": str(run.folder),
        "Origin": found.origin,
        "Key": found.key,
        "Final checkpoint": f"size {size}, root {root}",
        "Operator": manifest.operator,
        "Started": manifest.started,
        "Track": manifest.track,
        "Isolation": manifest.isolation,
        "Experiment hash": manifest.experiment_hash,
        "First policies": ", ".join(f"{seat} {facts.policy or 'none'}" for seat, facts in manifest.seats.items()),
        "Software": ", ".join(f"{name} {version}" for name, version in manifest.software.items() if version),
    }.items()
