"""Makes proofs from a folder. Each path takes one pass over a log, and holds only a few hashes."""

from collections.abc import Iterator, Sequence

from nursery_lab.evidence import merkle
from nursery_lab.evidence.audit import identity
from nursery_lab.evidence.bodies import heads_at
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.proofs import Consistency, Inclusion, Receipt, Shown
from nursery_lab.evidence.reader import Reader


def prove_entries(reader: Reader, log: str, seqs: Sequence[int], size: int) -> Inclusion:
    """That these entries of `log` belong to the checkpoint of this size."""
    note, heads, covered = note_of(reader, size), None, size
    if log != RUN_LOG:
        body, _ = heads_at(reader, size)
        heads = _shown(reader, RUN_LOG, body.seq, size)
        covered = body.bound()[log].size if log in body.bound() else 0
    entries = [_shown(reader, log, seq, covered) for seq in seqs]
    key = str(identity(reader)[1])
    return Inclusion(format=1, key=key, checkpoint=note, anchors=_receipts(reader, size), heads=heads, entries=entries)


def prove_extension(reader: Reader, earlier: int, size: int) -> Consistency:
    return Consistency(
        format=1,
        key=str(identity(reader)[1]),
        checkpoint=note_of(reader, size),
        anchors=_receipts(reader, size),
        earlier=note_of(reader, earlier),
        path=merkle.consistency_path(_leaves(reader, RUN_LOG), earlier=earlier, size=size),
    )


def note_of(reader: Reader, size: int) -> str:
    if size < 1 or (note := reader.note(size)) is None:
        raise Fault(RUN_LOG, None, f"there is no checkpoint of size {size}")
    return note


def _shown(reader: Reader, log: str, seq: int, size: int) -> Shown:
    if (raw := reader.body(log, seq)) is None or (row := reader.row(log, seq)) is None:
        raise Fault(log, seq, "there is no such entry")
    if not 0 <= seq < size:
        raise Fault(log, seq, "it comes after the checkpoint, which therefore does not sign it")
    data = row.data if isinstance(row.data, bytes) else None
    return Shown(raw.decode(errors="replace"), data, merkle.inclusion_path(_leaves(reader, log), index=seq, size=size))


def _leaves(reader: Reader, log: str) -> Iterator[bytes]:
    return (merkle.leaf_hash(row.body or b"") for row in reader.stored(log))


def _receipts(reader: Reader, size: int) -> list[Receipt]:
    return [Receipt(kind, receipt) for of, kind, receipt in reader.anchors() if of == size]
