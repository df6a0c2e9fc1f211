"""Evidence format 1: the files of a folder, and the fields that every entry has."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

FORMAT = 1
DATABASE = "evidence.sqlite"
WRITE_AHEAD_LOG, LOG_INDEX = f"{DATABASE}-wal", f"{DATABASE}-shm"
LOCK = "writer.lock"
BLOBS = "blobs"
DRAFT = f"{BLOBS}/partial"
RUN_LOG = "run"

TABLES = {
    "entries": "(log TEXT, seq INTEGER, body BLOB, data BLOB, PRIMARY KEY (log, seq))",
    "checkpoints": "(size INTEGER PRIMARY KEY, note TEXT)",
    "anchors": "(size INTEGER, kind TEXT, receipt BLOB)",
}

canonical = msgspec.json.Encoder(order="sorted").encode
"""RFC 8785, for the values that a body may hold: ASCII keys, integers within 2^53, and no floats."""


class Ref(msgspec.Struct, frozen=True, gc=False):
    """Names an earlier entry, in any log."""

    log: str
    seq: int
    leaf: str


class Stamp(NamedTuple):
    """What appending gives back: the entry's reference, and the hash of its data."""

    ref: Ref
    data: str | None


class Head(msgspec.Struct, frozen=True):
    size: int
    root: str


def compose_body(
    kind: str, fields: Mapping[str, Any], data: bytes | None, refs: Sequence[Ref], blobs: Sequence[str]
) -> dict[str, Any]:
    """What an entry says, without the fields that place it in its log: `log`, `seq`, `prev` and `salt`."""
    body = {**fields, "kind": kind, "data": None if data is None else sha256(data).hexdigest()}
    if refs:
        body["refs"] = refs
    if blobs:
        body["blobs"] = blobs
    return body
