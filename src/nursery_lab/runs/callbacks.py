"""Tells a caller's function of each training round."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.engine.phases import Progress


@dataclass(frozen=True)
class RoundSummary:
    """One training round, in which the learners were still exploring. A figure that the world lacks is `None`.

    round: how many have been played, this one included, of so many `rounds`.
    reward: the mean over episodes and roles, less the cost of messages.
    success_by_seat: over the episodes in which that seat held the script's first role, which is usually the sender's.
    """

    round: int
    rounds: int
    episodes: int
    success: float | None
    reward: float | None
    success_by_seat: dict[str, float]


Callback = Callable[[RoundSummary], object]


class Reporter:
    """A watcher. If the callback raises, it pauses the run, so that nothing is lost, and keeps the error for later.

    `told` rounds were played before. A resume makes some of those again, and they are not told twice.
    """

    def __init__(self, callback: Callback | None, told: int = 0) -> None:
        if callback is not None and not callable(callback):
            raise BadInput(f"callback is {callback!r:.60}, but it should be a function that takes a RoundSummary.")
        self._callback, self._told = callback, told
        self._error: BaseException | None = None

    def __call__(self, now: Progress) -> str | None:
        if self._callback and self._error is None and now.stage == "training" and now.done > self._told:
            try:
                self._callback(_summary(now))
            except BaseException as error:
                self._error = error
        return None if self._error is None else f"it was paused when its callback raised {type(self._error).__name__}"

    def raise_any(self, folder: Path) -> None:
        if self._error is not None:
            self._error.add_note(f"The callback raised this. Nothing is lost: nursery_lab.resume({str(folder)!r}).")
            raise self._error


def _summary(now: Progress) -> RoundSummary:
    by_seat, rewards = {}, []
    for one in now.played:
        if "success" in one.outcome:
            by_seat[next(iter(one.lane.cast.values()))] = float(one.outcome["success"].mean())
        rewards += [one.outcome.get(f"reward.{role}", one.outcome.get("reward")) for role in one.lane.cast]
    episodes = sum(one.lane.episodes for one in now.played)
    return RoundSummary(now.done, now.total, episodes, now.success, _mean(rewards), by_seat)


def _mean(parts: Iterable[Array | None]) -> float | None:
    given = [np.ravel(part) for part in parts if part is not None]
    return float(np.concatenate(given).mean()) if given else None
