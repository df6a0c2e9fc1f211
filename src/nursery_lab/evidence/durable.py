"""Writes a file so that, after a crash, it is either whole or absent."""

import os
from pathlib import Path


def write_durably(path: Path, content: bytes, *, draft: Path) -> None:
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    descriptor = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
