"""The commands that play a run."""

import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nursery_lab.cli.output import AsJson, complain, say, say_json
from nursery_lab.core.errors import Interrupted

if TYPE_CHECKING:
    from nursery_lab.lab.stored import Run


def run(
    experiment: Annotated[str, typer.Argument(help="A TOML file, or a preset's name.")] = "shapes",
    out: Annotated[Path | None, typer.Option(help="A new folder for the run. Default: under runs/.")] = None,
    seed: Annotated[int | None, typer.Option(help="Overrides the experiment's seed.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Overrides one setting; repeatable."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play an experiment, seal its evidence, and say what came of it."""
    from nursery_lab.cli.progress import progress_bar
    from nursery_lab.lab.api import carry_out, prepare
    from nursery_lab.lab.settings import parse_override

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    with redirect_stdout(sys.stderr):  # a user's own code may print
        built, folder = prepare(experiment, out, seed, dict(map(parse_override, settings or [])))
        for note in built.world.catalogue.objects.notes if built.world.catalogue else ():
            complain(note)
        with progress_bar() as watch:
            done = carry_out(built, folder, watch)
    _conclude(done, as_json)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the folder.")] = None,
    as_json: AsJson = False,
) -> None:
    """Recompute the findings and the report from the evidence alone."""
    from nursery_lab.lab import reporting

    _conclude(reporting.report(folder, out), as_json, out)


def _conclude(done: "Run", as_json: bool, page: Path | None = None) -> None:
    import msgspec

    from nursery_lab.cli.summary import summarise

    if as_json:
        say_json(msgspec.structs.asdict(done.result) | {"folder": str(done.folder)})
    else:
        say(summarise(done, page))
    raise typer.Exit(0 if done.result.disposition == "valid" else 1)


def _interrupt(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_DFL)  # a second one ends the command at once
    raise Interrupted(f"it was stopped by {signal.Signals(number).name}")
