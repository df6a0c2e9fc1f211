"""One pass over all the logs, in an order in which every entry comes after those that it names."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Annotated, Generic, NamedTuple, NoReturn, Protocol, TypeVar

import msgspec

from nursery_lab.evidence.layout import Ref, canonical
from nursery_lab.evidence.merkle import Tree, leaf_hash
from nursery_lab.evidence.reader import Reader, Row, Unreadable

_REMEMBERED = 1024  # entries of each log; an older one that is named is read again


class Fault(Exception):
    """Its arguments are the log, the entry's number, and what is wrong."""

    def __init__(self, log: str | None, seq: int | None, problem: str) -> None:
        super().__init__(log, seq, problem)


class Envelope(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that every body has."""

    log: str
    seq: int
    prev: str | None
    kind: str
    salt: Annotated[str, msgspec.Meta(min_length=32, max_length=32)]
    data: str | None
    refs: tuple[Ref, ...] = ()
    blobs: tuple[str, ...] = ()


B = TypeVar("B", bound=Envelope)


class Rules(Protocol[B]):
    """What entries must say, beyond their hashes. The log named `lead` is read first, and pulls in the others."""

    lead: str
    body: type[B]

    def check(self, body: B, data: bytes | None, named: Sequence[B]) -> None:
        """Take the next entry, with the bodies that its `refs` name. Raises `Fault`."""

    def finish(self) -> list[str]:
        """Check what only the end can show, and give any warnings."""


class Checked(NamedTuple, Generic[B]):
    body: B
    raw: bytes
    leaf: str


class _Log(Generic[B]):
    def __init__(self, rows: Iterator[Row]) -> None:
        self.rows = rows
        self.tree = Tree()
        self.recent: dict[int, Checked[B]] = {}
        self.busy = False


def _no_floats(_: str) -> NoReturn:
    raise ValueError("it holds a float")


_any_json = msgspec.json.Decoder(float_hook=_no_floats).decode


class Walk(Generic[B]):
    def __init__(self, reader: Reader, rules: Rules[B]) -> None:
        self._reader = reader
        self._rules = rules
        self._decode = msgspec.json.Decoder(rules.body).decode
        self._logs: dict[str, _Log[B]] = {}
        self.blobs: set[str] = set()
        self.entries = 0

    def _log(self, name: str) -> _Log[B]:
        if name not in self._logs:
            self._logs[name] = _Log(self._reader.rows(name))
        return self._logs[name]

    def tree(self, name: str) -> Tree:
        """The tree of what has been checked so far."""
        return self._log(name).tree

    def reach(self, name: str, size: int) -> None:
        tree = self.tree(name)
        while tree.size < size:
            if self.step(name) is None:
                raise Fault(name, tree.size, "it is missing")

    def step(self, name: str) -> Checked[B] | None:
        """Check a log's next entry, after all that it names. `None` at the log's end."""
        log = self._log(name)
        if (row := next(log.rows, None)) is None:
            return None
        seq = log.tree.size
        body = self._body(name, seq, row)
        if body.prev != (log.recent[seq - 1].leaf if seq else None):
            raise Fault(name, seq, "it does not chain to the entry before it: one of the two was changed")
        log.busy = True
        named = [self._named(body, ref) for ref in body.refs]
        log.busy = False
        for blob in body.blobs:
            self._blob(body, blob)
        self._rules.check(body, row.data, named)
        leaf = leaf_hash(row.body)
        log.tree.add(leaf)
        log.recent[seq] = checked = Checked(body, row.body, leaf.hex())
        log.recent.pop(seq - _REMEMBERED, None)
        self.entries += 1
        return checked

    def _body(self, name: str, seq: int, row: Row) -> B:
        if row.seq != seq:
            raise Fault(name, seq, "it is missing")
        if not isinstance(row.body, bytes) or not (row.data is None or isinstance(row.data, bytes)):
            raise Fault(name, seq, "its body or data is not stored as bytes")
        try:
            if canonical(_any_json(row.body)) != row.body:
                raise Fault(name, seq, "its body is not canonical JSON")
            body = self._decode(row.body)
        except (ValueError, RecursionError) as error:
            raise Fault(name, seq, f"its body is malformed: {error}") from None
        if body.log != name or body.seq != seq:
            raise Fault(name, seq, f"it belongs at {body.log} {body.seq}")
        if body.data != (None if row.data is None else sha256(row.data).hexdigest()):
            raise Fault(name, seq, "its data does not match its hash")
        return body

    def _named(self, body: B, ref: Ref) -> B:
        log = self._log(ref.log)
        if ref.seq >= log.tree.size and not log.busy:
            self.reach(ref.log, ref.seq + 1)
        found = log.recent.get(ref.seq)
        if found is None and 0 <= ref.seq < log.tree.size and (row := self._reader.row(ref.log, ref.seq)):
            found = Checked(self._decode(row.body), row.body, leaf_hash(row.body).hex())
        if found is None or found.leaf != ref.leaf:
            raise Fault(body.log, body.seq, f"it names {ref.log} {ref.seq}, but one of the two was changed")
        return found.body

    def _blob(self, body: B, name: str) -> None:
        if name not in self.blobs:
            try:
                self._reader.check_blob(name)
            except Unreadable as error:
                raise Fault(body.log, body.seq, str(error)) from None
            self.blobs.add(name)
