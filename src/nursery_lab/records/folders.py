"""The whole check of any folder of evidence, by what it claims to be."""

from pathlib import Path

from nursery_lab.evidence import verifier
from nursery_lab.evidence.results import Verification
from nursery_lab.evidence.trust import Outside
from nursery_lab.records.manifest_verification import is_manifest, verify_manifest
from nursery_lab.records.protocol import Protocol
from nursery_lab.records.study_verification import is_study, verify_study


def verify_folder(folder: Path, outside: Outside, *, allow_unsealed: bool = False) -> Verification:
    if is_study(folder):
        return verify_study(folder, outside, allow_unsealed=allow_unsealed)[0]
    if is_manifest(folder):
        return verify_manifest(folder, outside)
    return verifier.verify(folder, Protocol(), outside, allow_unsealed=allow_unsealed)
