"""The time that a programme has left."""

import time
from collections.abc import Callable, Sequence

from nursery_lab.studies.draft import Draft
from nursery_lab.studies.experiments import COSTS

_LEAST_COST = 20  # of the runs played, before their pace says anything


class Clock:
    """It scales the cost of the runs that are left by the pace of those played since it started."""

    def __init__(self, drafts: Sequence[Draft], played: Sequence[int], now: Callable[[], float] = time.monotonic):
        self._costs = [COSTS.get(draft.name, 1) for draft in drafts]
        self._sizes = [draft.seeds * (len(draft.conditions) - len(draft.not_run)) for draft in drafts]
        self._played, self._now, self._began = list(played), now, now()
        self._before = self._cost(self._played)

    def _cost(self, runs: Sequence[int]) -> float:
        return sum(cost * count for cost, count in zip(self._costs, runs, strict=True))

    def count(self, study: int, played: int) -> None:
        self._played[study] = played

    def left(self) -> str:
        done = self._cost(self._played)
        if done - self._before < _LEAST_COST:
            return f"{sum(self._sizes) - sum(self._played):,} runs left"
        minutes = (self._cost(self._sizes) - done) * (self._now() - self._began) / (done - self._before) / 60
        return f"about {minutes / 60:.1f} h left" if minutes >= 120 else f"about {minutes:.0f} min left"
