"""A recorder for play that has been recorded before. It is the one mechanism behind both replay and resume."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import takewhile
from typing import Any

from nursery_lab.core.arrays import Arrays, unpack
from nursery_lab.evidence.follower import Follower, Mismatch
from nursery_lab.evidence.layout import RUN_LOG, Ref, Stamp
from nursery_lab.records.entries import Body, Call, Carried, Ending, Place, ledger_of, play_logs
from nursery_lab.records.record import Entry, Record
from nursery_lab.records.recorder import Recorder


class CaughtUp(Exception):
    """Every stored entry was made again, and there is nowhere to write the next."""


@dataclass(frozen=True)
class Moment:
    """A snapshot: a point from which play can go on. `trained` tells the last of training from the others."""

    entry: Entry
    trained: bool

    @property
    def round(self) -> int:
        return self.entry.body.round or 0


def moments(record: Record) -> list[Moment]:
    found, trained = [], False
    for entry in record.entries(RUN_LOG):
        trained |= entry.body.kind == "trained"
        if entry.body.kind == "snapshot":
            found.append(Moment(entry, trained))
    return found


class Rerecorder(Recorder):
    """Compares each entry with the stored one. When those run out, `go_on` gives the recorder that takes over."""

    def __init__(self, record: Record, start: Moment, go_on: Callable[[], Recorder]) -> None:
        sizes = {log: record.size(log) for log in play_logs(record.manifest.seats)}
        starts = {log: _first_after(record, log, size, start) for log, size in sizes.items()}
        self._record, self._starts = record, dict(starts)
        self.follower = Follower(record.reader, starts, sizes)
        self._stored = {(moment.round, moment.trained): moment.entry.body for moment in moments(record)}
        self._trained = start.trained
        self._was_trained = any(trained for _, trained in self._stored)
        self._go_on = go_on
        self._live: Recorder | None = None
        self.rounds_played, self.narrows = start.round, record.manifest.narrows

    @property
    def catching_up(self) -> bool:
        return self.follower.remaining > 0

    def _onward(self) -> Recorder:
        if self._live is None:
            self.follower.finish()
            self._live = self._go_on()
        return self._live

    def _append(self, log: str, kind: str, fields: Mapping[str, Any], data: bytes | None, refs: Sequence[Ref]) -> Stamp:
        if self.follower.remaining:
            return self.follower.match(log, kind, fields, data, refs)
        return self._onward()._append(log, kind, fields, data, refs)

    def stored_call(self, place: Place) -> Call | None:
        if self.follower.remaining:
            return unpack(self.follower.next_data(ledger_of(str(place.seat)), "reply"), Call)
        return self._onward().stored_call(place)

    def earlier_notes(self, seat: str) -> Iterator[tuple[Place, Arrays]]:
        log = ledger_of(seat)
        for entry in takewhile(lambda one: one.body.seq < self._starts[log], self._record.entries(log)):
            if (body := entry.body).kind in ("intention", "interpretation"):
                yield Place(body.phase or "training", body.round or 0, body.step, body.lane, seat), entry.arrays()

    def commit(self) -> None:
        if self._live:
            self._live.commit()

    def checkpoint(self) -> None:
        if self._live:
            self._live.checkpoint()

    def snapshot(
        self, rounds_played: int, states: Mapping[str, bytes | None], carried: Carried, seconds: float
    ) -> None:
        if stored := self._stored.get((rounds_played, self._trained)):
            check_states(stored, states)
        elif not self.follower.remaining:
            self._onward().snapshot(rounds_played, states, carried, seconds)

    def trained(self, rounds: int, episodes: int, seconds: float) -> None:
        self._trained = True
        if not self._was_trained:
            self._onward().trained(rounds, episodes, seconds)

    def event(self, kind: str, fields: Mapping[str, Any], data: object = None) -> None:
        if not self.follower.remaining:
            self._onward().event(kind, fields, data)

    def seal(self, ending: Ending, reason: str | None) -> None:
        self._onward().seal(ending, reason)


def check_states(snapshot: Body, states: Mapping[str, bytes | None]) -> None:
    """Raises `Mismatch` unless the learners are, byte for byte, those of the stored snapshot."""
    for seat, state in states.items():
        if (snapshot.states or {}).get(seat) != (sha256(state).hexdigest() if state else None):
            fields = {"kind": "snapshot", "round": snapshot.round, "seat": seat}
            raise Mismatch(RUN_LOG, snapshot.seq, (fields, None), (fields, None))


def _first_after(record: Record, log: str, size: int, start: Moment) -> int:
    def when(seq: int) -> tuple[bool, int]:
        body = record.body(log, seq)
        return body.phase == "probes", body.round or 0

    return bisect_left(range(size), (start.trained, start.round), key=when)
