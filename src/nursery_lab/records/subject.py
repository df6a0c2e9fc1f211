"""What a folder of evidence claims to be about. A run names no subject."""

from pathlib import Path

import msgspec

from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.limits import Budget
from nursery_lab.evidence.reader import read

OF_MANY_RUNS = {"study": "a study", "studies": "a manifest over studies"}


class _Subject(msgspec.Struct):
    subject: str


def subject_of(folder: Path) -> str | None:
    try:
        with read(folder, Budget()) as reader:
            return msgspec.json.decode(reader.body(RUN_LOG, 0) or b"", type=_Subject).subject
    except (Fault, ValueError, RecursionError):
        return None
