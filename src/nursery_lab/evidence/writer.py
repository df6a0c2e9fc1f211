"""The one writer of a folder."""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from nursery_lab.evidence.layout import BLOBS, DATABASE, RUN_LOG, TABLES, Head, Ref, Stamp, canonical
from nursery_lab.evidence.merkle import Tree, leaf_hash
from nursery_lab.evidence.notes import Checkpoint, Signer


class FolderInUse(Exception):
    """Another process holds the folder's lock."""


class Writer:
    """Appended entries wait in memory, and `commit` stores them in one transaction.

    After an error the object is spent: close it. What was committed stays.
    """

    def __init__(self, folder: Path, signer: Signer, origin: str, logs: Iterable[str]) -> None:
        """Start the logs in `folder`, which must exist and hold no evidence."""
        self._folder = folder
        self._signer = signer
        self._origin = origin
        self._trees = {log: Tree() for log in (RUN_LOG, *logs)}
        self._last: dict[str, str] = {}
        self._waiting: list[tuple[str, int, bytes, bytes | None]] = []
        self._lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            (folder / DATABASE).touch(exist_ok=False)
        except (BlockingIOError, FileExistsError):
            os.close(self._lock)
            raise FolderInUse from None
        (folder / BLOBS).mkdir()
        self._database = sqlite3.connect(folder / DATABASE, isolation_level=None)
        self._database.execute("PRAGMA journal_mode = WAL")
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute("PRAGMA wal_autocheckpoint = 4000")  # pages; each one syncs the disk twice
        self._database.execute("BEGIN")
        for table, columns in TABLES.items():
            self._database.execute(f"CREATE TABLE {table} {columns}")
            for change in ("UPDATE", "DELETE"):
                self._database.execute(
                    f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'evidence is append-only'); END"
                )
        self._database.execute("COMMIT")

    def append(
        self,
        log: str,
        kind: str,
        fields: Mapping[str, Any],
        data: bytes | None = None,
        refs: Sequence[Ref] = (),
        blobs: Sequence[str] = (),
    ) -> Stamp:
        tree = self._trees[log]
        seq = tree.size
        data_hash = None if data is None else sha256(data).hexdigest()
        body = {
            **fields,
            "log": log,
            "seq": seq,
            "prev": self._last.get(log),
            "kind": kind,
            "salt": os.urandom(16).hex(),
            "data": data_hash,
        }
        if refs:
            body["refs"] = refs
        if blobs:
            body["blobs"] = blobs
        encoded = canonical(body)
        leaf = leaf_hash(encoded)
        tree.add(leaf)
        self._last[log] = leaf.hex()
        self._waiting.append((log, seq, encoded, data))
        return Stamp(Ref(log, seq, self._last[log]), data_hash)

    def put_blob(self, content: bytes) -> str:
        """Store `content` durably, ahead of the entry that will name it."""
        name = sha256(content).hexdigest()
        path = self._folder / BLOBS / name
        if not path.exists():
            partial = path.with_name("partial")
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
            sync_folder(path.parent)
        return name

    def commit(self) -> None:
        if self._waiting:
            self._store(None)

    def checkpoint(self, seal: Mapping[str, Any] | None = None) -> None:
        """Bind every log, add the seal if there is one, sign, and sync to disk."""
        heads = {log: Head(tree.size, tree.root().hex()) for log, tree in self._trees.items() if log != RUN_LOG}
        self.append(RUN_LOG, "heads", {"heads": heads})
        if seal is not None:
            self.append(RUN_LOG, "seal", seal)
        run = self._trees[RUN_LOG]
        self._database.execute("PRAGMA synchronous = FULL")
        self._store((run.size, self._signer.sign(Checkpoint(self._origin, run.size, run.root()))))
        self._database.execute("PRAGMA synchronous = NORMAL")

    def _store(self, checkpoint: tuple[int, str] | None) -> None:
        self._database.execute("BEGIN")
        self._database.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", self._waiting)
        if checkpoint:
            self._database.execute("INSERT INTO checkpoints VALUES (?, ?)", checkpoint)
        self._database.execute("COMMIT")
        self._waiting.clear()

    def close(self) -> None:
        """Drop what is not committed, and fold the write-ahead log into the one file."""
        try:
            self._database.rollback()
            self._database.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.OperationalError:
            pass  # a full disk, or a reader still at work: the log stays beside the file, and is read with it
        finally:
            self._database.close()
            os.close(self._lock)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
