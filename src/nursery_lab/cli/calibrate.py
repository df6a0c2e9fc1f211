"""The command that tests the lab itself."""

from pathlib import Path
from typing import Annotated

import typer

from nursery_lab.cli.cases import try_each
from nursery_lab.cli.output import AsJson


def calibrate(
    seed: Annotated[int, typer.Option(help="The seed of every pair's run.")] = 1,
    out: Annotated[Path | None, typer.Option(help="A new folder in which to keep the runs.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play pairs whose truth is known, and check that each gets its known result."""
    from nursery_lab.lab import calibration

    try_each(lambda folder: calibration.calibrate(folder, seed), out, "pairs", as_json)
