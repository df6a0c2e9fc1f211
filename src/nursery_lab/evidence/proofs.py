"""Proof files, and how one is checked with no folder at hand. `docs/auditing.md` gives their format."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from nursery_lab.evidence import merkle, trust
from nursery_lab.evidence.bodies import Heads, parse
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG, Head
from nursery_lab.evidence.limits import MOST_BODY_BYTES, MOST_PROOF_BYTES, MOST_PROVED
from nursery_lab.evidence.notes import BadNote, Checkpoint, VerifierKey
from nursery_lab.evidence.reader import HEX_HASH
from nursery_lab.evidence.results import Disclosed, Problem, Verification, one_line
from nursery_lab.evidence.schema import refuse_newer
from nursery_lab.evidence.trust import Outside

_Path = Annotated[list[bytes], msgspec.Meta(max_length=64)]


class Shown(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry, and the sibling hashes from its leaf up to its log's root."""

    body: Annotated[str, msgspec.Meta(max_length=MOST_BODY_BYTES)]
    data: bytes | None
    path: _Path


class Receipt(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: str
    receipt: bytes


class _Proof(msgspec.Struct, frozen=True, kw_only=True, tag_field="proof", forbid_unknown_fields=True):
    """`checkpoint` is a signed note, and `anchors` are those of that checkpoint."""

    format: Literal[1]
    key: str
    checkpoint: str
    anchors: list[Receipt] = []


class Inclusion(_Proof, frozen=True, kw_only=True, tag="inclusion"):
    """`heads` leads from the other logs' roots to the checkpoint's. Entries of the run log need none."""

    heads: Shown | None
    entries: Annotated[list[Shown], msgspec.Meta(min_length=1, max_length=MOST_PROVED)]


class Consistency(_Proof, frozen=True, kw_only=True, tag="consistency"):
    earlier: str
    path: _Path


def encode(proof: Inclusion | Consistency) -> bytes:
    return msgspec.json.format(msgspec.json.encode(proof)) + b"\n"


def verify_proof(content: bytes, outside: Outside) -> Verification:
    try:
        return _check(_decode(content), outside)
    except Fault as fault:
        return Verification(False, "none", False, [Problem.of(fault)], [], 0, None, "proof")


def _decode(content: bytes) -> Inclusion | Consistency:
    if len(content) > MOST_PROOF_BYTES:
        raise Fault(None, None, f"it is over {MOST_PROOF_BYTES >> 20} MiB, so it is not a proof")
    refuse_newer(content)
    try:
        proof: Inclusion | Consistency = msgspec.json.decode(content, type=Inclusion | Consistency)
    except (ValueError, RecursionError) as error:
        raise Fault(None, None, f"it is not a proof that `nursery prove` wrote: {error}") from None
    return proof


def _check(proof: Inclusion | Consistency, outside: Outside) -> Verification:
    try:
        key = VerifierKey.parse(proof.key)
        notes = [proof.earlier, proof.checkpoint] if isinstance(proof, Consistency) else [proof.checkpoint]
        signed = [key.open(note) for note in notes]
    except BadNote as error:
        raise Fault(None, None, f"its key or a checkpoint is bad: {error}") from None
    trust.check_key(outside, key)
    last, disclosed = signed[-1], []
    if isinstance(proof, Consistency):
        _check_consistency(proof.path, signed[0], last)
    else:
        disclosed = _check_inclusion(proof, last)
    kept = _among(trust.open_kept(outside.kept, key, last.origin), signed) if outside.kept else None
    anchors = trust.check_anchors(((last.size, a.kind, a.receipt) for a in proof.anchors), lambda _: last, outside)
    problems = [Problem.of(fault) for fault in trust.anchor_faults(anchors, outside)]
    found = Verification(False, "none", False, problems, trust.anchor_warnings(anchors), len(disclosed), str(key))
    found = replace(found, subject="proof", origin=one_line(last.origin), anchors=anchors)
    if problems:
        return found
    level, shows = trust.established(outside, kept, anchors)
    return replace(found, ok=True, trust=level, shows=shows, checkpoints=[c.size for c in signed], disclosed=disclosed)


def _among(kept: Checkpoint, signed: Sequence[Checkpoint]) -> Checkpoint:
    if kept in signed:
        return kept
    if any(kept.size == checkpoint.size for checkpoint in signed):
        raise Fault(RUN_LOG, kept.size - 1, "the history forks: its key also signed the kept checkpoint, of this size")
    raise Fault(None, None, f"it says nothing of the kept checkpoint. Ask for a proof made with --at {kept.size}")


def _check_consistency(path: Sequence[bytes], earlier: Checkpoint, later: Checkpoint) -> None:
    holds = merkle.extends(root=later.root, size=later.size, earlier_root=earlier.root, earlier=earlier.size, path=path)
    if earlier.origin != later.origin or not holds:
        raise Fault(None, None, f"the proof is false: it does not lead from checkpoint {earlier.size} to {later.size}")


def _check_inclusion(proof: Inclusion, checkpoint: Checkpoint) -> list[Disclosed]:
    roots = {RUN_LOG: Head(checkpoint.size, checkpoint.root.hex())}
    if proof.heads:
        roots = _included(proof.heads, roots).bound() | roots
    bodies = [_included(shown, roots) for shown in proof.entries]
    return [Disclosed(b.log, b.seq, shown.body, shown.data) for b, shown in zip(bodies, proof.entries, strict=True)]


def _included(shown: Shown, roots: dict[str, Head]) -> Heads:
    raw = shown.body.encode()
    body = parse(raw, Heads, None, None)
    if body.data != (None if shown.data is None else sha256(shown.data).hexdigest()):
        raise Fault(body.log, body.seq, "the proof is false: the entry's data does not match its hash")
    if (head := roots.get(body.log)) is None:
        raise Fault(body.log, body.seq, "the proof is false: nothing in it binds the entry's log")
    root = bytes.fromhex(head.root) if HEX_HASH.fullmatch(head.root) else b""
    if not merkle.includes(root=root, size=head.size, index=body.seq, leaf=merkle.leaf_hash(raw), path=shown.path):
        raise Fault(body.log, body.seq, "the proof is false: the entry's path does not lead to the signed root")
    return body
