"""The command that serves the live page."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from nursery_lab.cli.control import WAIT_SECONDS, Wait, Who, Why
from nursery_lab.cli.output import AsJson, complain, say, say_json

_NICENESS = 10


def watch(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of runs, a run, or a study.")] = Path("runs"),
    port: Annotated[int, typer.Option(min=0, max=65_535, metavar="N", help="Default: any that is free.")] = 0,
    trust_code: Annotated[
        bool, typer.Option("--trust-code", help="Let the page run learners, worlds and carriers that are not built in.")
    ] = False,
    why: Why = None,
    who: Who = None,
    wait: Wait = WAIT_SECONDS,
    as_json: AsJson = False,
) -> None:
    """Watch runs, live or sealed, on a local page."""
    os.nice(_NICENESS)  # where cores are short a run comes first, and the imports are the most work of all
    from nursery_lab.runs.control.request import request
    from nursery_lab.watch.server import console
    from nursery_lab.watch.watched import Onlooker

    request("reading", who, why)  # so that a name or a reason that cannot be recorded is refused now
    with suppress(KeyboardInterrupt), console(folder, Onlooker(who, why, trust_code, wait), port) as page:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if as_json:
            say_json({"address": page.address})
        else:
            say(page.address)
        sys.stdout.flush()
        if not folder.exists():
            complain(f"There is no folder {folder} yet. The page waits for the first run there.")
        complain(f"Open that address to watch {folder}. Whoever has it can read, pause and stop runs. Ctrl-C quits.")
        page.serve()
