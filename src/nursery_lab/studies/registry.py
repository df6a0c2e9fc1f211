"""Where this operator's studies lie. It only points: what a study found is always read from its evidence."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from nursery_lab.lab.home import home

_log = logging.getLogger("nursery_lab")


def note_study(origin: str, folder: Path) -> None:
    """One file to a study, so that writers never meet, and a moved study replaces its own note."""
    path = home() / "studies" / origin.rpartition("/")[2]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(folder.resolve()))
    except OSError as error:
        _log.warning("The notebook will not list this study: %s cannot be written (%s).", path, error.strerror)


def noted_studies() -> list[Path]:
    folders = []
    for path in sorted((home() / "studies").glob("*"), key=lambda path: path.lstat().st_mtime_ns):
        with suppress(OSError):
            folders.append(Path(os.fsdecode(path.read_bytes())))
    return list(dict.fromkeys(folders))
