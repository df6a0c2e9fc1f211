"""What the run's last checkpoint covers, and the receipts stored beside it."""

from collections import deque
from dataclasses import dataclass

from nursery_lab.evidence.layout import RUN_LOG, Head
from nursery_lab.evidence.notes import VerifierKey
from nursery_lab.records.record import Record


@dataclass(frozen=True)
class Signed:
    """`anchors` has each receipt's checkpoint size and kind, as the folder gives them: no signature covers those."""

    note: str | None
    heads: dict[str, Head]
    anchors: list[tuple[object, object]]
    policies: dict[str, str | None]


def signed(record: Record) -> Signed:
    """For a run that the verifier has accepted."""
    note, heads, policies = None, {}, {}
    for _, note in deque(record.reader.checkpoints(), maxlen=1):
        checkpoint = VerifierKey.parse(str(record.head.key)).open(note)
        heads[RUN_LOG] = Head(checkpoint.size, checkpoint.root.hex())
    for entry in deque(record.entries(RUN_LOG, kind="heads"), maxlen=1):
        heads |= entry.body.heads or {}
    for entry in deque(record.entries(RUN_LOG, kind="snapshot"), maxlen=1):
        policies = entry.body.states or {}
    return Signed(note, heads, [(size, kind) for size, kind, _ in record.reader.anchors()], policies)
