"""The commands that check stored evidence."""

from pathlib import Path
from typing import Annotated

import typer

from nursery_lab.cli.output import AsJson, say, say_json

_TRUST = {
    "none": "That shows only that it is self-consistent: its holder could have rebuilt it. Give --key for more.",
    "key": "It was signed with the key that you gave, so nobody else rebuilt it.",
}


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")],
    key: Annotated[str | None, typer.Option(metavar="VKEY", help="The operator's verifier key.")] = None,
    allow_unsealed: Annotated[bool, typer.Option("--allow-unsealed", help="Accept an unfinished run.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check a run's evidence. Runs no code from the folder."""
    from nursery_lab.lab import verifying

    found = verifying.verify(folder, key=key, allow_unsealed=allow_unsealed)
    if as_json:
        say_json(found)
    else:
        for problem in found.problems:
            where = " entry ".join(str(part) for part in (problem.log, problem.seq) if part is not None)
            say(f"FAILED at {where or folder}: {problem.problem}.")
        for warning in found.warnings:
            say(f"Warning: {warning}.")
        if found.ok:
            say(f"OK: {found.entries:,} entries, {'sealed' if found.sealed else 'not sealed'}.")
            say(_TRUST[found.trust])
    raise typer.Exit(0 if found.ok else 1)
