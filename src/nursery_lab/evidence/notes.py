"""Checkpoints as C2SP `tlog-checkpoint` texts inside C2SP `signed-note`s, signed with Ed25519."""

import re
from base64 import b64decode, b64encode
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_ED25519 = b"\x01"
_KEY = re.compile(r"([^\s+\ud800-\udfff]{1,200})\+([0-9a-f]{8})\+(\S+)")
_NOTE = re.compile(r"([^\x00-\x1f]+)\n(0|[1-9][0-9]{0,17})\n(\S+)\n\n((?:— [^\s+]+ \S+\n){1,100})")


class BadNote(ValueError):
    """A key or a note that is malformed, or a signature that does not hold."""


def _text64(raw: bytes) -> str:
    return b64encode(raw).decode()


def _bytes64(text: str) -> bytes:
    try:
        raw = b64decode(text, validate=True)
    except ValueError:
        raise BadNote("it holds something that is not base64") from None
    if _text64(raw) != text:  # spare bits would let one value be spelt in several ways
        raise BadNote("it holds base64 that is not in its standard form")
    return raw


@dataclass(frozen=True)
class Checkpoint:
    origin: str
    size: int
    root: bytes

    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{_text64(self.root)}\n"


def _split(note: str) -> tuple[Checkpoint, list[str]]:
    if not (parts := _NOTE.fullmatch(note)):
        raise BadNote("it is not a signed checkpoint")
    return Checkpoint(parts[1], int(parts[2]), _bytes64(parts[3])), parts[4].splitlines()


def saved_note(content: bytes) -> str:
    """A note as it was signed, from a file that an editor, a mail program or a shell has been through."""
    wide = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    try:
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = content.decode("cp1252", errors="replace")
    note = "".join(f"{line.strip()}\n" for line in text.strip().splitlines())
    _split(note)
    return note


@dataclass(frozen=True)
class VerifierKey:
    name: str
    public: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := _KEY.fullmatch(text)):
            raise BadNote("it is not of the form name+id+key")
        material = _bytes64(parts[3])
        key = cls(parts[1], material[1:])
        if len(material) != 33 or material[:1] != _ED25519 or key.id.hex() != parts[2]:
            raise BadNote("it is not an Ed25519 key that matches its id")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + _ED25519 + self.public).digest()[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{_text64(_ED25519 + self.public)}"

    def open(self, note: str) -> Checkpoint:
        """The checkpoint in a note that this key signed. Other signatures, a witness's say, are skipped."""
        checkpoint, lines = _split(note)
        for line in lines:
            _, name, encoded = line.split(" ")
            signature = _bytes64(encoded)
            if (name, signature[:4]) == (self.name, self.id):
                try:
                    Ed25519PublicKey.from_public_bytes(self.public).verify(signature[4:], checkpoint.text().encode())
                except InvalidSignature:
                    raise BadNote("its signature is wrong") from None
                return checkpoint
        raise BadNote(f"it is not signed by {self.name}")


class Signer:
    def __init__(self, secret: bytes) -> None:
        """`secret` is 32 random bytes. The key's name comes from the key, so it tells nothing of a machine."""
        self._private = Ed25519PrivateKey.from_private_bytes(secret)
        public = self._private.public_key().public_bytes_raw()
        self.key = VerifierKey(f"nursery-{sha256(public).hexdigest()[:8]}", public)

    def sign(self, checkpoint: Checkpoint) -> str:
        text = checkpoint.text()
        return f"{text}\n— {self.key.name} {_text64(self.key.id + self._private.sign(text.encode()))}\n"
