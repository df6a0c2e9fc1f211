"""The ways to work on a study's folder: begin it, go on with it, amend it, report on it."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import msgspec

from nursery_lab.core.archives import refuse_archive
from nursery_lab.core.errors import BadInput, Interrupted
from nursery_lab.core.options import parse
from nursery_lab.evidence.folding import fold_left_log
from nursery_lab.evidence.lock import FolderInUse, locked
from nursery_lab.evidence.notes import Signer
from nursery_lab.evidence.trust import Outside
from nursery_lab.records.study_entries import UNFINISHED, Plan
from nursery_lab.records.study_log import StudyLog, first_breach
from nursery_lab.records.study_verification import is_study, verify_study
from nursery_lab.runs.anchoring.background import AnchorOptions, check_anchoring
from nursery_lab.runs.control.request import Request
from nursery_lab.runs.home import home, operator_signer
from nursery_lab.runs.play import choose_folder
from nursery_lab.studies.conducting import Tell, conduct
from nursery_lab.studies.draft import Draft
from nursery_lab.studies.executors.jobs import Executor
from nursery_lab.studies.executors.worker import MOST_WORKERS, cores, play_locally
from nursery_lab.studies.manifest import folder_stem
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.planning import plan_study
from nursery_lab.studies.qualification import unqualified
from nursery_lab.studies.reading import changes, read_outcome, require_sound, sound_log, sources
from nursery_lab.studies.recomputing import recompute
from nursery_lab.studies.registrar import Registrar, registrar
from nursery_lab.studies.registry import new_origin, note_study
from nursery_lab.studies.report.files import write_report
from nursery_lab.studies.result import Study, result_of
from nursery_lab.studies.statistics.summary import summarise
from nursery_lab.studies.version import source_digest


@dataclass(frozen=True)
class Means:
    """Where the runs are played, and who hears of their progress, the plan's warnings, and their `count`."""

    workers: int | None = None
    scheduler: str | None = None
    tell: Tell = lambda _: None
    warn: Tell = logging.getLogger("nursery_lab").warning
    count: Callable[[int], None] = lambda _: None

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler is not None:
            raise BadInput("--workers is for this machine, and a cluster has its own. Give that or --scheduler.")
        if self.workers is not None and not (isinstance(self.workers, int) and 1 <= self.workers <= MOST_WORKERS):
            raise BadInput(f"--workers is {self.workers!r:.20}, but it should be from 1 to {MOST_WORKERS}.")

    @contextmanager
    def executor(self, plan: Plan) -> Iterator[Executor]:
        if self.scheduler is None:
            alone = plan.check == "routes"  # it times the learners, so it must not compete with itself
            yield partial(play_locally, self.workers or (1 if alone else cores()))
            return
        from nursery_lab.studies.executors.cluster import connected

        with connected(self.scheduler) as execute:
            yield execute


def folder_for(draft: Draft, out: Path | None) -> Path:
    return choose_folder(out, folder_stem(draft.name))


def begin(draft: Draft, out: Path | None, means: Means) -> Study:
    folder = folder_for(draft, out)
    planned, signer, origin = plan_study(draft, folder), operator_signer(), new_origin()
    lacking = unqualified(planned.plan, str(signer.key))
    for warning in planned.plan.warnings:
        means.warn(f"Warning: {warning}")
    for name, why in planned.plan.not_run.items():
        means.tell(f"{name} will not be run: {why}. To name one, give --set learner.profile=mine.toml.")
    with means.executor(planned.plan) as execute, _holding(folder, new=True):
        choose_folder(folder, "")  # another command may have filled it meanwhile
        return _play(folder, signer, origin, lambda log: log.register(planned, lacking), execute, means)


def go_on(folder: Path, asked: Request, means: Means) -> Study:
    """A sealed study is left as it is."""
    with _holding(folder):
        log = _verified(folder)
        if log.seal:
            fold_left_log(folder)
            return _concluded(folder, None)
        signer, asked = _own_signer(folder, log), asked.signed(log.registration.operator)
        check_anchoring(parse(AnchorOptions, log.plan.anchor, "anchor"))
        with means.executor(log.plan) as execute:
            return _play(folder, signer, str(log.head.origin), lambda log: log.resumed(asked), execute, means)


