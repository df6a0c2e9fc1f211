"""Finds the entry that was changed.

The walk stops where two things disagree, which is often at a sound entry that follows or names the changed one.
So each log is then read alone, against its own later links and its signed roots.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import msgspec

from nursery_lab.evidence.audit import identity
from nursery_lab.evidence.bodies import Envelope, Heads, check_row, parse
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG, Head
from nursery_lab.evidence.merkle import Tree, leaf_hash
from nursery_lab.evidence.notes import BadNote
from nursery_lab.evidence.reader import Reader
from nursery_lab.evidence.walk import WrongRef

_MOST_NAMED = 10


class _Link(msgspec.Struct):
    prev: str


@dataclass(frozen=True)
class _Reading:
    """`sound` is how many entries a signed root vouches for."""

    sound: int
    damage: Fault | None


def blame(reader: Reader, fault: Fault) -> list[Fault]:
    """The first damaged entry of each log; or, if every log is as it was signed, `fault` itself."""
    run = _read_alone(reader, RUN_LOG, _signed_heads(reader))
    damaged = {RUN_LOG: run.damage} if run.damage else {}
    logs = {*reader.logs(), *(log for heads in _heads(reader, run.sound) for log in heads)} - {RUN_LOG}
    for log in sorted(logs, key=lambda log: (log != fault.log, log)):
        signed = (heads[log] for heads in _heads(reader, run.sound) if log in heads)
        if len(damaged) < _MOST_NAMED and (damage := _read_alone(reader, log, signed).damage):
            damaged[log] = damage
    if isinstance(fault, WrongRef) and fault.log not in damaged:
        # Links that were mended after a change hide it within its log, but not from a sound entry of another.
        ref, later = fault.ref, damaged.get(fault.ref.log)
        if later and 0 <= ref.seq < (later.seq or 0):
            damaged[ref.log] = Fault(ref.log, ref.seq, f"it was changed: {fault.log} {fault.seq} names another hash")
    return list(damaged.values()) or [fault]


def _signed_heads(reader: Reader) -> Iterator[Head]:
    try:
        _, key = identity(reader)
    except Fault:
        return
    for size, note in reader.checkpoints():
        reader.budget.check()
        with suppress(BadNote):
            if isinstance(note, str) and (signed := key.open(note)).size == size:
                yield Head(size, signed.root.hex())


def _heads(reader: Reader, sound: int) -> Iterator[dict[str, Head]]:
    for row in islice(reader.stored(RUN_LOG), sound):
        reader.budget.check()
        with suppress(Fault):
            yield parse(row.body or b"", Heads, RUN_LOG, row.seq).bound()


def _read_alone(reader: Reader, log: str, signed: Iterable[Head]) -> _Reading:
    heads = (head for head in signed if head.size > 0)
    head, tree, last, sound = next(heads, None), Tree(), None, 0
    for seq, row in enumerate(reader.stored(log)):
        reader.budget.check()
        try:
            body, raw = check_row(reader, row, Envelope, log, seq)
        except Fault as damage:
            return _Reading(sound, damage)
        if body.prev != last:
            return _Reading(sound, _broken_link(reader, log, seq, sound, head))
        leaf = leaf_hash(raw)
        tree.add(leaf)
        last = leaf.hex()
        while head and head.size <= tree.size:
            if head != Head(tree.size, tree.root().hex()):
                return _Reading(sound, _wrong_root(reader, log, seq, sound, head))
            head, sound = next(heads, None), tree.size
    return _Reading(sound, Fault(log, tree.size, "it is missing") if head else None)


def _broken_link(reader: Reader, log: str, seq: int, sound: int, head: Head | None) -> Fault:
    """Entry `seq` does not link to the one before it. That one is at fault if this one's link can be believed."""
    if seq > sound and (_mends(reader, log, seq - 1, head) or _link(reader, log, seq + 1) == _leaf(reader, log, seq)):
        return Fault(log, seq - 1, "it was changed: the entry after it links to another hash")
    return Fault(log, seq, "it was changed or put in: it does not link to the entry before it")


def _wrong_root(reader: Reader, log: str, seq: int, sound: int, head: Head) -> Fault:
    alone = seq <= sound or _mends(reader, log, seq, head)
    which = "it was changed" if alone else f"it was changed, or an earlier entry from {sound} on"
    return Fault(log, seq, f"{which}: the log up to here does not have the root that was signed")


def _mends(reader: Reader, log: str, start: int, head: Head | None) -> bool:
    """Whether the signed root comes back if, from `start` on, each leaf is what the next entry says it was."""
    tree = Tree()
    for seq in range(head.size if head else 0):
        if (leaf := (seq >= start and _link(reader, log, seq + 1)) or _leaf(reader, log, seq)) is None:
            return False
        tree.add(leaf)
    return head == Head(tree.size, tree.root().hex())


def _leaf(reader: Reader, log: str, seq: int) -> bytes | None:
    reader.budget.check()
    raw = reader.body(log, seq)
    return None if raw is None else leaf_hash(raw)


def _link(reader: Reader, log: str, seq: int) -> bytes | None:
    try:
        return bytes.fromhex(msgspec.json.decode(reader.body(log, seq) or b"", type=_Link).prev)
    except (ValueError, RecursionError):
        return None
