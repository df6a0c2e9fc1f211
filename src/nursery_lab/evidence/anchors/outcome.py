"""What making or checking an anchor can come to."""

from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal

import msgspec

from nursery_lab.evidence.notes import Checkpoint

EVM = "evm"
RFC3161 = "rfc3161"


class AnchorCheck(msgspec.Struct, frozen=True):
    """What one anchor shows.

    public: it is on a chain known to be public. Never true of a timestamp, whose worth is its certificate's.
    sentence: a clause with no capital and no full stop, like the verifier's problems.
    time: the block's or the authority's, as 2026-01-31T12:00:00Z.
    """

    status: Literal["confirmed", "pending", "unchecked", "failed"]
    public: bool
    sentence: str
    time: str | None


class AnchorError(Exception):
    """An anchor could not be made or read. The message is a clause that holds no key and no URL."""


class Unreachable(AnchorError):
    """The other side gave no usable reply, so nothing is known, and asking again may work."""


def digest_of(checkpoint: Checkpoint) -> bytes:
    return sha256(checkpoint.text().encode()).digest()


def failed(sentence: str) -> AnchorCheck:
    return AnchorCheck("failed", False, sentence, None)


def unchecked(sentence: str) -> AnchorCheck:
    return AnchorCheck("unchecked", False, sentence, None)


def utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
