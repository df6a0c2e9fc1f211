"""What was meant, sent and made of it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nursery_lab import Interaction, Interactions
from nursery_lab.games.cipher.protocol import PAIR, whole
from nursery_lab.toolkit import Array, Arrays, Record

ROLES = (*PAIR, "eavesdropper")

_WINDOWS = 100


@dataclass(frozen=True)
class Traffic:
    """A frozen test, with a row for each episode.

    meant, keys: as numbers; a key is 0 where episodes have none. marks: as the hearers got them.
    digits, key_digits: (episodes, parts), the same part by part. received, overheard: which were named rightly.
    noted: (episodes, 3) the message in the ledger of each of `ROLES`, or -1.
    """

    meant: Array
    keys: Array
    digits: Array
    key_digits: Array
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
    if not (record.seal and record.seal.ending == "finished" and (test := Interactions.of(record).select(test=probe))):
        return None
    return Traffic(**test.column(partial(_columns, record.manifest.experiment["world"])))


def _columns(world: dict[str, Any], lane: Interaction) -> Arrays:
    def by_part(rows: Array) -> Array:
        return rows.reshape(len(lane), -1).astype(np.int64)

    def noted(steps: list[int]) -> Array:
        parts = np.column_stack([_noted(lane.note(step), len(lane)) for step in steps])
        return np.where((parts < 0).any(1), -1, whole(parts, world["messages"]))

    sent = max(n for n, step in enumerate(lane.script) if step.role == "sender")
    acts = [[n for n, step in enumerate(lane.script) if (step.verb, step.role) == ("act", role)] for role in ROLES[1:]]
    digits = by_part(lane.scene["target"])
    keys = by_part(lane.scene.get("key", 0 * digits))
    received, overheard = (np.column_stack([lane.move(step) for step in steps]) == digits for steps in acts)
    return {
        "meant": whole(digits, world["messages"]),
        "keys": whole(keys, world["keys"] or world["messages"]),
        "digits": digits,
        "key_digits": keys,
        "marks": lane.heard(sent),
        "received": received,
        "overheard": overheard,
        "noted": np.column_stack([noted(steps) for steps in ([sent], *acts)]),
    }


def _noted(note: Arrays, episodes: int) -> Array:
    """A learner may note anything under the name, so only a whole number for each episode is taken."""
    given = note.get("message", np.zeros(0))
    return given.astype(np.int64) if given.shape == (episodes,) and given.dtype.kind in "iu" else np.full(episodes, -1)


def course(record: Record) -> Course:
    outcomes = (lane.outcome for lane in Interactions.of(record, "training"))
    shares = np.array([[one[f"reward.{role}"].mean() for role in ROLES[1:]] for one in outcomes])
    windows = np.array_split(shares, min(_WINDOWS, len(shares))) if len(shares) else []
    received, overheard = ([float(window[:, hearer].mean()) for window in windows] for hearer in range(2))
    return Course(np.cumsum([len(window) for window in windows]).tolist(), received, overheard)
