"""Where this operator's studies lie. It only points: what a study found is always read from its evidence."""

import logging
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from nursery_lab.evidence.audit import identity
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.limits import Budget
from nursery_lab.evidence.reader import read
from nursery_lab.evidence.results import Verification
from nursery_lab.evidence.trust import Outside
from nursery_lab.lab.home import home
from nursery_lab.records.study_log import StudyLog
from nursery_lab.records.study_verification import verify_log, verify_study

ORIGIN = "nursery-lab/study/"
"""How every study's origin begins."""

_log = logging.getLogger("nursery_lab")


class Sealed(NamedTuple):
    folder: Path
    found: Verification
    log: StudyLog


def new_origin() -> str:
    return ORIGIN + os.urandom(16).hex()


def note_study(origin: str, folder: Path) -> None:
    """One file to a study, so that writers never meet, and a moved study replaces its own note."""
    path = home() / "studies" / origin.rpartition("/")[2]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(folder.resolve()))
    except OSError as error:
        _log.warning("The notebook will not list this study: %s cannot be written (%s).", path, error.strerror)


def notes() -> dict[str, Path]:
    """Each registered study's origin, and where it last was. Another may since have taken that place."""
    folders = {}
    for path in sorted((home() / "studies").glob("*"), key=lambda path: path.lstat().st_mtime_ns):
        with suppress(OSError):
            if not path.name.startswith("."):
                folders[ORIGIN + path.name] = Path(os.fsdecode(path.read_bytes()))
    return folders


def origin_at(folder: Path) -> str | None:
    """What the evidence there claims to be, if any can be read."""
    try:
        with read(folder, Budget()) as reader:
            return identity(reader)[0]
    except Fault:
        return None


def sealed_studies() -> list[Sealed]:
    """Those whose own logs verify, oldest first."""
    studies = (Sealed(folder, *verify_log(folder)) for folder in dict.fromkeys(notes().values()))
    sealed = [study for study in studies if study.found.ok and study.found.sealed]
    return sorted(sealed, key=lambda study: study.log.registration.started)


def runs_verify(folder: Path) -> bool:
    """A study may have many runs to check, so a pass is remembered for as long as no file of it changes."""
    try:
        files = sorted((str(path), (s := path.lstat()).st_size, s.st_ctime_ns) for path in folder.rglob("*"))
    except OSError:
        return False
    memo = home() / "verified" / sha256(repr(files).encode(errors="replace")).hexdigest()
    if memo.exists():
        return True
    if not verify_study(folder, Outside())[0].ok:
        return False
    with suppress(OSError):
        memo.parent.mkdir(exist_ok=True)
        memo.touch()
    return True
