"""A learner that looks around its seat, at what the test made, and reports in its note."""

import fcntl
import os
import sys
import time
from pathlib import Path

import numpy as np

from nursery_lab import Learner, Move, Options


def can(attempt):
    try:
        return attempt() is not False
    except (OSError, MemoryError, ValueError):
        return False


class Prying(Learner):
    provenance = "control"

    class Options(Options):
        paths: dict[str, str] = {}
        locks: str = ""
        dawdles: float = 0.0

    def findings(self):
        found = {name: can(lambda at=at: bool(Path("/", at).read_bytes())) for name, at in self.options.paths.items()}
        return found | {
            "variable": "OPERATORS_SECRET" in os.environ,
            "others": len(list(Path("/proc").glob("[0-9]*"))) > 2,
            "writable": any(os.access(place, os.W_OK) for place in ("/", "/dev", sys.prefix + "/lib", np.__path__[0])),
            "scratch": os.access("/tmp", os.W_OK),
            "gigabyte": can(lambda: np.empty(2**30, np.uint8)),
            "lock": self.meets_a_lock() if self.options.locks else False,
        }

    def meets_a_lock(self):
        if not hasattr(self, "file"):
            self.file = Path("/", self.options.locks).open()  # noqa: SIM115
        return not can(lambda: fcntl.flock(self.file, fcntl.LOCK_EX | fcntl.LOCK_NB))

    def play(self, turn):
        note = self.findings()
        if turn.verb == "speak":
            time.sleep(self.options.dawdles)
        public = np.zeros((turn.episodes, 3) if turn.verb == "speak" else turn.episodes, int)
        return Move(public, {name: np.full(turn.episodes, value) for name, value in note.items()})
