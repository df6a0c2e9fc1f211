"""A stored run, as the public API gives it."""

from dataclasses import dataclass
from pathlib import Path

from nursery_lab.analysis.result import Result
from nursery_lab.lab.examining import examine


@dataclass(frozen=True)
class Run:
    """A run's folder, and the result that its evidence gives."""

    folder: Path
    result: Result


def open_run(folder: str | Path) -> Run:
    """Work out the result of a stored run, from its evidence alone."""
    with examine(Path(folder)) as (_, analysis):
        return Run(Path(folder), analysis.result)
