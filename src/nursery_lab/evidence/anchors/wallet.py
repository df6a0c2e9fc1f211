"""The account that pays for anchors. No error from here repeats a key or a password."""

import json
import re
import sys
from collections.abc import Mapping
from typing import Any, Self

from nursery_lab.evidence.anchors.outcome import AnchorError

# Its dependency py_ecc raises the recursion limit so far that deeply nested JSON would crash the interpreter.
_RECURSION_LIMIT = sys.getrecursionlimit()
from eth_account import Account  # noqa: E402

sys.setrecursionlimit(_RECURSION_LIMIT)


class Wallet:
    def __init__(self, secret: bytes) -> None:
        self._account = Account.from_key(secret)
        self.address: str = self._account.address

    @classmethod
    def from_hex(cls, text: str) -> Self:
        digits = text.strip().removeprefix("0x")
        if not re.fullmatch(r"[0-9a-fA-F]{64}", digits) or not 0 < int(digits, 16) < _CURVE_ORDER:
            raise AnchorError("it is not a private key of 64 hex digits")
        return cls(bytes.fromhex(digits))

    @classmethod
    def from_keystore(cls, content: bytes, password: str) -> Self:
        try:
            return cls(bytes(Account.decrypt(json.loads(content), password)))
        except Exception:  # the library raises many kinds, and may quote the file
            raise AnchorError("it is not a keystore file, or the password is wrong") from None

    def sign(self, fields: Mapping[str, Any]) -> tuple[str, str]:
        """A transaction's hash and its signed bytes, both in hex."""
        signed = self._account.sign_transaction(dict(fields))
        return signed.hash.to_0x_hex(), signed.raw_transaction.to_0x_hex()


_CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141  # of secp256k1
