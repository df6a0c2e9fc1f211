"""The public functions that know of studies."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nursery_lab.core.errors import BadInput
from nursery_lab.records.study_verification import is_study
from nursery_lab.runs import api as runs
from nursery_lab.runs.callbacks import Callback
from nursery_lab.runs.control.request import request
from nursery_lab.runs.stored import Run

if TYPE_CHECKING:
    from nursery_lab.studies.result import Study


def study(
    study: str | Path,
    *,
    out: str | Path | None = None,
    seeds: int | None = None,
    full: bool = False,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Study":
    """Register a study, given as a TOML file or a shipped study's name, and play its runs.

    `settings` overrides the experiment of every condition by dotted key. `scheduler` is a Dask scheduler's address.
    Raises `BadInput` before any work.
    """
    from nursery_lab.studies.lifecycle import Means, begin
    from nursery_lab.studies.study_file import read_study

    draft = read_study(study, seeds=seeds, full=full, settings=settings)
    return begin(draft, None if out is None else Path(out), Means(workers, scheduler))


def resume(
    folder: str | Path,
    *,
    who: str | None = None,
    why: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    turns: int | None = None,
    callback: Callback | None = None,
) -> "Run | Study":
    """Go on with a run or a study that was paused or killed, and record who did so and why.

    A sealed one is left as it is. `workers` and `scheduler` are for a study. `turns` is for a run, which
    then pauses after that many more rounds; so is `callback`, which gets a `RoundSummary` of each new one.
    """
    if not is_study(Path(folder)):
        refuse_means(Path(folder), workers, scheduler)
        return runs.resume(folder, who=who, why=why, turns=turns, callback=callback)
    if turns is not None:
        raise BadInput(f"{folder} is a study, and turns counts the rounds of one run. Leave it out.")
    if callback is not None:
        raise BadInput(f"{folder} is a study, and a callback follows the rounds of one run. Leave it out.")
    from nursery_lab.studies.lifecycle import Means, go_on

    return go_on(Path(folder), request("resume", who, why), Means(workers, scheduler))


def refuse_means(folder: Path, workers: int | None, scheduler: str | None) -> None:
    if (workers, scheduler) != (None, None):
        raise BadInput(f"--workers and --scheduler are for a study, and {folder} is not one. Leave them out.")
