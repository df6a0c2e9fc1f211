"""The command that measures a language from any tool."""

from pathlib import Path
from typing import Annotated

import typer

from nursery_lab.cli.output import AsJson, say_json


def measure(file: Annotated[Path, typer.Argument(metavar="FILE")], as_json: AsJson = False) -> None:
    """Measure a file of meanings and messages, from any tool."""
    import json

    from nursery_lab.lab import measuring

    rows = [json.loads(line) for line in file.read_text().splitlines()]
    say_json(measuring.measure([row["meaning"] for row in rows], [row["message"] for row in rows]))
