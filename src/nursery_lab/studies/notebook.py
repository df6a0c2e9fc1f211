"""The state of the nineteen experiments, from the evidence of the studies that can be found."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from nursery_lab.core.archives import refuse_archive
from nursery_lab.core.errors import BadInput
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import DATABASE, RUN_LOG
from nursery_lab.evidence.limits import Budget
from nursery_lab.evidence.reader import read
from nursery_lab.evidence.results import Verification
from nursery_lab.evidence.trust import Outside
from nursery_lab.records.manifest_verification import is_manifest, verify_manifest
from nursery_lab.records.study_entries import Registration, Slot
from nursery_lab.records.study_log import StudyLog
from nursery_lab.records.study_manifest import STUDIES
from nursery_lab.records.study_runs import identify, locate
from nursery_lab.records.study_verification import is_study, verify_study
from nursery_lab.studies.experiments import QUALIFYING, QUESTIONS
from nursery_lab.studies.outcomes import CheckRow, RunOutcome, StudyOutcome
from nursery_lab.studies.qualification import is_shipped, isolation_of
from nursery_lab.studies.reading import read_outcome, require_sound
from nursery_lab.studies.registry import notes, origin_at
from nursery_lab.studies.statistics.replication import Replication
from nursery_lab.studies.statistics.summary import summarise
from nursery_lab.studies.version import source_digest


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


State = Literal[
    "not_run", "unfinished", "evidence_fails", "passed", "failed", "supported", "not_supported",
    "inconclusive", "finished",
]  # fmt: skip


class Page(msgspec.Struct, frozen=True, kw_only=True):
    """One study. `experiment` is the one whose shipped plan it has, if any. `isolation` is as that plan asks."""

    folder: str
    name: str
    experiment: str | None
    state: State
    sentence: str
    registered: str
    this_version: bool
    stage: str | None = None
    seeds: int | None = None
    isolation: list[str] = []
    primary: str | None = None
    unqualified: tuple[str, ...] = ()
    not_run: dict[str, str] = {}
    notices: tuple[str, ...] = ()
    record: dict[str, str] = {}
    runs: list[RunRecord] = []
    checks: tuple[CheckRow, ...] = ()
    replications: tuple[Replication, ...] = ()


class Row(msgspec.Struct, frozen=True):
    """`studies` are oldest first, and the last gives the state."""

    id: str
    question: str
    state: State
    unqualified: tuple[str, ...]
    studies: list[Page]


class Notebook(msgspec.Struct, frozen=True):
    """others: studies with a plan of their own. missing: registered folders that no longer hold their study."""

    experiments: list[Row]
    others: list[Page]
    missing: list[str]


def open_notebook(folders: Sequence[Path], ids: Sequence[str] = ()) -> Notebook:
    """Of `folders` and the studies directly in them, or else of the registry. With `ids`, only those, in full."""
    places, missing = ([study for folder in folders for study in _studies_in(folder)], []) if folders else _noted()
    claims = {folder: _claimed(folder) for folder in places}
    pages = [
        _page(folder, claimed, in_full=bool(ids))
        for folder, claimed in claims.items()
        if not ids or (claimed and _experiment(claimed) in ids)
    ]
    pages.sort(key=lambda page: page.registered)
    rows = [_row(name, [page for page in pages if page.experiment == name]) for name in ids or QUESTIONS]
    return Notebook(rows, [page for page in pages if page.experiment is None], missing)


def _noted() -> tuple[list[Path], list[str]]:
    """The registered folders that hold a study; and those whose own is gone, even if another has its place."""
    noted = notes()
    present = [folder for folder in noted.values() if (folder / DATABASE).exists()]
    gone = (
        folder for origin, folder in noted.items() if folder not in present or origin_at(folder) not in (origin, None)
    )
    return present, [str(folder).encode(errors="replace").decode() for folder in gone]


def _studies_in(folder: Path) -> list[Path]:
    refuse_archive(folder)
    if is_manifest(folder):  # each study's runs are checked for its own page
        require_sound(folder, verify_manifest(folder, Outside(), runs=False))
        return sorted((folder / STUDIES).glob("*/"))
    found = [folder] if is_study(folder) else sorted(filter(is_study, folder.glob("*/")))
    if not found:
        raise BadInput(f"{folder} is neither a study nor a folder of studies, nor an id such as E11. Check it.")
    return found


def _row(name: str, pages: list[Page]) -> Row:
    if not pages:
        return Row(name, QUESTIONS[name], "not_run", (), [])
    return Row(name, QUESTIONS[name], pages[-1].state, pages[-1].unqualified, pages)


def _claimed(folder: Path) -> Registration | None:
    """Unverified, so that a study whose evidence fails is still shown under its experiment."""
    try:
        with read(folder, Budget()) as reader:
            first = next(reader.stored(RUN_LOG), None)
            return msgspec.json.decode((first and first.data) or b"", type=Registration)
    except (Fault, ValueError, RecursionError):
        return None


def _experiment(registration: Registration) -> str | None:
    return next((name for name in QUESTIONS if is_shipped(registration.plan, name)), None)


def _page(folder: Path, claimed: Registration | None, *, in_full: bool) -> Page:
    found, log = verify_study(folder, Outside(), allow_unsealed=True)
    page = Page(
        folder=str(folder).encode(errors="replace").decode(),
        name=claimed.plan.name if claimed else "",
        experiment=_experiment(claimed) if claimed else None,
        state="evidence_fails",
        sentence=f"{found.problems[0].problem}." if found.problems else "",
        registered=claimed.started if claimed else "",
        this_version=claimed is not None and claimed.source == source_digest(),
    )
    try:
        return _read(page, folder, log, found, in_full) if found.ok else page
    except BadInput as error:
        return msgspec.structs.replace(page, sentence=str(error))


def _read(page: Page, folder: Path, log: StudyLog, found: Verification, in_full: bool) -> Page:
    outcome = read_outcome(log, found)
    summary, shown = summarise(outcome), outcome.runs if in_full else ()
    experiment = page.experiment if page.experiment and is_shipped(log.plan, page.experiment) else None
    return msgspec.structs.replace(
        page,
        experiment=experiment,
        state=_state(outcome, summary.decision, experiment in QUALIFYING),
        sentence=summary.sentence,
        stage=outcome.stage,
        seeds=log.plan.seeds,
        isolation=isolation_of(log.plan),
        primary=outcome.primary or None,
        unqualified=outcome.unqualified,
        not_run=outcome.not_run,
        notices=outcome.notices,
        record=outcome.record,
        runs=[record_of(folder, log, run, outcome.primary_of(run.condition)) for run in shown],
        checks=outcome.checks if in_full else (),
        replications=summary.replications,
    )


def _state(outcome: StudyOutcome, decision: State | None, qualifying: bool) -> State:
    if not outcome.sealed:
        return "unfinished"
    if (qualifying or not outcome.runs) and decision != "inconclusive":
        return "passed" if decision == "supported" else "failed"
    return decision or ("inconclusive" if outcome.repeats else "finished")