def amend(folder: Path, draft: Draft, asked: Request, means: Means) -> Study:
    if not asked.why:
        raise BadInput("An amendment needs a reason, which goes on the record. Give --why.")
    with _holding(folder):
        log = _verified(folder)
        if log.seal:
            raise BadInput(f'{folder} is sealed, so its plan is final. Begin a new study, say a stage = "replication".')
        signer, asked = _own_signer(folder, log), asked.signed(log.registration.operator)
        planned, known = plan_study(draft, folder, log.plan), len(log.results)
        begun = {*log.results, *log.pauses, *(s for s in log.plan.slots() if (folder / s.path(UNFINISHED)).exists())}
        if breach := first_breach(log.plan, planned.plan, begun):
            raise BadInput(f"This amendment {breach}. Keep what has been played, and add a condition if need be.")
        if not changes(log.plan, planned.plan):
            raise BadInput(f"This is the plan that {folder} already has. To go on with it, use `nursery resume`.")
        for warning in planned.plan.warnings:
            means.warn(f"Warning: {warning}")
        with means.executor(planned.plan) as execute:
            origin = str(log.head.origin)
            return _play(folder, signer, origin, lambda log: log.amend(planned, asked, known), execute, means)


def report(folder: Path) -> Study:
    outcome, problems = recompute(folder)
    return _reported(folder, outcome, "it has no seal", problems)


@contextmanager
def _holding(folder: Path, *, new: bool = False) -> Iterator[None]:
    if not (new or is_study(folder)):
        refuse_archive(folder)
        raise BadInput(f"{folder} is not a study. Give the folder that `nursery study` wrote.")
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
        except FolderInUse:
            raise BadInput(f"{folder} is being written by another process. Wait for it, or stop it first.") from None
        except OSError as error:
            raise BadInput(f"{folder} cannot be written: {error.strerror}. Choose another with --out.") from None
        if new and not os.access(folder, os.W_OK):
            raise BadInput(f"{folder} cannot be written: Permission denied. Choose another with --out.")
        yield


def _verified(folder: Path) -> StudyLog:
    found, log = verify_study(folder, Outside(), allow_unsealed=True)
    require_sound(folder, found)
    return log


def _own_signer(folder: Path, log: StudyLog) -> Signer:
    """Only a study that is the operator's own may have its code run."""
    if not (home() / "operator.key").exists() or log.head.key != str(operator_signer().key):
        raise BadInput(
            f"{folder} was signed by {log.head.key}, and going on needs that key, which is not in {home()}. "
            "Set NURSERY_HOME to the folder that holds it."
        )
    if not os.access(folder, os.W_OK):
        raise BadInput(f"{folder} cannot be written. Copy it to a place of yours, and resume the copy.")
    return operator_signer()


def _play(
    folder: Path, signer: Signer, origin: str, enter: Callable[[Registrar], None], execute: Executor, means: Means
) -> Study:
    """Sign the entry that opens this stretch of work, and then play."""
    reason = None
    try:
        with registrar(folder, signer, origin) as writing:
            enter(writing)
            note_study(origin, folder)
            conduct(folder, sound_log(folder)[1], writing, execute, means.tell, means.count)
    except Interrupted as stop:
        reason = str(stop)
        if not is_study(folder):
            raise
    return _concluded(folder, reason)


def _concluded(folder: Path, reason: str | None) -> Study:
    found, log = sound_log(folder)
    if log.seal and sources(log) != {source_digest()}:  # all its runs must be judged alike
        outcome, problems = recompute(folder)
        return _reported(folder, outcome, reason, problems)
    return _reported(folder, read_outcome(log, found), reason, [])


def _reported(folder: Path, outcome: StudyOutcome, reason: str | None, problems: list[str]) -> Study:
    summary = summarise(outcome)
    if problems:
        sentence = "There is no decision: the evidence fails."
        summary = msgspec.structs.replace(summary, decision=None, sentence=sentence, registered=None)
    write_report(folder, outcome, summary)
    return Study(folder, result_of(outcome, summary, reason, problems), outcome, summary)
