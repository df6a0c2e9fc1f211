"""Plays a stored run again, compares every entry with the record, and explains the first that differs."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NoReturn

import msgspec
import numpy as np

from nursery_lab.audit.verification import verify
from nursery_lab.core import frames
from nursery_lab.core.archives import refuse_archive
from nursery_lab.core.arrays import Array, Arrays, unpack
from nursery_lab.core.errors import Aborted, BadInput, Invalid
from nursery_lab.engine import phases
from nursery_lab.evidence.follower import Mismatch
from nursery_lab.evidence.layout import DATABASE
from nursery_lab.records.entries import WORLD_LOG
from nursery_lab.records.record import Record, open_record
from nursery_lab.records.recorded_seat import RecordedSeat
from nursery_lab.records.rerecorder import CaughtUp, Moment, Rerecorder
from nursery_lab.records.verification import require_checked
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.manifest import software
from nursery_lab.runs.rebuild import foreign_code, latest_moment, start_at, stored_experiment
from nursery_lab.runs.releases import check_moves_repeat, use_commit
from nursery_lab.runs.seats import brokers, choose_isolation, make_room, seat_maker, seated

Cause = Literal["tampering", "environment", "unexplained"]

# The lab makes these itself, from integers and from entries that already matched: no processor can change them.
_EXACT = ("scene", "outcome", "delivery", "edit", "edited")
_BEHIND_THE_EXACT = ("nursery-lab", "commit", "numpy")


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    """`environment` has what differs between the recording machine and this one, as [there, here]."""

    log: str | None
    seq: int | None
    kind: str | None = None
    round: int | None = None
    seat: str | None = None
    cause: Cause
    environment: dict[str, tuple[str | None, str | None]] = {}
    sentence: str


def explain(mismatch: Mismatch, there: Mapping[str, str | None], here: Mapping[str, str | None]) -> Difference:
    fields: dict[str, Any] = (mismatch.stored or mismatch.made or ({}, None))[0]
    kind, seat = fields.get("kind"), fields.get("seat")
    changed = {name: (there.get(name), now) for name, now in here.items() if there.get(name) != now}
    exact = kind in _EXACT
    relevant = {name: pair for name, pair in changed.items() if not exact or name in _BEHIND_THE_EXACT}
    cause: Cause = "environment" if relevant else "tampering" if exact else "unexplained"
    because = {
        "tampering": "No processor or learner can change this entry, so the record is not what this experiment makes",
        "unexplained": "The software and processor are those recorded, so either the record was made in another way, "
        "or the learner depends on something besides its seed, its snapshot and its recorded inputs",
        "environment": "This machine differs from the recorded one in "
        + ", ".join(f"{name} ({then}, now {now})" for name, (then, now) in relevant.items())
        + ". That can explain it, so it is no proof of tampering, nor of its absence",
    }[cause]
    whose = f" of seat {seat}" if seat else ""
    when = f" in round {fields['round']}" if "round" in fields else ""
    what = f"The {kind}{whose}{when} ({mismatch.log} entry {mismatch.seq}) {_how(mismatch)}"
    cure = f" {use_commit(there.get('commit'))}" if "commit" in relevant else ""
    return Difference(
        log=mismatch.log, seq=mismatch.seq, kind=kind, round=fields.get("round"), seat=seat, cause=cause,
        environment=changed, sentence=f"{what}. {because}.{cure}",
    )  # fmt: skip


def _how(mismatch: Mismatch) -> str:
    if mismatch.stored is None or mismatch.made is None:
        return "is not in the record" if mismatch.made else "was not made again"
    stored, made = _arrays(mismatch.stored[1]), _arrays(mismatch.made[1])
    if not stored or {name: part.shape for name, part in stored.items()} != {n: p.shape for n, p in made.items()}:
        return "differs"
    rows = np.any([(stored[name] != made[name]).reshape(len(made[name]), -1).any(1) for name in made], axis=0)
    return f"differs in {rows.sum()} of {len(rows)} episodes" if rows.any() else "differs"


def _arrays(data: bytes | None) -> Arrays:
    """An entry's data, if it is arrays with a row for each episode."""
    try:
        found = unpack(data or b"", Arrays)
    except msgspec.DecodeError:
        try:
            found = {"": unpack(data or b"", Array)}
        except msgspec.DecodeError:
            return {}
    rows = {part.shape[:1] for part in found.values()}
    return found if len(rows) == 1 and all(part.ndim and part.size for part in found.values()) else {}


