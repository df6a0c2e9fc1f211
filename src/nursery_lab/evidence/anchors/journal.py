"""Every transaction that an account signed, on disk before it is sent. It is what prevents paying twice."""

from pathlib import Path

import msgspec

from nursery_lab.evidence.anchors.outcome import AnchorError
from nursery_lab.evidence.durable import write_durably


class Attempt(msgspec.Struct, frozen=True):
    """One signed transaction. `price` and `tip` are its most wei for each unit of gas.

    mined: it was seen in a block, so a folder may hold a receipt that names it.
    """

    digest: str
    nonce: int
    price: int
    tip: int
    transaction: str
    raw: str
    mined: bool = False


class Journal:
    """One account on one chain, with a file for each attempt. Hold the lock on `folder` while you use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._attempts = {path.stem: _load(path) for path in folder.glob("*.json")}

    def attempts(self) -> list[Attempt]:
        """By nonce, and then from the lowest bid to the highest."""
        return sorted(self._attempts.values(), key=lambda attempt: (attempt.nonce, attempt.price))

    def write(self, attempt: Attempt) -> None:
        path = self._folder / f"{attempt.transaction}.json"
        write_durably(path, msgspec.json.encode(attempt), draft=self._folder / "draft")
        self._attempts[attempt.transaction] = attempt


def _load(path: Path) -> Attempt:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Attempt)
    except msgspec.DecodeError:
        raise AnchorError(f"the journal's file {path.name} is damaged; move it out of NURSERY_HOME") from None
