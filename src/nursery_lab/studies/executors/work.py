"""Does one job, in a worker's process. It is safe to do twice."""

import errno
import os
import shutil
from functools import partial
from pathlib import Path

from nursery_lab.core.causes import describe, scrub
from nursery_lab.core.errors import BadInput, GameFault, Interrupted
from nursery_lab.engine.phases import Watcher
from nursery_lab.evidence.lock import FolderInUse, locked
from nursery_lab.records.study_runs import identify
from nursery_lab.records.verification import require_checked, verify_run
from nursery_lab.report.page import render
from nursery_lab.runs.analyse import examine, naming_slips
from nursery_lab.runs.control.request import request
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.home import operator_signer
from nursery_lab.runs.play import play
from nursery_lab.runs.rebuild import object_images
from nursery_lab.runs.report import REPORT
from nursery_lab.runs.resume import play_on
from nursery_lab.runs.seats import choose_isolation, seat_maker
from nursery_lab.studies.executors.checks import check_rows
from nursery_lab.studies.executors.jobs import Answer, Checked, Failed, Finished, Job, Unfinished, as_planned
from nursery_lab.studies.executors.kept_seats import KeptSeats
from nursery_lab.studies.measures import outcome_of

_SHORTAGES = {errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN}


def do_job(job: Job, study: Path, watch: Watcher, kept: KeptSeats | None = None) -> Answer:
    try:
        if job.check:
            return Checked(check_rows(job))
        experiment = job.experiment()
    except Interrupted as stop:
        return Unfinished(scrub(str(stop)))
    except Exception as error:  # a user's world may raise anything, and for one seed alone
        return Failed(describe(error))
    try:
        _play(job, experiment, study, watch, kept)
        return _conclude(job, job.folder(study))
    except GameFault as fault:
        slip = scrub(fault.slip)
        return Unfinished(f"{slip} The run is sealed: once that is mended, `nursery resume` gives its result", slip)
    except (Interrupted, BadInput) as stop:  # the plan was checked, so bad input here is the machine's
        return Unfinished(scrub(str(stop).replace(f"{study}{os.sep}", "")).rstrip("."))
    except FolderInUse:
        return Unfinished("another process is writing its folder")
    except Exception as error:
        return (Unfinished if _is_the_machines(error) else Failed)(describe(error))


def _is_the_machines(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _SHORTAGES


def _play(job: Job, experiment: Experiment, study: Path, watch: Watcher, kept: KeptSeats | None) -> None:
    folder = job.folder(study)
    if folder.exists() and _take_up(job, folder):
        play_on(folder, watch, request("resume", None, "its study went on"))
    else:
        # The study's other runs have the same scenes, so a sandbox hides them all.
        make_seat = (kept.maker if kept else seat_maker)(choose_isolation(experiment.isolation), experiment, study)
        play(experiment, folder, watch, make_seat, partial(as_planned, job.settings()))


def _take_up(job: Job, folder: Path) -> bool:
    """Whether this worker can go on with what an earlier one left. If not, it is moved out of the way."""
    with locked(folder):
        if run := identify(folder):
            ours = run.key == str(operator_signer().key) and not run.departure(job.condition, job.slot.seed)
            if ours and require_checked(folder, verify_run(folder, allow_unsealed=True)).ok:
                return True
    (set_aside if run else shutil.rmtree)(folder)  # NFS cannot remove a folder while its lock file is open
    return False


def set_aside(folder: Path) -> None:
    folder.rename(folder.with_name(f"{folder.name}.set-aside-{os.urandom(4).hex()}"))


def _conclude(job: Job, folder: Path) -> Answer:
    with examine(folder) as (record, analysis), naming_slips(folder, record):
        if not (analysis.verification.ok and analysis.verification.sealed):
            return Failed(str(analysis.result.reason))
        page = render(record, analysis, object_images(record))
    (folder / REPORT).unlink(missing_ok=True)
    (folder / REPORT).write_text(page, encoding="utf-8", errors="replace")
    return Finished(outcome_of(job.slot, analysis))
