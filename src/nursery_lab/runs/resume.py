"""Goes on with a run that was stopped or killed."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from nursery_lab.audit.verification import verify
from nursery_lab.core.archives import require_folder
from nursery_lab.core.errors import Aborted, BadInput, Interrupted
from nursery_lab.engine import phases
from nursery_lab.engine.babysitter.sitter import BabySitter
from nursery_lab.evidence.folding import fold_left_log
from nursery_lab.evidence.follower import Mismatch
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.lock import FolderInUse, NoLocks, locked
from nursery_lab.evidence.notes import Signer
from nursery_lab.records.entries import WORLD_LOG, Alert, Body, Place, ledger_of
from nursery_lab.records.record import Record, open_record
from nursery_lab.records.recorder import Recorder
from nursery_lab.records.rerecorder import Moment, Rerecorder
from nursery_lab.runs.anchoring.background import check_anchoring
from nursery_lab.runs.control.request import Request, enter
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.finish import babysitter, play_to_seal, recording
from nursery_lab.runs.home import home, operator_signer
from nursery_lab.runs.manifest import software
from nursery_lab.runs.rebuild import latest_moment, start_at, stored_experiment
from nursery_lab.runs.releases import use_commit
from nursery_lab.runs.replay import explain
from nursery_lab.runs.seats import brokers, choose_isolation, make_room, seat_maker, seated

_TESTING_ROUNDS = 2


def play_on(folder: Path, watch: phases.Watcher, asked: Request) -> None:
    """Play to the seal, unless the run has one or fails to verify. Raises `BadInput` or `Interrupted`."""
    require_folder(folder)
    try:
        with locked(folder):
            _play_on(folder, watch, asked)
    except FolderInUse:
        raise BadInput(f"{folder} is being written by another process. Wait for it, or stop it first.") from None
    except NoLocks as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}. Resume a copy on another disk.") from None


def _play_on(folder: Path, watch: phases.Watcher, asked: Request) -> None:
    with open_record(folder) as record:
        sealed = record.seal
    if sealed:
        return fold_left_log(folder)
    with open_record(folder) as record:
        if not verify(folder, allow_unsealed=True).ok:
            return None
        signer, there = operator_signer(), record.manifest.software
        # Only now is the folder known to be the operator's own, so only now may its code be run.
        if record.head.key != str(signer.key):
            raise BadInput(
                f"{folder} was signed by {record.head.key}, and resuming needs that key, not the one in {home()}. "
                "Set NURSERY_HOME to the folder that holds it."
            )
        if not os.access(folder, os.W_OK):
            raise BadInput(f"{folder} cannot be written. Copy it to a place of yours, and resume the copy.")
        experiment, origin, starts = stored_experiment(record), str(record.head.origin), _starts(record)
    check_anchoring(experiment.options.anchor)
    for moment in starts:
        try:
            return _play_from(moment, folder, experiment, signer, origin, watch, asked)
        except Mismatch as mismatch:
            sentence = explain(mismatch, there, software()).sentence
        except Aborted as error:
            sentence = f"{error}." + f" {use_commit(experiment.commit)}" * (experiment.commit != software()["commit"])
    raise Interrupted(f"it could not be resumed, and nothing was added to it. {sentence[:-1]}")


def _starts(record: Record) -> list[Moment]:
    """Where to try from, best first.

    A snapshot with some recorded rounds after it is tested by them. If it leaves something out, the seeds will do.
    The very last one is all that is left to a learner that never repeats itself, or on another processor.
    """
    last_round = _last_round(record)
    found = [latest_moment(record, at_most) for at_most in (max(last_round - _TESTING_ROUNDS, 0), 0, None)]
    return list({moment.entry.body.seq: moment for moment in found}.values())


def _last_round(record: Record) -> int:
    return (record.body(WORLD_LOG, size - 1).round or 0) if (size := record.size(WORLD_LOG)) else 0


def _play_from(
    moment: Moment,
    folder: Path,
    experiment: Experiment,
    signer: Signer,
    origin: str,
    watch: phases.Watcher,
    asked: Request,
) -> None:
    with brokers(experiment) as brokered, recording(folder, experiment, signer, origin) as live, ExitStack() as reading:
        record = reading.enter_context(open_record(folder))
        recovery: dict[str, Any] = {"round": moment.round, "reason": _why(record), "software": software()}
        asked, sitter = asked.signed(record.manifest.operator), _sitter_at(moment, record, experiment)

        played = max(moment.round, _last_round(record), _last_event(record).round or 0)

        def go_on() -> Recorder:
            """The unsigned tail has now been made again, so it can be signed."""
            reading.close()  # an open reader would keep the write-ahead log growing
            enter(live, asked, played)
            live.event("recovery", recovery)
            live.checkpoint()
            return live

        make_seat = seat_maker(choose_isolation(record.manifest.isolation), experiment, folder)
        with seated(experiment, make_seat, rounds_played=moment.round) as (seats, _):
            start = start_at(moment, record, seats)
            recorder = Rerecorder(record, moment, go_on)
            recovery["repeated"] = recorder.follower.remaining
            play_to_seal(
                folder, experiment, make_room(experiment, seats, recorder, brokered, folder), start, watch, sitter
            )


def _sitter_at(moment: Moment, record: Record, experiment: Experiment) -> BabySitter:
    """It knows the alerts already raised; and the lexicons so far, since a ledger holds only their changes."""
    sitter = babysitter(experiment, [Alert.of(entry.body) for entry in record.entries(RUN_LOG, kind="alert")])
    for seat in record.manifest.seats:
        for entry in record.entries(ledger_of(seat), kind="lexicon"):
            if (number := entry.body.round or 0) < moment.round and entry.data:
                sitter.read("lexicon", Place("training", number, seat=seat), entry.data)
    return sitter


def _last_event(record: Record) -> Body:
    latest_first = (record.body(RUN_LOG, seq) for seq in reversed(range(record.size(RUN_LOG))))
    return next(body for body in latest_first if body.kind not in ("heads", "watching", "intervention"))


def _why(record: Record) -> str:
    return str(last.reason) if (last := _last_event(record)).kind == "paused" else "it had stopped without warning"
