"""The public functions that play a run, to its seal or for a given number of turns (training rounds)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from nursery_lab.core.errors import BadInput, Interrupted
from nursery_lab.engine.phases import Progress, Watcher
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.records.entries import WORLD_LOG
from nursery_lab.records.record import open_record
from nursery_lab.runs.analyse import examine
from nursery_lab.runs.build import build_experiment
from nursery_lab.runs.callbacks import Callback, Reporter
from nursery_lab.runs.classes import GivenClasses
from nursery_lab.runs.control.desk import Paused
from nursery_lab.runs.control.request import request
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.play import choose_folder, play
from nursery_lab.runs.resume import play_on
from nursery_lab.runs.settings import read_settings
from nursery_lab.runs.stored import Run


@dataclass(frozen=True)
class TurnLimit:
    """`played` turns were whole before it. A resume makes some of those again, and they do not count."""

    turns: int | None
    played: int = 0

    def __post_init__(self) -> None:
        if self.turns is not None and (type(self.turns) is not int or self.turns < 1):
            raise BadInput(f"turns is {self.turns!r:.40}, but it should be a whole number, 1 or more.")

    @classmethod
    def after(cls, folder: Path, turns: int | None) -> "TurnLimit":
        return cls(turns, _whole_turns(folder) if turns and folder.is_dir() else 0)

    @property
    def reason(self) -> str:
        return f"it was paused after turn {self.played + (self.turns or 0):,}, as asked"

    def watching(self, watch: Watcher) -> Watcher:
        def counting(now: Progress) -> str | None:
            over = self.turns is not None and now.stage == "training" and now.done >= self.played + self.turns
            return watch(now) or (self.reason if over else None)

        return counting


def _whole_turns(folder: Path) -> int:
    """A turn that a kill or an outage cut short is still to be played."""
    with open_record(folder) as record:
        if not (size := record.size(WORLD_LOG)):
            return 0
        last = record.body(WORLD_LOG, size - 1)
        begun = (last.round or 0) + 1
        told = last.kind == "delivery" and last.lane is None and last.step == len(record.manifest.script) - 1
        return begun if told or record.first(RUN_LOG, kind="snapshot", round=begun) else begun - 1


def run(
    experiment: str | Path = "shapes",
    *,
    out: str | Path | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    turns: int | None = None,
    callback: Callback | None = None,
) -> Run:
    """Play an experiment, given as a TOML file or a preset's name.

    `settings` overrides it by dotted key, as in `{"schedule.rounds": 500}`. A kind may be a class. With `turns`, it
    pauses after that many rounds. `callback` gets a `RoundSummary` after each; if it raises, the run is paused, and
    then the error is raised here. Raises `BadInput` before any work.
    """
    reporter = Reporter(callback)
    done = play_run(*prepare(experiment, out, seed, settings or {}), watch=reporter, turns=turns)
    reporter.raise_any(done.folder)
    return done


def resume(
    folder: str | Path,
    *,
    who: str | None = None,
    why: str | None = None,
    turns: int | None = None,
    callback: Callback | None = None,
) -> Run:
    """Go on with a run that was paused or killed, and record who did so and why. A sealed one is left as it is.

    With `turns`, it pauses again after that many more rounds.
    """
    folder = Path(folder)
    reporter = Reporter(callback, _whole_turns(folder) if callback and folder.is_dir() else 0)
    done = resume_run(folder, reporter, who=who, why=why, turns=turns)
    reporter.raise_any(folder)
    return done


def prepare(
    experiment: str | Path, out: str | Path | None, seed: int | None, overrides: Mapping[str, Any]
) -> tuple[Experiment, Path]:
    classes = GivenClasses(overrides)
    settings = read_settings(experiment, classes.settings | ({} if seed is None else {"seed": seed}))
    built = classes.recorded(build_experiment(classes.isolated(settings.values), settings.open))
    return built, choose_folder(None if out is None else Path(out), f"{settings.name}-seed{built.options.seed}")


def play_run(experiment: Experiment, folder: Path, watch: Watcher, *, turns: int | None = None) -> Run:
    limit = TurnLimit(turns)
    return _concluded(folder, lambda: play(experiment, folder, limit.watching(watch)), limit)


def resume_run(
    folder: Path, watch: Watcher, *, who: str | None = None, why: str | None = None, turns: int | None = None
) -> Run:
    asked, limit = request("resume", who, why), TurnLimit.after(folder, turns)
    return _concluded(folder, lambda: play_on(folder, limit.watching(watch), asked), limit)


def _concluded(folder: Path, work: Callable[[], None], limit: TurnLimit) -> Run:
    try:
        work()
    except Interrupted as stop:
        try:
            with examine(folder) as (_, analysis):
                result = analysis.result
        except BadInput:  # it never began, or the disk is too full even to read it
            raise stop from None
        if result.disposition == "unfinished":
            paused = isinstance(stop, Paused) or str(stop) == limit.reason
            return Run(folder, msgspec.structs.replace(result, reason=str(stop)), paused=paused)
    from nursery_lab.runs.report import report  # so that play does not wait for it

    return report(folder)
