"""What was meant, sent and made of it, from the logs."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, ledger_of
from nursery_lab.records.record import Record

_WINDOWS = 100


@dataclass(frozen=True)
class Traffic:
    """A frozen test, with a row for each episode.

    keys: 0 where episodes have none. marks: as the hearers got them. noted: the message in the sender's ledger, or -1.
    """

    meant: Array
    keys: Array
    marks: Array
    received: Array
    overheard: Array
    noted: Array

    def __len__(self) -> int:
        return len(self.meant)


@dataclass(frozen=True)
class Course:
    """Training in windows: the rounds played by the end of each, and how often each hearer was right in it."""

    rounds: list[int]
    received: list[float]
    overheard: list[float]


def traffic(record: Record, probe: str) -> Traffic | None:
    """`None` unless the run was finished, and played that test."""
    if not (record.seal and record.seal.ending == "finished" and (parts := list(_portions(record, probe)))):
        return None
    return Traffic(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Traffic)))


def _portions(record: Record, probe: str) -> Iterator[Traffic]:
    step = next(n for n, step in enumerate(record.manifest.script) if step.sends and step.channel == "talk")
    for entry in record.entries(WORLD_LOG, kind="scene", probe=probe):
        scene, round_, sender = entry.arrays(), entry.body.round, (entry.body.cast or {})["sender"]
        said = {one.body.kind: one for one in record.entries(CHANNEL_LOG, round=round_, step=step)}
        outcome = next(record.entries(WORLD_LOG, kind="outcome", round=round_)).arrays()
        notes = (one for one in record.entries(ledger_of(sender), round=round_, step=step))
        note = next(one for one in notes if one.body.kind in ("intention", "interpretation")).arrays()
        meant = scene["target"].astype(np.int64)
        noted = note["message"] if np.shape(note.get("message", 0)) == meant.shape else np.full_like(meant, -1)
        marks = said.get("edited", said["message"]).array()
        yield Traffic(meant, scene.get("key", 0 * meant), marks, outcome["success"], outcome["overheard"], noted)


def course(record: Record) -> Course:
    outcomes = [entry.arrays() for entry in record.entries(WORLD_LOG, kind="outcome", phase="training")]
    shares = np.array([(one["success"].mean(), one["overheard"].mean()) for one in outcomes])
    windows = np.array_split(shares, min(_WINDOWS, len(shares))) if outcomes else []
    received, overheard = ([float(window[:, hearer].mean()) for window in windows] for hearer in range(2))
    return Course(np.cumsum([len(window) for window in windows]).tolist(), received, overheard)
