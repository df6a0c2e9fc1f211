"""Pays for a built-in learner's compilation once, in a process that never plays."""

from contextlib import closing
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec

from nursery_lab import learners
from nursery_lab.core import frames
from nursery_lab.core.arrays import digest
from nursery_lab.core.errors import Aborted, BadInput
from nursery_lab.learners.policy.heads import BRIEF_ROUNDS, is_brief
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.home import home
from nursery_lab.runs.learners import built_in_learner
from nursery_lab.runs.manifest import software
from nursery_lab.seats.compiled import filled, jax_settings
from nursery_lab.seats.process import ProcessSeat


def compile_cache(experiment: Experiment, seat: str) -> Path | None:
    """It is made from shapes and options alone, so it holds nothing of any run's seed."""
    load = experiment.loads[seat]
    if not getattr(built_in_learner(load), "compiles", False):
        return None
    setup = experiment.setup(seat)
    # Of the rounds, it matters only whether there are none, few or many.
    setup = msgspec.structs.replace(setup, seed=0, rounds=min(setup.rounds, 1 if is_brief(setup) else BRIEF_ROUNDS + 1))

    def fill(folder: Path) -> None:
        seconds = experiment.schedule.options.turn_seconds
        with closing(ProcessSeat(seat, seconds, jax_settings(str(folder), fills=True), plays=False)) as filler:
            frames.ask_all({seat: filler}, {seat: load}, frames.Loaded)
            frames.ask_all({seat: filler}, {seat: frames.Start(setup)}, frames.Done)

    try:
        name = digest(
            [load.kind, load.game, load.tuning | load.shared | load.own, setup, software() | {"commit": _sources()}]
        )
        return filled(home() / "compiled" / name[:32], fill)
    except (OSError, Aborted, BadInput, OverflowError):  # the real seat will do without, or say what is wrong
        return None


@cache
def _sources() -> str:
    files = sorted(Path(learners.__file__).parent.rglob("*.py"))
    return sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
