"""The whole check of a run's folder: its hashes and signatures, and the rules of play."""

from pathlib import Path

from nursery_lab.evidence import verifier
from nursery_lab.evidence.notes import VerifierKey
from nursery_lab.evidence.results import Verification
from nursery_lab.evidence.trust import Outside
from nursery_lab.records.protocol import Protocol


def verify_run(
    folder: Path,
    *,
    key: VerifierKey | None = None,
    allow_unsealed: bool = False,
    kept: str | None = None,
    rpc: str | None = None,
    tsa_cert: bytes | None = None,
) -> Verification:
    return verifier.verify(folder, Protocol(), Outside(key, kept, rpc, tsa_cert), allow_unsealed=allow_unsealed)
