"""Who sits in each chair. A schedule may replace a learner by a newcomer, which has a seat and a ledger of its own."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from nursery_lab.core.errors import BadInput
from nursery_lab.records.entries import chair_of

MOST_NEWCOMERS = 200


class Change(NamedTuple):
    """It comes when `round` rounds have been played."""

    round: int
    leaves: str
    arrives: str


class Roster:
    def __init__(self, chairs: Sequence[str], replaced: Sequence[str], rounds: range) -> None:
        """At each of `rounds`, the next of the `replaced` chairs gets a newcomer."""
        for chair in set(replaced) - set(chairs):
            raise BadInput(f"schedule.replace names {chair!r:.40}. Choose from: {', '.join(chairs)}.")
        if len(rounds) > MOST_NEWCOMERS:
            raise BadInput(
                f"schedule.replace_every brings {len(rounds):,} newcomers, and the most is {MOST_NEWCOMERS}. "
                "Raise it, or set schedule.replace_until."
            )
        self._rounds, self._holders = rounds, [{chair: chair for chair in chairs}]
        self.changes: dict[int, Change] = {}
        count = Counter(chairs)
        for round_, chair in zip(rounds, cycle(replaced)):
            count[chair] += 1
            self.changes[round_] = Change(round_, self._holders[-1][chair], f"{chair}{count[chair]}")
            self._holders.append(self._holders[-1] | {chair: self.changes[round_].arrives})
        self.arrivals = dict.fromkeys(chairs, 0) | {one.arrives: one.round for one in self.changes.values()}

    def at(self, rounds_played: int) -> dict[str, str]:
        """Each chair's seat in the round that comes next."""
        return self._holders[bisect_right(self._rounds, rounds_played)]

    @property
    def newcomers(self) -> dict[str, str]:
        """Each one's chair."""
        return {one.arrives: chair_of(one.arrives) for one in self.changes.values()}
