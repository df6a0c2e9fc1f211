"""What a worker is asked, and what it can answer."""

from collections.abc import Callable, Generator, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from nursery_lab.core.options import File
from nursery_lab.records.study_entries import UNFINISHED, Check, Condition, Slot
from nursery_lab.runs.build import build_stored
from nursery_lab.runs.experiment import Experiment
from nursery_lab.studies.outcomes import CheckRow, RunOutcome

TRIES = 3
"""How often a run may take its worker down with it before it counts as failed."""


class Job(msgspec.Struct, frozen=True):
    """All that one run needs, so that a worker needs no shared disk. `files` are by dotted key."""

    slot: Slot
    condition: Condition
    files: dict[str, bytes]
    check: Check | None = None

    def folder(self, study: Path) -> Path:
        return study / self.slot.path(UNFINISHED)

    def experiment(self) -> Experiment:
        return rebuild(self.settings(), self.files)

    def settings(self) -> dict[str, Any]:
        return self.condition.experiment | {"seed": self.slot.seed}


class Finished(msgspec.Struct, frozen=True, tag=True):
    """The job's folder holds a sealed run, which has been verified."""

    outcome: RunOutcome


class Checked(msgspec.Struct, frozen=True, tag=True):
    rows: list[CheckRow]


class Unfinished(msgspec.Struct, frozen=True, tag=True):
    """It paused, or the machine stood in its way. `nursery resume` tries it again.

    slip: the error in its game's analysis or template, if that was the cause.
    """

    reason: str
    slip: str | None = None


class Failed(msgspec.Struct, frozen=True, tag=True):
    """It crashed, and that is its result."""

    reason: str


Answer = Finished | Checked | Unfinished | Failed

Executor = Callable[[Iterator[Job], Path], Generator[tuple[Job, Answer], None, None]]
"""Answers each job once, leaving its run under the study's folder. Closing the generator stops the work."""


def rebuild(resolved: Mapping[str, Any], files: Mapping[str, bytes]) -> Experiment:
    return build_stored(resolved, lambda key, name: File(Path(name).name, files[key]))


def as_planned(planned: Mapping[str, Any], resolved: Mapping[str, Any]) -> dict[str, Any]:
    """Less the settings that the plan does not state: those of a later version, which stand at their defaults."""
    return {
        key: as_planned(planned[key], value) if isinstance(value, dict) and isinstance(planned[key], dict) else value
        for key, value in resolved.items()
        if key in planned
    }
