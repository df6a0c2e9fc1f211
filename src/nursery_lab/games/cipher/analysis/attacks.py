"""Who could read a frozen test, and how much of its code an earlier run had used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nursery_lab.games.cipher.analysis.eavesdroppers import guesses
from nursery_lab.games.cipher.analysis.traffic import Traffic
from nursery_lab.games.cipher.protocol import digits_of
from nursery_lab.games.cipher.transcripts import Transcript
from nursery_lab.toolkit import Array, Estimate, clustered_share


@dataclass(frozen=True)
class Share:
    estimate: Estimate
    episodes: int


def share(hits: Array) -> Share:
    """Each episode is its own draw from all the messages and keys, so the interval is about this run's traffic.

    hits: (episodes,), or (episodes, parts).
    """
    return Share(clustered_share(hits.ravel(), np.arange(len(hits)).repeat(hits[0].size)), len(hits))


def fresh(test: Traffic) -> dict[str, Share]:
    """Each is given the first half of the test with its true messages, and no key. It is scored on the second."""
    if not (half := len(test) // 2):
        return {}
    named = guesses(test.marks[:half], test.digits[:half], test.marks[half:])
    return {name: share(guess == test.digits[half:]) for name, guess in named.items()}


def keyed(test: Traffic) -> Share | None:
    """The fresh network again, but with the keys. If it then falls short of the receiver, it is a weak attacker."""
    if not (test.keys.any() and (half := len(test) // 2)):
        return None
    seen = np.column_stack([test.marks, test.key_digits])
    return share(guesses(seen[:half], test.digits[:half], seen[half:], ["network"])["network"] == test.digits[half:])


def outsiders(test: Traffic, earlier: Sequence[Transcript]) -> dict[str, Share]:
    """Each is given the earlier runs with their true messages, and nothing of this one."""
    if not earlier:
        return {}
    marks, meant = (np.concatenate([getattr(run, name) for run in earlier]) for name in ("marks", "meant"))
    digits = digits_of(meant, earlier[0].messages, earlier[0].parts)
    return {name: share(guess == test.digits) for name, guess in guesses(marks, digits, test.marks).items()}


def repeated(test: Traffic, earlier: Sequence[Transcript]) -> dict[str, Share]:
    """For each earlier run, the episodes for which it sent the same marks for the same message and key."""
    own = list(zip(test.meant.tolist(), test.keys.tolist(), map(tuple, test.marks.tolist()), strict=True))
    found = {}
    for run in earlier:
        used = set(zip(run.meant, run.keys, map(tuple, run.marks), strict=True))
        found[run.run] = share(np.array([episode in used for episode in own]))
    return found
