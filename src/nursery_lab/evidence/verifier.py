"""Checks a folder against itself, and then against what the auditor brought. It runs no code from the folder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from nursery_lab.evidence import trust
from nursery_lab.evidence.audit import Audit
from nursery_lab.evidence.blame import blame
from nursery_lab.evidence.bodies import heads_at
from nursery_lab.evidence.faults import Fault, Unreadable
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.limits import Budget
from nursery_lab.evidence.merkle import Tree, leaf_hash
from nursery_lab.evidence.notes import Checkpoint
from nursery_lab.evidence.reader import Reader, read
from nursery_lab.evidence.results import Anchor, Problem, Tail, Verification, one_line
from nursery_lab.evidence.trust import Outside
from nursery_lab.evidence.walk import Rules

__all__ = ["Problem", "Verification", "verify"]

_MOST_STRAYS_NAMED = 10


def verify(folder: Path, rules: Rules[Any], outside: Outside, *, allow_unsealed: bool = False) -> Verification:
    """Check a folder, and hold its entries to `rules`."""
    try:
        with read(folder, Budget()) as reader:
            reader.check_file()
            audit = None
            try:
                audit = Audit(reader, rules)
                audit.check()
                warnings = rules.finish()
            except Unreadable:
                raise
            except Fault as fault:
                faults = [fault]
                with suppress(Unreadable):  # with no time left to look closer, the first fault still stands
                    faults = blame(reader, fault)
                return _failed(faults, audit)
            return _against_outside(reader, audit, outside, warnings, allow_unsealed)
    except Fault as fault:
        return _failed([fault], None)


def _failed(faults: list[Fault], audit: Audit | None) -> Verification:
    found = Verification(False, "none", False, [Problem.of(fault) for fault in faults], [], 0, None)
    return _described(found, audit) if audit else found


def _described(found: Verification, audit: Audit) -> Verification:
    key, origin = one_line(str(audit.key)), one_line(audit.origin)
    return replace(found, sealed=audit.sealed, entries=audit.walk.entries, key=key, origin=origin)


@contextmanager
def _noting(faults: list[Fault]) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        faults.append(fault)


def _against_outside(
    reader: Reader, audit: Audit, outside: Outside, warnings: list[str], allow_unsealed: bool
) -> Verification:
    """For a folder that agrees with itself. These checks are independent, so each is made."""
    faults: list[Fault] = []
    anchors: list[Anchor] = []
    kept = None
    with _noting(faults):
        trust.check_key(outside, audit.key)
    with _noting(faults):
        kept = _extended(reader, audit, outside.kept) if outside.kept else None
    if not (audit.sealed or allow_unsealed):
        faults.append(
            Fault(RUN_LOG, None, "there is no seal: it is unfinished (see `nursery resume`), or was cut back")
        )
    with _noting(faults):
        anchors = trust.check_anchors(reader.anchors(), _checkpoints(reader, audit), outside)
        faults += trust.anchor_faults(anchors, outside)
    anchored = trust.last_confirmed(anchors)
    unsigned, unanchored = _after(reader, audit, audit.signed), _after(reader, audit, anchored.size if anchored else 0)
    unkept = _after(reader, audit, kept.size) if kept else None
    warnings = [
        *warnings,
        *_tail_warning(unsigned, "the last checkpoint, so anyone could have written them"),
        *_tail_warning(unkept or [], "the kept checkpoint"),
        *_tail_warning(unanchored if anchored else [], "the last confirmed anchor"),
        *trust.anchor_warnings(anchors),
        *_stray_blobs(reader, audit),
    ]
    level, shows = ("none", []) if faults else trust.established(outside, kept, anchors)
    return replace(
        _failed(faults, audit),
        ok=not faults,
        trust=level,
        shows=shows,
        warnings=[one_line(warning, 1200) for warning in warnings],
        checkpoints=[audit.signed],
        unsigned=unsigned,
        unkept=unkept,
        unanchored=unanchored,
        anchors=anchors,
    )


def _checkpoints(reader: Reader, audit: Audit) -> Callable[[int], Checkpoint | None]:
    def checkpoint_of(size: int) -> Checkpoint | None:
        reader.budget.check()
        note = reader.note(size)
        return audit.key.open(note) if note else None

    return checkpoint_of


def _extended(reader: Reader, audit: Audit, note: str) -> Checkpoint:
    kept = trust.open_kept(note, audit.key, audit.origin)
    if not kept.size:
        raise Fault(None, None, "the kept checkpoint covers no entry")
    tree = Tree()
    for row in islice(reader.stored(RUN_LOG), kept.size):
        tree.add(leaf_hash(row.body or b""))
    if tree.size < kept.size:
        problem = f"it is missing, though the kept checkpoint has size {kept.size}: the run was rolled back, or forks"
        raise Fault(RUN_LOG, tree.size, problem)
    if tree.root() != kept.root:
        problem = "the history forks at or before it: the run's key signed the kept checkpoint, and this other one too"
        raise Fault(RUN_LOG, kept.size - 1, problem)
    return kept


def _after(reader: Reader, audit: Audit, size: int) -> list[Tail]:
    """The entries that a checkpoint of this size does not cover."""
    heads = heads_at(reader, size)[0].bound() if size else {}
    covered = {log: head.size for log, head in heads.items()} | {RUN_LOG: size}
    ends = ((log, covered.get(log, 0), end) for log, end in sorted(audit.walk.sizes().items()))
    return [Tail(log, first, end - first) for log, first, end in ends if end > first]


def _tail_warning(tails: list[Tail], what: str) -> list[str]:
    places = ", ".join(f"{tail.log} from {tail.first}" for tail in tails)
    return [f"{sum(tail.entries for tail in tails):,} entries come after {what}: {places}"] if tails else []


def _stray_blobs(reader: Reader, audit: Audit) -> list[str]:
    strays = sorted(reader.blob_names() - audit.walk.blobs)
    more = [f"nor {len(strays) - _MOST_STRAYS_NAMED:,} more blobs"] if len(strays) > _MOST_STRAYS_NAMED else []
    return [f"no entry names blob {name}" for name in strays[:_MOST_STRAYS_NAMED]] + more
