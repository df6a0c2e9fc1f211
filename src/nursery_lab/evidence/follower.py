"""Holds entries that are made again against those that were stored, one by one, and writes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from nursery_lab.evidence.layout import Ref, Stamp, compose_body
from nursery_lab.evidence.merkle import leaf_hash
from nursery_lab.evidence.reader import Reader

_PLACING = ("log", "seq", "prev", "salt")


@dataclass
class Mismatch(Exception):
    """A stored entry, and the one made in its place, each as its fields and its data. Either may be absent."""

    log: str
    seq: int
    stored: tuple[dict[str, Any], bytes | None] | None
    made: tuple[dict[str, Any], bytes | None] | None


class Follower:
    def __init__(self, reader: Reader, starts: Mapping[str, int], sizes: Mapping[str, int]) -> None:
        """Follow each log from its place in `starts` up to its size."""
        self._reader = reader
        self._next = dict(starts)
        self._sizes = sizes
        self.remaining = sum(sizes[log] - start for log, start in starts.items())

    def match(self, log: str, kind: str, fields: Mapping[str, Any], data: bytes | None, refs: Sequence[Ref]) -> Stamp:
        """The stamp of the log's next stored entry, if that says the same. Raises `Mismatch`."""
        seq, made = self._next[log], msgspec.to_builtins(compose_body(kind, fields, data, refs, ()))
        if seq >= self._sizes[log] or (row := self._reader.row(log, seq)) is None:
            raise Mismatch(log, seq, None, (made, data))
        stored = _content(row.body)
        if msgspec.json.encode(stored, order="sorted") != msgspec.json.encode(made, order="sorted"):
            raise Mismatch(log, seq, (stored, row.data), (made, data))
        self._next[log] += 1
        self.remaining -= 1
        return Stamp(Ref(log, seq, leaf_hash(row.body).hex()), made["data"])

    def next_data(self, log: str, kind: str) -> bytes:
        """The data of the log's next stored entry, which play needs as an input. Raises `Mismatch`."""
        seq = self._next[log]
        row = self._reader.row(log, seq) if seq < self._sizes[log] else None
        if row is None or _content(row.body)["kind"] != kind:
            raise Mismatch(log, seq, (_content(row.body), row.data) if row else None, ({"kind": kind}, None))
        return row.data or b""

    def finish(self) -> None:
        """Raises `Mismatch` if a stored entry was never made again."""
        for log, seq in self._next.items():
            if seq < self._sizes[log] and (row := self._reader.row(log, seq)):
                raise Mismatch(log, seq, (_content(row.body), row.data), None)


def _content(body: bytes) -> dict[str, Any]:
    return {name: value for name, value in msgspec.json.decode(body).items() if name not in _PLACING}
