"""The commands that play a run."""

import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nursery_lab.cli.arguments import ExperimentName, Overrides, RunFolder, Seed, by_key
from nursery_lab.cli.control import WAIT_SECONDS, Wait, Who, Why
from nursery_lab.cli.output import AsJson, complain, say, say_json
from nursery_lab.cli.programme import see_to_its_end
from nursery_lab.cli.study import Scheduler, Workers, see_through
from nursery_lab.core.errors import BadInput

if TYPE_CHECKING:
    from nursery_lab.runs.stored import Run

AnyFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or a study's.")]
Turns = Annotated[int | None, typer.Option(min=1, metavar="N", help="Play N more rounds, then pause with status 0.")]


def run(
    experiment: ExperimentName = "shapes",
    out: Annotated[Path | None, typer.Option(help="A new folder for the run. Default: under runs/.")] = None,
    seed: Seed = None,
    settings: Overrides = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check the set-up, and estimate model calls.")
    ] = False,
    turns: Turns = None,
    as_json: AsJson = False,
) -> None:
    """Play an experiment, seal its evidence, and say what came of it."""
    from nursery_lab.cli.progress import attended
    from nursery_lab.runs.api import play_run, prepare
    from nursery_lab.runs.model_budget import estimate
    from nursery_lab.runs.play import rehearse

    with redirect_stdout(sys.stderr):  # a user's own world may print
        built, folder = prepare(experiment, out, seed, by_key(settings))
    for note in built.notes:
        complain(note)
    if dry_run:
        with redirect_stdout(sys.stderr):
            rehearse(built, folder)
        say_json(estimate(built)) if as_json else say(str(estimate(built)))
        return
    if built.model_seats and (needed := estimate(built)).calls:
        complain(str(needed))
    with attended(bar=not built.schedule.seats_a_person) as watch:
        done = play_run(built, folder, watch, turns=turns)
    _conclude(done, as_json)


def resume(
    folder: AnyFolder,
    why: Why = None,
    who: Who = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    turns: Turns = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a run, a study or a programme that was paused or killed."""
    from nursery_lab.cli.progress import attended
    from nursery_lab.records.study_verification import is_study
    from nursery_lab.runs.api import resume_run
    from nursery_lab.runs.control.request import request
    from nursery_lab.studies.api import refuse_means

    if (many := _holds_studies(folder)) or is_study(folder):
        from nursery_lab.studies.lifecycle import Means, go_on
        from nursery_lab.studies.programme import playing

        if turns:
            raise BadInput(f"{folder} is a study, and --turns counts the rounds of one run. Leave it out.")
        asked, means = request("resume", who, why), Means(workers, scheduler, complain)
        if many:
            see_to_its_end(lambda: playing.go_on(folder, asked, means), as_json)
        see_through(lambda: go_on(folder, asked, means), as_json)
    refuse_means(folder, workers, scheduler)
    with attended(bar=not _seats_a_person(folder)) as watch:
        done = resume_run(folder, watch, who=who, why=why, turns=turns)
    _conclude(done, as_json)


def _holds_studies(folder: Path) -> bool:
    from nursery_lab.records.manifest_verification import is_manifest
    from nursery_lab.records.study_manifest import ORDERS

    return (folder / ORDERS).is_file() or is_manifest(folder)


def _seats_a_person(folder: Path) -> bool:
    from nursery_lab.records.record import open_record

    with suppress(BadInput), open_record(folder) as record:  # the resume will say what is wrong
        learners = record.manifest.experiment["learner"]
        return any(learners[seat].get("server") == "terminal" for seat in record.manifest.model_seats)
    return False


def replay_command(
    folder: RunFolder,
    from_round: Annotated[
        int, typer.Option("--from", min=0, metavar="ROUND", help="Start at the last snapshot up to this round.")
    ] = 0,
    solo: Annotated[bool, typer.Option("--solo", help="Replay each learner alone, in an empty sandbox.")] = False,
    page: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Write a report with the result.")
    ] = None,
    trust_code: Annotated[bool, typer.Option("--trust-code", help="Run code that is not built in.")] = False,
    as_json: AsJson = False,
) -> None:
    """Play a run again, and compare every entry with the record."""
    from nursery_lab.analysis.integrity import SOLO_SHOWS, replay_finding
    from nursery_lab.cli.progress import attended
    from nursery_lab.runs.control.asker import record_reading
    from nursery_lab.runs.replay import replay
    from nursery_lab.runs.report import check_page, report

    check_page(page)
    with attended() as watch:
        found = replay(folder, watch, from_round=from_round, solo=solo, trust_code=trust_code)
    if page:
        record_reading(folder, "nursery replay --report")
        difference = found.first_difference.sentence if found.first_difference else None
        by = f"In the reader's own check from round {found.from_round}, which is not part of the evidence"
        report(folder, page, replay_finding(by, found.ok, difference, solo, found.isolation))
    if as_json:
        say_json(found)
    elif found.first_difference:
        say(f"DIFFERENT ({found.first_difference.cause}). {found.first_difference.sentence}")
    else:
        say(f"OK: all {found.entries:,} entries of play from round {found.from_round} on were made again.")
        if solo:
            say(f"Each learner played alone, under {found.isolation} isolation. {SOLO_SHOWS}")
    raise typer.Exit(0 if found.ok else 1)


def report_command(
    folder: AnyFolder,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the folder.")] = None,
    why: Why = None,
    who: Who = None,
    wait: Wait = WAIT_SECONDS,
    as_json: AsJson = False,
) -> None:
    """Recompute the findings and the report from the evidence alone."""
    from nursery_lab.records.study_verification import is_study
    from nursery_lab.runs.control.asker import record_reading
    from nursery_lab.runs.report import report

    if out and (is_study(folder) or _holds_studies(folder)):
        raise BadInput("A study's report links to its runs, so it stays in its folder. Leave out --out.")
    if _holds_studies(folder):
        from nursery_lab.studies.programme import playing

        see_to_its_end(lambda: playing.report(folder, runs=True), as_json)
    if is_study(folder):
        from nursery_lab.studies import lifecycle

        see_through(lambda: lifecycle.report(folder), as_json)
    record_reading(folder, "nursery report", who, why, wait)
    _conclude(report(folder, out), as_json, out)


def _conclude(done: "Run", as_json: bool, page: Path | None = None) -> None:
    import msgspec

    from nursery_lab.cli.summary import summarise

    if as_json:
        say_json(msgspec.structs.asdict(done.result) | {"folder": str(done.folder)})
    else:
        say(summarise(done, page))
    raise typer.Exit(0 if done.result.disposition == "valid" or done.paused else 1)
