"""Puts an experiment's learners in their seats."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

from nursery_lab.channel.gateway import Gateway
from nursery_lab.core import frames
from nursery_lab.core.errors import Aborted, BadInput
from nursery_lab.engine import phases
from nursery_lab.engine.loop import Room
from nursery_lab.lab.experiment import Experiment
from nursery_lab.records.recorder import Recorder
from nursery_lab.seats.inline import InlineSeat
from nursery_lab.seats.process import ProcessSeat

SeatMaker = Callable[[str, float], frames.Seat]
Seats = Mapping[str, frames.Seat]

LEVELS: dict[str, SeatMaker] = {"inline": InlineSeat, "process": ProcessSeat}
"""Weakest first."""


def choose_isolation(wanted: str) -> str:
    if wanted == "auto":
        return list(LEVELS)[-1]
    if wanted not in LEVELS:
        raise BadInput(f'isolation is "{wanted}", which is not available. Choose from: auto, {", ".join(LEVELS)}.')
    return wanted


@contextmanager
def seated(experiment: Experiment, make_seat: SeatMaker) -> Iterator[tuple[Seats, dict[str, frames.Loaded]]]:
    """The seats, each with its learner's code loaded and its options checked."""
    seconds = experiment.schedule.options.turn_seconds
    with ExitStack() as stack:
        seats = {name: stack.enter_context(closing(make_seat(name, seconds))) for name in experiment.loads}
        try:
            loaded = phases.ask_all(seats, experiment.loads, frames.Loaded)
        except Aborted as error:
            raise BadInput(f"A learner could not be loaded: {error}.") from None
        yield seats, loaded


def start_learners(experiment: Experiment, seats: Seats) -> phases.Snapshots:
    phases.ask_all(seats, {name: frames.Start(experiment.setup(name)) for name in seats}, frames.Done)
    return phases.take_snapshots(seats)


def furnish(experiment: Experiment, seats: Seats, recorder: Recorder) -> Room:
    gateway = Gateway(seats, experiment.carriers, recorder, experiment.schedule.options.retries)
    return Room(experiment.top.seed, experiment.world, seats, gateway, recorder)
