"""Shows a run's progress on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from nursery_lab.cli.output import complain
from nursery_lab.engine.phases import Progress, Watcher

_SMOOTHING = 0.1
_LINES = 10


@contextmanager
def progress_bar() -> Iterator[Watcher]:
    """A bar on a terminal; elsewhere, a line for each tenth of training."""
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description:<8}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.fields[success]}"),
        bars.TimeElapsedColumn(),
    )
    recent: float | None = None
    with bars.Progress(
        *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("starting", total=None, success="")

        def watch(now: Progress) -> None:
            nonlocal recent
            if now.success is not None:
                recent = now.success if recent is None else recent + _SMOOTHING * (now.success - recent)
            success = "" if recent is None else f"success {recent:.2f}"
            if console.is_terminal:
                bar.update(task, description=now.stage, completed=now.done, total=now.total, success=success)
            elif now.stage == "training" and now.done % max(now.total // _LINES, 1) == 0:
                complain(f"round {now.done} of {now.total}  {success}")

        yield watch
