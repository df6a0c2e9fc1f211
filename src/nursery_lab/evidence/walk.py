"""One pass over all the logs, in an order in which every entry comes after those that it names."""

from collections.abc import Iterator, Sequence
from typing import Generic, Protocol

from nursery_lab.evidence.bodies import B, Envelope, check_row, parse
from nursery_lab.evidence.faults import Fault, Unreadable
from nursery_lab.evidence.layout import Ref
from nursery_lab.evidence.limits import MOST_LOGS, MOST_REF_DEPTH
from nursery_lab.evidence.merkle import Tree, leaf_hash
from nursery_lab.evidence.reader import Reader, Stored

__all__ = ["Envelope", "Fault", "Rules", "Walk", "WrongRef"]

_REMEMBERED = 256  # entries of each log; an older one that is named is read again
_REMEMBERED_BYTES = 2048  # and so is a larger one


class WrongRef(Fault):
    def __init__(self, body: Envelope, ref: Ref) -> None:
        super().__init__(body.log, body.seq, f"it names {ref.log} {ref.seq}, but no such earlier entry has that hash")
        self.ref = ref


class Rules(Protocol[B]):
    """What entries must say, beyond their hashes. The log named `lead` is read first, and pulls in the others."""

    lead: str
    body: type[B]

    def check(self, body: B, data: bytes | None, named: Sequence[B]) -> None:
        """Take the next entry, with the bodies that its `refs` name. Very large `data` is left out. Raises `Fault`."""

    def finish(self) -> list[str]:
        """Check what only the end can show, and give any warnings."""


class _Log(Generic[B]):
    def __init__(self, rows: Iterator[Stored]) -> None:
        self.rows = rows
        self.tree = Tree()
        self.last: str | None = None
        self.recent: dict[int, tuple[B, str]] = {}


class Walk(Generic[B]):
    def __init__(self, reader: Reader, rules: Rules[B]) -> None:
        self._reader = reader
        self._rules = rules
        self._logs: dict[str, _Log[B]] = {}
        self._waiting: list[str] = []  # the logs whose next entry waits for those that it names
        self.blobs: set[str] = set()
        self.entries = 0

    def _log(self, name: str) -> _Log[B]:
        if name not in self._logs:
            if len(self._logs) >= MOST_LOGS:
                raise Unreadable(f"it has more than {MOST_LOGS:,} logs")
            self._logs[name] = _Log(self._reader.stored(name))
        return self._logs[name]

    def tree(self, name: str) -> Tree:
        """The tree of what has been checked so far."""
        return self._log(name).tree

    def sizes(self) -> dict[str, int]:
        return {name: log.tree.size for name, log in self._logs.items()}

    def has_more(self, name: str) -> bool:
        """Uses up a row, so it is for a log that should have ended."""
        return next(self._log(name).rows, None) is not None

    def reach(self, name: str, size: int) -> None:
        tree = self.tree(name)
        while tree.size < size:
            if self.step(name) is None:
                raise Fault(name, tree.size, "it is missing")

    def step(self, name: str) -> tuple[B, bytes] | None:
        """Check a log's next entry, after all that it names. Gives its body, parsed and raw; `None` at the end."""
        log = self._log(name)
        if (row := next(log.rows, None)) is None:
            return None
        seq = log.tree.size
        body, raw = check_row(self._reader, row, self._rules.body, name, seq)
        if body.prev != log.last:
            raise Fault(name, seq, "it does not chain to the entry before it")
        named = self._all_named(body) if body.refs else []
        for blob in body.blobs:
            self._blob(body, blob)
        self._rules.check(body, row.data, named)
        leaf = leaf_hash(raw)
        log.tree.add(leaf)
        log.last = leaf.hex()
        if len(raw) <= _REMEMBERED_BYTES:
            log.recent[seq] = body, log.last
        log.recent.pop(seq - _REMEMBERED, None)
        self.entries += 1
        if not self.entries % 64:
            self._reader.budget.check()
        return body, raw

    def _all_named(self, body: B) -> list[B]:
        self._waiting.append(body.log)
        if len(self._waiting) > MOST_REF_DEPTH:
            raise Fault(body.log, body.seq, f"references lead to it through more than {MOST_REF_DEPTH} logs")
        if len(body.refs) > 1 and len(set(body.refs)) < len(body.refs):
            raise Fault(body.log, body.seq, "it names one entry twice")
        named = [self._named(body, ref) for ref in body.refs]
        self._waiting.pop()
        return named

    def _named(self, body: B, ref: Ref) -> B:
        log = self._log(ref.log)
        while ref.seq >= log.tree.size and ref.log not in self._waiting and self.step(ref.log):
            pass
        found = log.recent.get(ref.seq)
        if found is None and 0 <= ref.seq < log.tree.size and (raw := self._reader.body(ref.log, ref.seq)):
            self._reader.budget.check()
            found = parse(raw, self._rules.body, ref.log, ref.seq), leaf_hash(raw).hex()
        if found is None or found[1] != ref.leaf:
            raise WrongRef(body, ref)
        return found[0]

    def _blob(self, body: B, name: str) -> None:
        if name not in self.blobs:
            try:
                self._reader.check_blob(name)
            except Unreadable as error:
                raise Fault(body.log, body.seq, error.problem) from None
            self.blobs.add(name)
