"""Checks chains, roots, references, blobs, signatures and the seal. It runs no code from the folder."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

import msgspec

from nursery_lab.evidence.layout import FORMAT, RUN_LOG, Head, Ref, canonical
from nursery_lab.evidence.merkle import Tree, leaf_hash
from nursery_lab.evidence.notes import BadNote, Checkpoint, VerifierKey
from nursery_lab.evidence.reader import Reader, Row, Unreadable, read


class Problem(msgspec.Struct, frozen=True):
    log: str | None
    seq: int | None
    problem: str


class Verification(msgspec.Struct, frozen=True):
    """What the verifier found. `trust` names what, from outside the folder, it was checked against."""

    ok: bool
    trust: Literal["none", "key", "checkpoint", "anchor"]
    sealed: bool
    problems: list[Problem]
    warnings: list[str]
    entries: int
    key: str | None


class _Fault(Exception):
    pass


class _Body(msgspec.Struct):
    log: str
    seq: int
    prev: str | None
    kind: str
    salt: Annotated[str, msgspec.Meta(min_length=32, max_length=32)]
    data: str | None
    refs: tuple[Ref, ...] = ()
    blobs: tuple[str, ...] = ()
    heads: dict[str, Head] | None = None


class _Manifest(msgspec.Struct):
    kind: Literal["manifest"]
    format: int
    subject: Literal["run", "study"]
    origin: str
    key: str


def _no_floats(_: str) -> NoReturn:
    raise ValueError("a float")


_any_json = msgspec.json.Decoder(float_hook=_no_floats).decode
_body = msgspec.json.Decoder(_Body).decode


def verify(folder: Path, *, key: VerifierKey | None = None, allow_unsealed: bool = False) -> Verification:
    audit = _Audit(key)
    try:
        with read(folder) as reader:
            audit.check(reader)
    except Unreadable as error:
        audit.problems.append(Problem(None, None, str(error)))
    if not (audit.sealed or allow_unsealed or audit.problems):
        audit.problems.append(Problem(RUN_LOG, None, "there is no seal: the run is unfinished, or was cut back"))
    ok = not audit.problems
    return Verification(
        ok=ok,
        trust="key" if ok and key else "none",
        sealed=audit.sealed,
        problems=audit.problems,
        warnings=audit.warnings,
        entries=audit.entries,
        key=str(audit.key) if audit.key else None,
    )


class _Audit:
    def __init__(self, key: VerifierKey | None) -> None:
        self.key = key
        self.sealed = False
        self.entries = 0
        self.problems: list[Problem] = []
        self.warnings: list[str] = []
        self._blobs: set[str] = set()
        self._heads: dict[str, list[Head]] = defaultdict(list)

    def check(self, reader: Reader) -> None:
        self._reader = reader
        self._first_fault(RUN_LOG, self._run_log())
        if self.problems:
            return
        for log in sorted({*self._heads, *reader.logs()} - {RUN_LOG}, key=str):
            self._first_fault(str(log), self._bound_log(log))
        if not self.problems:
            self.warnings += [f"no entry names blob {name}" for name in sorted(reader.blob_names() - self._blobs)]

    def _first_fault(self, log: str, progress: Iterator[int]) -> None:
        """Run a check that yields each position before it examines it."""
        seq = None
        try:
            for seq in progress:  # noqa: B007
                pass
        except (_Fault, Unreadable) as fault:
            self.problems.append(Problem(log, seq, str(fault)))

    def _run_log(self) -> Iterator[int]:
        notes = dict(self._reader.checkpoints())
        tree, previous, last_kind = Tree(), None, ""
        yield 0
        for row in self._reader.rows(RUN_LOG):
            yield tree.size
            if tree.size == 0:
                origin, key = self._manifest(row)
            body, previous = self._entry(RUN_LOG, row, tree, previous)
            if self.sealed:
                raise _Fault("it follows the seal")
            if last_kind == "heads" and body.kind != "seal" and notes.pop(tree.size - 1, None) is None:
                raise _Fault("the checkpoint on the heads before it is missing")
            if body.kind == "seal" and last_kind != "heads":
                raise _Fault("the seal does not follow a heads entry")
            if body.kind == "heads":
                self._take_heads(body.heads or {})
            if tree.size in notes:
                self._signature(key, notes[tree.size], Checkpoint(origin, tree.size, tree.root()))
            self.sealed = body.kind == "seal"
            last_kind = body.kind
        if tree.size == 0:
            raise _Fault("there is no manifest")
        if last_kind in ("heads", "seal") and notes.pop(tree.size, None) is None:
            raise _Fault("the checkpoint that ends on it is missing")
        if notes:
            raise _Fault(f"a checkpoint of size {next(iter(notes))} ends on no heads or seal: entries were cut")

    def _manifest(self, row: Row) -> tuple[str, VerifierKey]:
        try:
            manifest = msgspec.json.decode(row.body, type=_Manifest)
            key = VerifierKey.parse(manifest.key)
        except (msgspec.DecodeError, BadNote, TypeError, UnicodeError, RecursionError) as error:
            raise _Fault(f"it is not a manifest: {error}") from None
        if manifest.format != FORMAT:
            raise _Fault(f"the folder has format {manifest.format}, and this version reads {FORMAT}: upgrade")
        if self.key not in (None, key):
            raise _Fault(f"the run is signed by {key}, not by the key that you gave")
        self.key = key
        return manifest.origin, key

    @staticmethod
    def _signature(key: VerifierKey, note: Any, expected: Checkpoint) -> None:
        try:
            signed = key.open(note if isinstance(note, str) else "")
        except BadNote as error:
            raise _Fault(f"the checkpoint that ends on it is bad: {error}") from None
        if signed != expected:
            raise _Fault("the checkpoint that ends on it signs another history")

    def _take_heads(self, heads: dict[str, Head]) -> None:
        for log in self._heads.keys() | heads.keys():
            earlier = self._heads[log]
            if log not in heads or heads[log].size < (earlier[-1].size if earlier else 0):
                raise _Fault(f"it covers less of the log {log} than the heads before it")
            earlier.append(heads[log])

    def _bound_log(self, log: str) -> Iterator[int]:
        due = self._heads[log][::-1]
        tree, previous = Tree(), None

        def meet_heads() -> None:
            while due and due[-1].size == tree.size:
                if due.pop().root != tree.root().hex():
                    raise _Fault("the log up to here does not have the root that was signed")

        meet_heads()
        for row in self._reader.rows(log):
            yield tree.size
            if self.sealed and not due:
                raise _Fault("it was added after the seal")
            _, previous = self._entry(log, row, tree, previous)
            meet_heads()
        if due:
            yield tree.size
            raise _Fault(f"it is missing: {due[0].size} entries were signed")

    def _entry(self, log: str, row: Row, tree: Tree, previous: str | None) -> tuple[_Body, str]:
        if row.seq != tree.size:
            raise _Fault("it is missing")
        if not isinstance(row.body, bytes) or not isinstance(row.data, bytes | None):
            raise _Fault("its body or data is not stored as bytes")
        try:
            if canonical(_any_json(row.body)) != row.body:
                raise _Fault("its body is not canonical JSON")
            body = _body(row.body)
        except (ValueError, RecursionError) as error:
            raise _Fault(f"its body is malformed: {error}") from None
        if (body.log, body.seq) != (log, row.seq):
            raise _Fault(f"it belongs at {body.log} {body.seq}")
        if body.prev != previous:
            raise _Fault("it does not chain to the entry before it: one of the two was changed")
        if body.data != (None if row.data is None else sha256(row.data).hexdigest()):
            raise _Fault("its data does not match its hash")
        for ref in body.refs:
            named = self._reader.row(ref.log, ref.seq) if 0 <= ref.seq < 2**53 else None
            if named is None or not isinstance(named.body, bytes) or leaf_hash(named.body).hex() != ref.leaf:
                raise _Fault(f"it refers to {ref.log} {ref.seq}, which is missing or was changed")
        for name in set(body.blobs) - self._blobs:
            self._reader.check_blob(name)
            self._blobs.add(name)
        leaf = leaf_hash(row.body)
        tree.add(leaf)
        self.entries += 1
        return body, leaf.hex()
