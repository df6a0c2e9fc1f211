"""Puts an experiment's learners in their seats."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from nursery_lab.channel.gateway import Gateway
from nursery_lab.channel.pace import ANSWER_SHARE, Pace
from nursery_lab.core import frames
from nursery_lab.core.errors import Aborted, BadInput
from nursery_lab.engine import phases
from nursery_lab.engine.loop import Room
from nursery_lab.lab.compiling import compile_cache
from nursery_lab.lab.consulting import Brokers
from nursery_lab.lab.experiment import Experiment
from nursery_lab.lab.home import home
from nursery_lab.records.recorder import Recorder
from nursery_lab.seats.compiled import jax_settings
from nursery_lab.seats.inline import InlineSeat
from nursery_lab.seats.process import ProcessSeat
from nursery_lab.seats.sandbox import SandboxSeat, why_unavailable

SeatMaker = Callable[[str, float], frames.Seat]
"""Takes the seat's name, and the seconds in which it must answer."""

Seats = Mapping[str, frames.Seat]

_log = logging.getLogger("nursery_lab")


def choose_isolation(wanted: str) -> str:
    """A level that is asked for by name is never quietly lowered."""
    if wanted in ("inline", "process"):
        return wanted
    if (obstacle := why_unavailable()) is None:
        return "sandbox"
    if wanted != "auto":
        raise BadInput(f'isolation is "{wanted}", but {obstacle}; or choose a weaker level.')
    _log.warning("The learners get a process each, but no sandbox: %s.", obstacle)
    return "process"


def seat_maker(isolation: str, experiment: Experiment, folder: Path) -> SeatMaker:
    if isolation == "sandbox":
        hidden = [folder, home(), *(file.path for key, file in experiment.files.items() if file.path and _is_data(key))]
        memory = experiment.top.memory_mb
        return lambda name, seconds: SandboxSeat(name, seconds, memory, hidden, compile_cache(experiment, name))
    if isolation == "process":
        return partial(_process_seat, experiment)
    if experiment.schedule.options.pace_seconds:
        raise BadInput('schedule.pace_seconds hides nothing in one process. Remove it, or set isolation = "auto".')
    return InlineSeat


def _process_seat(experiment: Experiment, name: str, seconds: float) -> ProcessSeat:
    compiled = compile_cache(experiment, name)
    no_keys = {key: "" for one in experiment.consultants.values() if (key := one.options.api_key_env)}
    return ProcessSeat(name, seconds, no_keys | (jax_settings(str(compiled)) if compiled else {}))


def _is_data(key: str) -> bool:
    return not key.startswith("learner.")


@contextmanager
def seated(
    experiment: Experiment, make_seat: SeatMaker, *, paced: bool = True
) -> Iterator[tuple[Seats, dict[str, frames.Loaded]]]:
    """The seats, each with its learner's code loaded and its options checked."""
    options = experiment.schedule.options
    seconds = min(options.turn_seconds, ANSWER_SHARE * options.pace_seconds if paced and options.pace_seconds else 1e9)
    with ExitStack() as stack:
        seats = {name: stack.enter_context(closing(make_seat(name, seconds))) for name in experiment.loads}
        try:
            loaded = frames.ask_all(seats, experiment.loads, frames.Loaded)
        except Aborted as error:
            raise BadInput(f"A learner could not be loaded: {error}.") from None
        yield seats, loaded


def start_learners(experiment: Experiment, seats: Seats) -> phases.Snapshots:
    frames.ask_all(seats, {name: frames.Start(experiment.setup(name)) for name in seats}, frames.Done)
    replies = frames.ask_all(seats, dict.fromkeys(seats, frames.Snapshot()), frames.State)
    return {name: reply.state for name, reply in replies.items()}


def furnish(experiment: Experiment, seats: Seats, recorder: Recorder, brokers: Brokers, *, paced: bool = True) -> Room:
    options = experiment.schedule.options
    pace = Pace(options.pace_seconds if paced else None)
    gateway = Gateway(seats, experiment.carriers, recorder, options.retries, pace, brokers(recorder))
    return Room(experiment.top.seed, experiment.world, seats, gateway, recorder)
