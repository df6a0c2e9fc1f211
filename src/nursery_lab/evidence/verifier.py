"""Checks chains, roots, references, blobs, signatures and the seal. It runs no code from the folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import msgspec

from nursery_lab.evidence.layout import FORMAT, RUN_LOG, Head
from nursery_lab.evidence.notes import BadNote, Checkpoint, VerifierKey
from nursery_lab.evidence.reader import Reader, Unreadable, read
from nursery_lab.evidence.walk import Fault, Rules, Walk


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


class _Manifest(msgspec.Struct):
    kind: Literal["manifest"]
    format: int
    subject: Literal["run", "study"]
    origin: str
    key: str


class _Heads(msgspec.Struct):
    heads: dict[str, Head]


def verify(
    folder: Path, rules: Callable[[], Rules[Any]], *, key: VerifierKey | None = None, allow_unsealed: bool = False
) -> Verification:
    """Check a folder, and hold its entries to `rules`. It stops at the first fault."""
    audit, problems = _Audit(key), []
    try:
        with read(folder) as reader:
            audit.check(reader, rules())
        if not (audit.sealed or allow_unsealed):
            raise Fault(RUN_LOG, None, "there is no seal: the run is unfinished, or was cut back")
    except Fault as fault:
        problems.append(Problem(*fault.args))
    except Unreadable as error:
        problems.append(Problem(None, None, str(error)))
    return Verification(
        ok=not problems,
        trust="key" if key and not problems else "none",
        sealed=audit.sealed,
        problems=problems,
        warnings=audit.warnings,
        entries=audit.entries,
        key=str(audit.key) if audit.key else None,
    )


class _Audit:
    def __init__(self, key: VerifierKey | None) -> None:
        self.key = key
        self.sealed = False
        self.entries = 0
        self.warnings: list[str] = []

    def check(self, reader: Reader, rules: Rules[Any]) -> None:
        origin, key = self._manifest(reader)
        walk, notes = Walk(reader, rules), dict(reader.checkpoints())
        run, bound, last_kind = walk.tree(RUN_LOG), set[str](), ""
        while entry := walk.step(RUN_LOG):
            seq, kind = entry.body.seq, entry.body.kind
            if self.sealed:
                raise Fault(RUN_LOG, seq, "it follows the seal")
            if kind == "seal" and last_kind != "heads":
                raise Fault(RUN_LOG, seq, "the seal does not follow a heads entry")
            if last_kind == "heads" and kind != "seal" and notes.pop(seq, None) is None:
                raise Fault(RUN_LOG, seq - 1, "the checkpoint that ends on it is missing")
            if run.size in notes:
                _check_signature(key, notes[run.size], Checkpoint(origin, run.size, run.root()))
            if kind == "heads":
                bound = _meet_heads(walk, entry.raw, seq, bound, rules.lead)
            self.sealed, last_kind = kind == "seal", kind
        if last_kind in ("heads", "seal") and notes.pop(run.size, None) is None:
            raise Fault(RUN_LOG, run.size - 1, "the checkpoint that ends on it is missing")
        if notes:
            raise Fault(RUN_LOG, run.size, f"the checkpoint of size {next(iter(notes))} ends on no heads or seal")
        for log in sorted(map(str, reader.logs()), key=lambda log: log != rules.lead):
            while entry := walk.step(log):
                if self.sealed:
                    raise Fault(log, entry.body.seq, "it was added after the seal")
        self.entries = walk.entries
        self.warnings += rules.finish()
        self.warnings += [f"no entry names blob {name}" for name in sorted(reader.blob_names() - walk.blobs)]

    def _manifest(self, reader: Reader) -> tuple[str, VerifierKey]:
        if (row := reader.row(RUN_LOG, 0)) is None:
            raise Fault(RUN_LOG, 0, "there is no manifest")
        try:
            manifest = msgspec.json.decode(row.body, type=_Manifest)
            key = VerifierKey.parse(manifest.key)
        except (ValueError, TypeError, RecursionError) as error:
            raise Fault(RUN_LOG, 0, f"it is not a manifest: {error}") from None
        if manifest.format != FORMAT:
            raise Fault(
                RUN_LOG, 0, f"the folder has format {manifest.format}, and this version reads {FORMAT}: upgrade"
            )
        if self.key not in (None, key):
            raise Fault(RUN_LOG, 0, f"the run is signed by {key}, not by the key that you gave")
        self.key = key
        return manifest.origin, key


def _check_signature(key: VerifierKey, note: Any, expected: Checkpoint) -> None:
    try:
        signed = key.open(note if isinstance(note, str) else "")
    except BadNote as error:
        raise Fault(RUN_LOG, expected.size - 1, f"the checkpoint that ends on it is bad: {error}") from None
    if signed != expected:
        raise Fault(RUN_LOG, expected.size - 1, "the checkpoint that ends on it signs another history")


def _meet_heads(walk: Walk[Any], raw: bytes, seq: int, bound: set[str], lead: str) -> set[str]:
    """Check each log up to the size that a heads entry gives it. Returns the logs that it binds."""
    try:
        heads = msgspec.json.decode(raw, type=_Heads).heads
    except msgspec.DecodeError as error:
        raise Fault(RUN_LOG, seq, f"its heads are malformed: {error}") from None
    if RUN_LOG in heads or not bound <= heads.keys():
        raise Fault(RUN_LOG, seq, "it does not bind the logs that it should")
    for log in sorted(heads, key=lambda log: log != lead):
        walk.reach(log, heads[log].size)
    for log, head in heads.items():
        tree = walk.tree(log)
        if Head(tree.size, tree.root().hex()) != head:
            raise Fault(log, tree.size - 1, "the log up to here does not have the root that was signed")
    return set(heads)
