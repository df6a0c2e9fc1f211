"""Finds the runs and studies under a folder."""

import os
import re
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nursery_lab.core.archives import require_folder
from nursery_lab.core.errors import BadInput
from nursery_lab.evidence.layout import BLOBS, DATABASE
from nursery_lab.watch.watched import Onlooker, Watched

_MOST_DEPTH = 5  # a study's run lies three below it
_MOST_FOLDERS = 20_000
_CHECKING_SECONDS = 0.3


class Shelf:
    """A run is known by its folder's inode, so the page stays with it when its study moves it."""

    def __init__(self, root: Path, onlooker: Onlooker) -> None:
        if root.exists():  # one that is not there yet is waited for
            require_folder(root, "a run's folder, a study's, or one that holds runs")
        self.root = root
        self._onlooker = onlooker
        self._known: dict[str, Watched] = {}
        self._lock = threading.Lock()

    def runs(self) -> list[Watched]:
        """In the order of their names, with numbers as numbers."""
        with self._lock:
            found = {}
            for folder in _holders(self.root):
                if key := _key(folder):
                    found[key] = run = self._known.get(key) or Watched(key, folder, self._onlooker)
                    run.folder = folder
            self._known = found
        return sorted(found.values(), key=lambda run: re.sub(r"\d+", lambda n: n[0].zfill(20), str(run.folder)))

    def find(self, key: str) -> Watched:
        if key not in self._known or _key(self._known[key].folder) != key:
            self.runs()
        if (run := self._known.get(key)) is None:
            raise BadInput(f"This run is no longer under {self.root}.")
        return run

    def name(self, run: Watched) -> str:
        return self.root.resolve().name if run.folder == self.root else run.folder.relative_to(self.root).as_posix()


def check_some(runs: list[Watched]) -> None:
    """Verifying is real work, so it waits while any of them plays."""
    if any(run.glance().state == "playing" for run in runs):
        return
    deadline = time.monotonic() + _CHECKING_SECONDS
    for run in runs:
        if time.monotonic() < deadline:
            run.check()


def _holders(root: Path) -> Iterator[Path]:
    """Nearest first. Links are not followed, since they lead out of the folder."""
    waiting = deque([(root, 0)])
    for _ in range(_MOST_FOLDERS):
        if not waiting:
            return
        folder, depth = waiting.popleft()
        with suppress(OSError), os.scandir(folder) as listing:
            for item in listing:
                if item.name == DATABASE:
                    yield folder
                elif depth < _MOST_DEPTH and item.name != BLOBS and item.name[0] != "." and _is_folder(item):
                    waiting.append((folder / item.name, depth + 1))


def _is_folder(item: os.DirEntry[str]) -> bool:
    return item.is_dir(follow_symlinks=False)


def _key(folder: Path) -> str | None:
    try:
        found = folder.stat()
    except OSError:
        return None
    return f"{found.st_dev:x}-{found.st_ino:x}"
