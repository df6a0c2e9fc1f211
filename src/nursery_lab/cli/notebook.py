"""The commands that look over all of an operator's studies."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from nursery_lab.cli.output import AsJson, complain, say, say_json
from nursery_lab.cli.study import refuse


def notebook(
    subjects: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID|FOLDER]...", help="An id such as E11 shows its runs. Folders replace the registry."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the nineteen experiments, each with the state that verified evidence gives it."""
    from nursery_lab.cli.notebook_text import overview, records
    from nursery_lab.runs.stored import Unsound
    from nursery_lab.studies.experiments import QUESTIONS
    from nursery_lab.studies.notebook import open_notebook

    ids = list(dict.fromkeys(word.upper() for word in subjects or [] if word.upper() in QUESTIONS))
    try:
        found = open_notebook([Path(word) for word in subjects or [] if word.upper() not in QUESTIONS], ids)
    except Unsound as error:
        refuse(error, as_json)
    say_json(found) if as_json else say("\n".join(records(found) if ids else overview(found)))


def manifest(
    out: Annotated[Path | None, typer.Option(help="A new folder for the manifest. Default: under runs/.")] = None,
    as_json: AsJson = False,
) -> None:
    """Gather every study of this home under one signed manifest, to be verified and anchored as a whole."""
    from nursery_lab.studies.manifest import write_manifest

    made = write_manifest(out, complain)
    if as_json:
        say_json(made)
    else:
        for study in made.studies:
            state = "sealed" if study.sealed else "not sealed"
            say(f"{study.folder}: {state}" if study.folder else f"NOT HELD {study.origin}: {study.reason}")
        say(f"\nKey: {made.key}\nTo check it: nursery verify {shlex.quote(made.folder)}")
    raise typer.Exit(0 if made.ok else 1)
