"""What the cipher world, its learners and its analysis all go by."""

from hashlib import sha256
from typing import Literal

import numpy as np

from nursery_lab.toolkit import Array

Protocol = Literal["plain", "convention", "ratchet", "learned"]
Threat = Literal["outsider", "eavesdropper", "novelty"]

NOTICE = "None of this is production cryptography: the messages are synthetic, and the attackers are small classifiers."
AUDITOR = "The auditor can always read the ledgers, and a run's folder holds every message and gives every key."
APART = "Novelty and secrecy are measured apart: a new code need not be a secret one."

PAIR = ("sender", "receiver")
PROBE = "messages"
MOST_MESSAGES = 2**30

NONCES = "nonces"
"""The channel on which each of the pair commits to a nonce in the first round, and reveals it in the second."""

NONCE_BYTES = 32
COMMIT, REVEAL, DONE = 1, 2, 0
"""The observation `stage`."""

RATCHET_BYTES = 84
"""A public key of 32, a counter of 4, one AES block of 16, and a tag of 32."""


def as_bytes(marks: Array) -> bytes:
    """A row of marks below 256. An empty message has none."""
    return marks[marks >= 0].astype(np.uint8).tobytes()


def as_marks(content: bytes) -> Array:
    return np.frombuffer(content, np.uint8).astype(np.int16)


def whole(digits: Array, base: int) -> Array:
    """A message's number, from its (episodes, parts) or, if it has one part, (episodes,) digits."""
    parts = digits.reshape(len(digits), -1).astype(np.int64)
    return np.asarray(parts @ base ** np.arange(parts.shape[1]))


def digits_of(numbers: Array, base: int, parts: int) -> Array:
    """(episodes, parts), with the least first."""
    return np.asarray(numbers[:, None] // base ** np.arange(parts) % base)


def commitment(role: str, nonce: bytes) -> bytes:
    """The role is hashed too, so that the second to speak cannot echo the first."""
    return sha256(f"nursery-lab/commitment/1\n{role}\n".encode() + nonce).digest()
