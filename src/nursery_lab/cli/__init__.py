"""The `nursery` command. Each command imports what it needs when it runs, so that help is quick."""

import gc
import sys

import typer

from nursery_lab.cli import (
    audit,
    control,
    corpus,
    export,
    notebook,
    play,
    programme,
    qualify,
    selfcheck,
    start,
    study,
    teach,
    watch,
)
from nursery_lab.core.errors import BadInput, Interrupted

app = typer.Typer(
    help="Two isolated learners, one narrow channel, and evidence that an outsider can check.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command("run")(play.run)
app.command("resume")(play.resume)
app.command("watch")(watch.watch)
app.command("pause")(control.pause)
app.command("stop")(control.stop)
app.command("note")(control.note)
app.command("replay")(play.replay_command)
app.command("report")(play.report_command)
app.command("ledger")(export.ledger_command)
app.command("transcript")(export.transcript_command)
app.command("export")(export.export_command)
app.command("verify")(audit.verify_command)
app.command("prove")(audit.prove)
app.command("anchor")(audit.anchor)
app.command("study")(study.study)
app.command("programme")(programme.programme)
app.command("notebook")(notebook.notebook)
app.command("manifest")(notebook.manifest)
app.command("qualify")(qualify.qualify_command)
app.command("measure")(corpus.measure)
app.command("decipher")(corpus.decipher)
app.command("teach")(teach.teach)
app.command("calibrate")(selfcheck.calibrate)
app.command("tamper-test")(selfcheck.tamper_test)
app.command("channel-test")(selfcheck.channel_test)
app.command("hygiene-test")(selfcheck.hygiene_test)
app.command("check")(selfcheck.check)
app.command("init")(start.init)
app.command("list")(start.list_kinds)


def main() -> None:
    from nursery_lab.cli.output import complain

    gc.set_threshold(20_000)  # imports make many objects, and little garbage
    try:
        app(prog_name="nursery")
    except BadInput as error:
        complain(str(error))
        sys.exit(2)
    except Interrupted as error:
        complain(f"Stopped: {error}.")
        sys.exit(1)
    finally:
        gc.freeze()  # or Python walks every object once more as it exits
