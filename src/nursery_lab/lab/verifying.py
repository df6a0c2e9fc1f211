"""Verification, from the arguments that a user gives."""

from pathlib import Path

from nursery_lab.core.errors import BadInput
from nursery_lab.evidence.notes import BadNote, VerifierKey
from nursery_lab.evidence.verifier import Verification
from nursery_lab.records.verification import verify_run


def verify(folder: str | Path, *, key: str | None = None, allow_unsealed: bool = False) -> Verification:
    """Check a folder's evidence. `key` is the operator's verifier key, got from somewhere you trust."""
    if not Path(folder).is_dir():
        raise BadInput(f"{folder} is not a folder. Give the folder that a run wrote.")
    try:
        trusted = None if key is None else VerifierKey.parse(key.strip())
    except BadNote as error:
        raise BadInput(f"The key cannot be used: {error}. Copy the whole key that the run printed.") from None
    return verify_run(Path(folder), key=trusted, allow_unsealed=allow_unsealed)