class Replay(msgspec.Struct, frozen=True):
    """`entries` were compared and found the same, from the snapshot at `from_round` on, under `isolation`."""

    ok: bool
    first_difference: Difference | None
    from_round: int = 0
    entries: int = 0
    solo: bool = False
    isolation: str | None = None


def replay(
    folder: Path, watch: phases.Watcher, *, from_round: int = 0, solo: bool = False, trust_code: bool = False
) -> Replay:
    if solo and from_round:
        raise BadInput("A solo replay starts from the learners' seeds. Leave out --from.")
    refuse_archive(folder)
    if not (folder / DATABASE).exists():
        raise BadInput(f"{folder} has no {DATABASE}. Give the folder that a run wrote.")
    for problem in require_checked(folder, verify(folder, allow_unsealed=True)).problems[:1]:
        sentence = f"The evidence does not verify, so it was not replayed: {problem.problem}."
        difference = Difference(log=problem.log, seq=problem.seq, cause="tampering", sentence=sentence)
        return Replay(False, difference, solo=solo)
    with open_record(folder) as record:
        if (foreign := foreign_code(record)) and not trust_code:
            raise BadInput(
                f"{folder} was played with code that is not built in: {', '.join(foreign)}. A replay would run it, "
                "perhaps with your rights. Read it (files are in the folder's blobs), then give --trust-code."
            )
        return replay_alone(record, folder, watch) if solo else replay_together(record, folder, watch, from_round)


def replay_together(record: Record, folder: Path, watch: phases.Watcher, from_round: int = 0) -> Replay:
    """The record has been verified, and its code is trusted."""
    recorded, experiment = record.manifest.isolation, stored_experiment(record)
    isolation = choose_isolation("auto" if recorded == "sandbox" else recorded)
    found = _replay(record, folder, experiment, isolation, latest_moment(record, from_round), watch)
    return msgspec.structs.replace(found, isolation=isolation)


def replay_alone(record: Record, folder: Path, watch: phases.Watcher) -> Replay:
    """Each learner in turn, in an empty sandbox, with the record standing in for its partners."""
    experiment, isolation = stored_experiment(record), choose_isolation("auto")
    if experiment.coupling:
        raise BadInput("These learners shared a host, so neither can be replayed alone. Replay them together.")
    found = Replay(True, None)
    for soloist in experiment.loads:
        if not (found := _replay(record, folder, experiment, isolation, latest_moment(record, 0), watch, soloist)).ok:
            break
    return msgspec.structs.replace(found, solo=True, isolation=isolation)


def _replay(
    record: Record,
    folder: Path,
    experiment: Experiment,
    isolation: str,
    moment: Moment,
    watch: phases.Watcher,
    soloist: str | None = None,
) -> Replay:
    for load in experiment.loads.values():
        check_moves_repeat(load, experiment.commit)
    finished = record.seal is not None and record.seal.ending == "finished"

    def end() -> NoReturn:
        raise CaughtUp

    @cache  # a learner that is made again for the untrained test goes on in the same ledger
    def recorded(name: str) -> RecordedSeat:
        return RecordedSeat(record, name, recorder)

    def make_seat(name: str, seconds: float) -> frames.Seat:
        return real(name, seconds) if soloist in (None, name) else recorded(name)

    real, recorder = seat_maker(isolation, experiment, folder), Rerecorder(record, moment, end)
    stored, difference = recorder.follower.remaining, None
    try:
        with (
            brokers(experiment, live=False) as brokered,
            seated(experiment, make_seat, paced=False, rounds_played=moment.round) as (seats, _),
        ):
            try:
                start = start_at(moment, record, seats)
                room = make_room(experiment, seats, recorder, brokered, folder, paced=False)
                phases.play_phases(room, experiment.schedule, start, watch)
            except (CaughtUp, Aborted, Invalid) as stop:
                if not isinstance(stop, CaughtUp) and recorder.follower.remaining:
                    return Replay(False, _failed(stop), moment.round, stored - recorder.follower.remaining)
                if finished:  # the experiment goes on where the record claims to be complete
                    raise Mismatch(WORLD_LOG, record.size(WORLD_LOG), None, ({"kind": "scene"}, None)) from None
            recorder.follower.finish()
    except Mismatch as mismatch:
        difference = explain(mismatch, record.manifest.software, software())
    return Replay(difference is None, difference, moment.round, stored - recorder.follower.remaining)


def _failed(stop: Exception) -> Difference:
    sentence = f"The replay stopped where the run did not: {stop}."
    return Difference(log=None, seq=None, cause="unexplained", sentence=sentence)
