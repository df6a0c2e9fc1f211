"""The command that tests the lab itself."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from nursery_lab.cli.output import AsJson, complain, say, say_json


def calibrate(
    seed: Annotated[int, typer.Option(help="The seed of every pair's run.")] = 1,
    out: Annotated[Path | None, typer.Option(help="A new folder in which to keep the runs.")] = None,
    as_json: AsJson = False,
) -> None:
    """Play pairs whose truth is known, and check that each gets its known result."""
    from nursery_lab.lab import calibration
    from nursery_lab.lab.running import choose_folder

    pairs = []
    with tempfile.TemporaryDirectory() as scratch:
        for pair in calibration.calibrate(choose_folder(out or Path(scratch), ""), seed):
            pairs.append(pair)
            line = f"{'ok' if pair.ok else 'WRONG':<6}{pair.name:<33}{pair.observed}"
            (complain if as_json else say)(line if pair.ok else f"{line} (expected {pair.expected})")
    ok = all(pair.ok for pair in pairs)
    if as_json:
        say_json({"ok": ok, "pairs": pairs})
    raise typer.Exit(0 if ok else 1)
