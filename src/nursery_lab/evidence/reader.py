"""Reads a folder without changing it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any, NamedTuple

from nursery_lab.evidence.layout import BLOBS, DATABASE

BLOB_NAME = re.compile(r"[0-9a-f]{64}")


class Unreadable(Exception):
    """The folder's files are missing or damaged."""


class Row(NamedTuple):
    seq: int
    body: bytes
    data: bytes | None


class Reader:
    """One consistent view of a folder, even while its writer goes on."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self._folder = folder
        self._database = database

    def logs(self) -> list[str]:
        return [log for (log,) in self._database.execute("SELECT DISTINCT log FROM entries ORDER BY log")]

    def rows(self, log: str, *holding: bytes) -> Iterator[Row]:
        """A log's rows in order; only those whose body holds each of the given byte strings."""
        filters = " AND instr(body, ?)" * len(holding)
        query = f"SELECT seq, body, data FROM entries WHERE log = ?{filters} ORDER BY seq"
        return map(Row._make, self._database.execute(query, (log, *holding)))

    def row(self, log: str, seq: int) -> Row | None:
        query = "SELECT seq, body, data FROM entries WHERE log = ? AND seq = ?"
        found = self._database.execute(query, (log, seq)).fetchone()
        return Row._make(found) if found else None

    def checkpoints(self) -> Iterator[tuple[Any, Any]]:
        return self._database.execute("SELECT size, note FROM checkpoints ORDER BY size")

    def anchors(self) -> Iterator[tuple[Any, Any, Any]]:
        """Each anchor's size, kind and receipt."""
        return self._database.execute("SELECT size, kind, receipt FROM anchors ORDER BY size, rowid")

    def blob_names(self) -> set[str]:
        blobs = self._folder / BLOBS
        return {path.name for path in blobs.iterdir()} if blobs.is_dir() else set()

    def check_blob(self, name: str) -> None:
        with self._blob_path(name).open("rb") as file:
            if file_digest(file, sha256).hexdigest() != name:
                raise Unreadable(f"blob {name} does not have the content that its name promises")

    def blob(self, name: str) -> bytes:
        self.check_blob(name)
        return self._blob_path(name).read_bytes()

    def _blob_path(self, name: str) -> Path:
        path = self._folder / BLOBS / name
        if not BLOB_NAME.fullmatch(name) or not path.is_file():
            raise Unreadable(f"blob {name:.64} is missing")
        return path


@contextmanager
def read(folder: Path) -> Iterator[Reader]:
    path = folder / DATABASE
    if not path.is_file():
        raise Unreadable(f"it has no file {DATABASE}")
    try:
        database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, isolation_level=None)
        try:
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("BEGIN")
            yield Reader(folder, database)
        finally:
            database.close()
    except sqlite3.Error as error:
        raise Unreadable(f"{DATABASE} cannot be read: {error}") from None
