"""Follows the run log: the manifest, each heads entry and its checkpoint, and the seal."""

from typing import Any, Literal

import msgspec

from nursery_lab.evidence.bodies import Heads, parse
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import FORMAT, RUN_LOG, Head
from nursery_lab.evidence.notes import BadNote, Checkpoint, VerifierKey
from nursery_lab.evidence.reader import Reader
from nursery_lab.evidence.walk import Rules, Walk


class _Manifest(msgspec.Struct):
    kind: Literal["manifest"]
    format: int
    subject: Literal["run", "study", "studies"]
    origin: str
    key: str


def identity(reader: Reader) -> tuple[str, VerifierKey]:
    """The origin and the key that the manifest claims."""
    if (raw := reader.body(RUN_LOG, 0)) is None:
        raise Fault(RUN_LOG, 0, "there is no manifest")
    try:
        manifest = msgspec.json.decode(raw, type=_Manifest)
        key = VerifierKey.parse(manifest.key)
    except (ValueError, RecursionError) as error:
        raise Fault(RUN_LOG, 0, f"it is not a manifest: {error}") from None
    if manifest.format != FORMAT:
        raise Fault(RUN_LOG, 0, f"there is no format {manifest.format}")
    return manifest.origin, key


class Audit:
    """Checks a folder against itself. `signed` is the size of the last checkpoint that held."""

    def __init__(self, reader: Reader, rules: Rules[Any]) -> None:
        self._reader = reader
        self._lead = rules.lead
        self._notes = reader.checkpoints()
        self._next_note = next(self._notes, None)
        self._bound: set[str] = set()
        self.origin, self.key = identity(reader)
        self.walk = Walk(reader, rules)
        self.sealed = False
        self.signed = 0

    def check(self) -> None:
        """Raises `Fault` at the first thing that does not hold."""
        logs = sorted(self._reader.logs(), key=lambda log: log != self._lead)
        self._follow_run_log()
        for log in logs:
            if self.sealed and self.walk.has_more(log):
                raise Fault(log, self.walk.tree(log).size, "it was added after the seal")
            while self.walk.step(log):
                pass
        if self._next_note:
            size = self.walk.tree(RUN_LOG).size
            raise Fault(RUN_LOG, size, f"it is missing, though there is a checkpoint of size {self._next_note[0]}")
        if not self.signed:
            raise Fault(RUN_LOG, 0, "no checkpoint signs it")

    def _follow_run_log(self) -> None:
        last_kind, seq = "", -1
        while not self.sealed and (entry := self.walk.step(RUN_LOG)):
            body, raw = entry
            seq, kind = body.seq, body.kind
            if kind == "manifest" and seq:
                raise Fault(RUN_LOG, seq, "it is a second manifest")
            if kind == "seal" and last_kind != "heads":
                raise Fault(RUN_LOG, seq, "the seal does not follow a heads entry")
            if last_kind == "heads" and kind != "seal":
                self._require_signed(seq - 1)
            self._meet_checkpoint(kind)
            if kind == "heads":
                self._meet_heads(parse(raw, Heads, RUN_LOG, seq))
            self.sealed, last_kind = kind == "seal", kind
        if last_kind in ("heads", "seal"):
            self._require_signed(seq)

    def _require_signed(self, seq: int) -> None:
        if self.signed != seq + 1:
            raise Fault(RUN_LOG, seq, "the checkpoint that ends on it is missing")

    def _meet_checkpoint(self, kind: str) -> None:
        run = self.walk.tree(RUN_LOG)
        if self._next_note is None or self._next_note[0] > run.size:
            return
        size, note = self._next_note
        if size != run.size or kind not in ("heads", "seal"):
            raise Fault(RUN_LOG, run.size - 1, f"the checkpoint of size {size} ends on no heads or seal")
        try:
            signed = self.key.open(note if isinstance(note, str) else "")
        except BadNote as error:
            raise Fault(RUN_LOG, size - 1, f"the checkpoint that ends on it is bad: {error}") from None
        if signed != Checkpoint(self.origin, size, run.root()):
            raise Fault(RUN_LOG, size - 1, "the checkpoint that ends on it signs another history")
        self.signed, self._next_note = size, next(self._notes, None)

    def _meet_heads(self, body: Heads) -> None:
        heads = body.heads
        if heads is None or RUN_LOG in heads or not self._bound <= heads.keys():
            raise Fault(RUN_LOG, body.seq, "it does not bind the logs that it should")
        for log in sorted(heads, key=lambda log: log != self._lead):
            self.walk.reach(log, heads[log].size)
        for log, size in self.walk.sizes().items():
            if log != RUN_LOG and size > (heads[log].size if log in heads else 0):
                raise Fault(RUN_LOG, body.seq, f"it leaves out entries of {log} that were named or bound before it")
        for log, head in heads.items():
            tree = self.walk.tree(log)
            if Head(tree.size, tree.root().hex()) != head:
                raise Fault(log, max(tree.size - 1, 0), "the log up to here does not have the root that was signed")
        self._bound = set(heads)
