"""Plays an experiment into a new folder."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from hashlib import sha256
from itertools import count
from pathlib import Path

from nursery_lab.channel.gateway import Gateway
from nursery_lab.core import frames
from nursery_lab.core.causes import describe
from nursery_lab.core.errors import Aborted, BadInput, Interrupted, Invalid
from nursery_lab.engine import phases
from nursery_lab.engine.loop import Room
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.writer import FolderInUse, Writer
from nursery_lab.lab.experiment import Experiment
from nursery_lab.lab.home import operator_signer
from nursery_lab.lab.manifest import compose
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, SeatFacts, ledger_of
from nursery_lab.records.recorder import Recorder
from nursery_lab.seats.inline import InlineSeat
from nursery_lab.seats.process import ProcessSeat

SeatMaker = Callable[[str, float], frames.Seat]

LEVELS: dict[str, SeatMaker] = {"inline": InlineSeat, "process": ProcessSeat}
"""Weakest first."""


def choose_folder(out: Path | None, name: str) -> Path:
    """`out`, if it is free; or a new name under `runs`."""
    if out is None:
        stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
        names = (Path("runs", stem if n == 1 else f"{stem}-{n}") for n in count(1))
        return next(path for path in names if not path.exists())
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise _taken(out)
    return out


def play(experiment: Experiment, folder: Path, watch: phases.Watcher, make_seat: SeatMaker | None = None) -> None:
    """Play to the seal. Raises `BadInput` before the folder is made, or `Interrupted` with it unsealed."""
    isolation = _isolation(experiment.top.isolation)
    signer = operator_signer()
    with _seats(experiment, make_seat or LEVELS[isolation]) as seats:
        watch(phases.Progress("starting", 0, 1))
        try:
            loaded = phases.ask_all(seats, experiment.loads, frames.Loaded)
        except (Aborted, Interrupted) as error:
            raise BadInput(f"A learner could not be loaded: {error}.") from None
        resolved = experiment.with_learners(loaded)
        first, failure = _start(experiment, seats)
        facts = {
            name: SeatFacts(loaded[name].provenance, sha256(state).hexdigest() if state else None)
            for name, state in first.items()
        }
        manifest, blobs = compose(experiment, resolved, facts, isolation, signer.key.name)
        origin = f"nursery-lab/run/{os.urandom(16).hex()}"
        logs = (RUN_LOG, CHANNEL_LOG, WORLD_LOG, *map(ledger_of, seats))
        with (
            _storing(),
            closing(_open_writer(folder, lambda: Writer(folder, signer, origin, logs))) as writer,
        ):
            recorder = Recorder(writer)
            recorder.manifest(manifest, str(signer.key), origin, blobs)
            gateway = Gateway(seats, experiment.carriers, recorder, experiment.schedule.options.retries)
            room = Room(experiment.top.seed, experiment.world, seats, gateway, recorder)
            phases.begin(room, first)
            if failure:
                recorder.seal("aborted", failure)
            else:
                _play_to_seal(room, experiment, watch)


def _play_to_seal(room: Room, experiment: Experiment, watch: phases.Watcher) -> None:
    try:
        trained = phases.train(room, experiment.schedule, watch)
        phases.probe(room, experiment.schedule, trained, watch)
    except Aborted as error:
        room.recorder.seal("aborted", str(error))
    except Invalid as error:
        room.recorder.seal("invalid", str(error))
    else:
        room.recorder.seal("finished", None)


def _isolation(wanted: str) -> str:
    if wanted == "auto":
        return list(LEVELS)[-1]
    if wanted not in LEVELS:
        raise BadInput(f'isolation is "{wanted}", which is not available. Choose from: auto, {", ".join(LEVELS)}.')
    return wanted


@contextmanager
def _seats(experiment: Experiment, make_seat: SeatMaker) -> Iterator[dict[str, frames.Seat]]:
    seconds = experiment.schedule.options.turn_seconds
    with ExitStack() as stack:
        yield {name: stack.enter_context(closing(make_seat(name, seconds))) for name in experiment.loads}


def _start(experiment: Experiment, seats: Mapping[str, frames.Seat]) -> tuple[phases.Snapshots, str | None]:
    """The learners' first snapshots; or why they did not start."""
    try:
        phases.ask_all(seats, {name: frames.Start(experiment.setup(name)) for name in seats}, frames.Done)
        return phases.take_snapshots(seats), None
    except Aborted as error:
        return dict.fromkeys(seats), str(error)


def _open_writer(folder: Path, make: Callable[[], Writer]) -> Writer:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return make()
    except FolderInUse:
        raise _taken(folder) from None
    except OSError as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}. Choose another with --out.") from None


@contextmanager
def _storing() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise Interrupted(f"the evidence could not be written: {describe(error)}") from None


def _taken(folder: Path) -> BadInput:
    return BadInput(f"{folder} already exists, and a run is never overwritten. Choose another folder with --out.")
