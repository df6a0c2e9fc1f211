"""Gathers every study of the operator's home into one folder, under one signed log."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from nursery_lab.core.causes import describe
from nursery_lab.core.errors import BadInput
from nursery_lab.evidence.layout import DATABASE, FORMAT, LOCK, RUN_LOG
from nursery_lab.evidence.lock import FolderInUse, locked
from nursery_lab.evidence.notes import Signer
from nursery_lab.evidence.trust import Outside
from nursery_lab.evidence.writer import Writer
from nursery_lab.records.study_entries import folder_name
from nursery_lab.records.study_manifest import STUDIES, SUBJECT
from nursery_lab.records.study_verification import is_study, last_checkpoint, verify_log, verify_study
from nursery_lab.runs.home import home, operator_signer
from nursery_lab.runs.play import choose_folder
from nursery_lab.studies.conducting import Tell
from nursery_lab.studies.reading import require_sound
from nursery_lab.studies.registrar import now
from nursery_lab.studies.registry import notes, origin_at


class Listed(msgspec.Struct, frozen=True):
    """One registered study. Its `folder` is under `studies`; one with none has a `reason`."""

    origin: str
    name: str = ""
    key: str | None = None
    checkpoint: str | None = None
    folder: str | None = None
    sealed: bool = False
    reason: str | None = None


class Gathered(msgspec.Struct, frozen=True):
    """What `nursery manifest --json` prints. ok: every registered study is held, and sealed."""

    ok: bool
    folder: str
    origin: str
    key: str
    studies: list[Listed]


def write_manifest(out: Path | None, tell: Tell) -> Gathered:
    """The folder appears whole or not at all. A study that is gone, or fails, is listed as such, never dropped."""
    folder, registered = choose_folder(out, "manifest"), notes()
    if not registered:
        raise BadInput(f"{home()} has a note of no study. Play one, or set NURSERY_HOME to the home that did.")
    for place in registered.values():
        if folder.resolve().is_relative_to(place) and is_study(place):
            raise BadInput(f"{folder} is inside the study {place}. Choose another with --out.")
    signer, origin = operator_signer(), _new_origin()
    try:
        folder.resolve().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".manifest-", dir=folder.resolve().parent) as scratch:
            draft, studies = Path(scratch, "draft"), []
            (draft / STUDIES).mkdir(parents=True)
            for number, (study, place) in enumerate(registered.items(), 1):
                tell(f"{number:,} of {len(registered):,}  {place}")
                studies.append(_gather(study, place, Path(scratch, str(number)), draft / STUDIES))
            _sign(draft, signer, origin, studies)
            draft.rename(folder.resolve())
    except (OSError, sqlite3.OperationalError) as error:
        raise BadInput(f"{folder} cannot be written ({describe(error)}). Choose another with --out.") from None
    shown = str(folder).encode(errors="replace").decode()
    return Gathered(all(study.sealed for study in studies), shown, origin, str(signer.key), studies)


def folder_stem(name: str) -> str:
    return name if name.isascii() and name.isalnum() else folder_name(name).partition(".")[0]


def sign_in_place(folder: Path) -> None:
    """Over the studies that already lie in the folder's `studies`. The log appears whole or not at all."""
    studies = []
    for place in sorted(filter(is_study, (folder / STUDIES).iterdir())):
        found, log = verify_log(place)
        require_sound(place, found)
        checkpoint = last_checkpoint(place, found)
        studies.append(Listed(str(found.origin), log.plan.name, found.key, checkpoint, place.name, found.sealed))
    with tempfile.TemporaryDirectory(prefix=".manifest-", dir=folder) as scratch:
        _sign(Path(scratch), operator_signer(), _new_origin(), studies)
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == DATABASE):
            if file.name != LOCK:
                file.replace(folder / file.name)


def _new_origin() -> str:
    return f"nursery-lab/{SUBJECT}/{os.urandom(16).hex()}"


def _gather(origin: str, place: Path, copy: Path, held: Path) -> Listed:
    """It is the copy that is verified, since that is what the manifest vouches for."""
    if origin_at(place) != origin:
        return Listed(origin, reason="its folder is gone, cannot be read, or holds another study")
    try:
        with locked(place):
            shutil.copytree(place, copy, symlinks=True, ignore=_special_files)
    except FolderInUse:
        raise BadInput(f"{place} is being written by another process. Wait for it, or stop it first.") from None
    copy.chmod(copy.stat().st_mode | 0o700)  # a read-only folder cannot be moved
    found, log = verify_study(copy, Outside(), allow_unsealed=True)
    if not found.ok:
        return Listed(origin, reason=f"it does not verify: {found.problems[0].problem}")
    name, checkpoint = log.plan.name, last_checkpoint(copy, found)
    folder = f"{folder_stem(name):.40}-{folder_name(origin)[-12:]}"
    copy.rename(held / folder)
    return Listed(origin, name, found.key, checkpoint, folder, found.sealed)


def _special_files(folder: str, names: list[str]) -> list[str]:
    """Such as the socket that a killed run leaves."""
    return [LOCK, *(name for name in names if not ((path := Path(folder, name)).is_file() or path.is_dir()))]


def _sign(folder: Path, signer: Signer, origin: str, studies: list[Listed]) -> None:
    with closing(Writer(folder, signer, origin, ())) as writer:
        head = {"format": FORMAT, "subject": SUBJECT, "origin": origin, "key": str(signer.key), "time": now()}
        writer.append(RUN_LOG, "manifest", head)
        for study in studies:
            writer.append(RUN_LOG, "study", msgspec.structs.asdict(study))
        writer.checkpoint(seal={"ending": "finished", "reason": None, "time": now()})
