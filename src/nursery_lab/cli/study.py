"""The commands for studies."""

import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn, TypeVar

import typer

from nursery_lab.cli.control import Who, Why
from nursery_lab.cli.output import AsJson, complain, say, say_json
from nursery_lab.core.errors import BadInput, Interrupted

if TYPE_CHECKING:
    from nursery_lab.studies.estimate import Estimate
    from nursery_lab.studies.result import Study

Workers = Annotated[int | None, typer.Option(metavar="N", help="A study's runs at once. Default: one for each core.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Play a study's runs on this Dask cluster.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Overrides one setting of the experiment; repeatable."),
]
T = TypeVar("T")


def study(
    name: Annotated[str, typer.Argument(metavar="STUDY", help="A TOML file, or a shipped study such as E11.")],
    out: Annotated[Path | None, typer.Option(help="A new folder for the study. Default: under runs/.")] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Overrides the number of seeds.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Use the study's full size.")] = False,
    pilot: Annotated[
        bool, typer.Option("--pilot", help="Play it on a pilot's seeds, to see how many it needs.")
    ] = False,
    settings: Settings = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check it, and estimate time and disk.")] = False,
    amend: Annotated[Path | None, typer.Option(metavar="DIR", help="Make this the plan of an unsealed study.")] = None,
    why: Why = None,
    who: Who = None,
    as_json: AsJson = False,
) -> None:
    """Register a plan, play every condition on many seeds, and say what came of it."""
    from nursery_lab.runs.control.request import request
    from nursery_lab.runs.settings import parse_override
    from nursery_lab.studies import lifecycle
    from nursery_lab.studies.study_file import read_study

    if amend and (out or dry_run):
        raise BadInput("--amend works on the folder that it names. Leave out --out and --dry-run.")
    if not amend and (why or who):
        raise BadInput("--why and --who go with --amend.")
    draft = read_study(name, seeds=seeds, full=full, settings=dict(map(parse_override, settings or [])))
    draft = draft.as_pilot() if pilot else draft
    means = lifecycle.Means(workers, scheduler, complain, complain)
    if dry_run:
        from nursery_lab.studies.estimate import estimate

        with redirect_stdout(sys.stderr):
            found = estimate(draft, out, means)
        say_json(found) if as_json else say("\n".join(_estimate_lines(found)))
    elif amend:
        see_through(lambda: lifecycle.amend(amend, draft, request("resume", who, why), means), as_json)
    else:
        see_through(lambda: lifecycle.begin(draft, out, means), as_json)


def interruptible(work: Callable[[], T], as_json: bool) -> T:
    """Do some work on studies, which a signal leaves fit to resume."""
    from nursery_lab.runs.stored import Unsound

    def signalled(number: int, _: object) -> None:
        raise Interrupted(f"it was stopped by {signal.Signals(number).name}")

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number == signal.SIGTERM or signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, signalled)
    try:
        with redirect_stdout(sys.stderr):  # a user's own code may print
            return work()
    except Unsound as error:
        refuse(error, as_json)


def see_through(work: Callable[[], "Study"], as_json: bool) -> NoReturn:
    import msgspec

    done = interruptible(work, as_json)
    result, folder = done.result, str(done.folder).encode(errors="replace").decode()
    if as_json:
        whole = msgspec.to_builtins(result) | {"folder": folder}
        for run in whole["runs"]:
            del run["curve"]
        say_json(whole)
    else:
        say(f"{done}\n")
        if result.reason:
            say(f"Not sealed: {result.reason}.\nTo go on: nursery resume {shlex.quote(folder)}")
        say(f"Report: {Path(folder, 'report.html')}\nKey: {result.key}")
    raise typer.Exit(0 if result.ok else 1)


def refuse(unsound: BadInput, as_json: bool) -> NoReturn:
    """Evidence that fails is a failed check, and not bad input."""
    say_json({"ok": False, "problems": [str(unsound)]}) if as_json else complain(str(unsound))
    raise typer.Exit(1) from None


def _estimate_lines(found: "Estimate") -> Iterator[str]:
    yield f"{found.runs:,} runs: {len(found.conditions):,} conditions, {found.seeds:,} seeds each. Nothing was kept."
    for name, cost in found.conditions.items():
        figures = f"{_cost(cost.seconds, cost.bytes)} a run, " if cost.seconds and cost.bytes else ""
        yield f"  {name}: {figures}{cost.note}"
    yield from (f"  {name}: not run, as {why}" for name, why in found.not_run.items())
    if found.seconds and found.bytes:
        yield f"Estimate: {_cost(found.seconds, found.bytes)}, at one run at a time. More workers shorten the time."
    yield from (f"Warning: {warning}" for warning in found.warnings)


def _cost(seconds: float, size: int) -> str:
    unit, length = ("h", 3600) if seconds >= 7200 else ("min", 60) if seconds >= 120 else ("s", 1)
    disk = f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
    return f"about {seconds / length:,.1f} {unit} and {disk}"
