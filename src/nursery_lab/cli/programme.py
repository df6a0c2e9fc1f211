"""The command that plays the whole programme."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from nursery_lab.cli.output import AsJson, complain, say, say_json
from nursery_lab.cli.study import Scheduler, Settings, Workers, interruptible

if TYPE_CHECKING:
    from nursery_lab.studies.programme.findings import Programme


def programme(
    studies: Annotated[
        list[str] | None, typer.Argument(metavar="[STUDY]...", help="Files or shipped studies. Default: all nineteen.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the programme. Default: under runs/.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Use each study's full size.")] = False,
    settings: Settings = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Test the instrument, play every experiment, replicate them, and sign one manifest over all."""
    from nursery_lab.runs.control.request import request
    from nursery_lab.runs.settings import parse_override
    from nursery_lab.studies.lifecycle import Means
    from nursery_lab.studies.programme.playing import begin

    given, means = dict(map(parse_override, settings or [])), Means(workers, scheduler, complain, complain)
    see_to_its_end(lambda: begin(studies or (), out, full, given, request("resume", None, None), means), as_json)


def see_to_its_end(work: Callable[[], "Programme"], as_json: bool) -> NoReturn:
    from nursery_lab.studies.programme.report import lines

    done = interruptible(work, as_json)
    if as_json:
        say_json(done)
    else:
        say("\n".join(lines(done)))
        if done.reason:
            say(f"Not finished: {done.reason}.\nTo go on: nursery resume {shlex.quote(done.folder)}")
        say(f"Report: {Path(done.folder, 'report.html')}" + (f"\nKey: {done.key}" if done.key else ""))
    raise typer.Exit(0 if done.ok else 1)
