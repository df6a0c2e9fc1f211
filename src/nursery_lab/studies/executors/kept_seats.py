"""A worker's seats outlive its runs, so that importing JAX and loading compiled steps are paid for once."""

from collections.abc import Callable, Hashable
from pathlib import Path

from nursery_lab.core import frames
from nursery_lab.core.errors import Aborted, Interrupted
from nursery_lab.records.entries import chair_of
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.precompile import compile_cache
from nursery_lab.runs.seats import SeatMaker, seat_maker

_MOST_SEATS = 8  # of a run with more, only each chair's first is kept, since an idle seat holds its memory


class _Lent:
    """It goes back when it is closed, unless it failed or still owes a reply."""

    def __init__(self, seat: frames.Seat, give_back: Callable[[], None]) -> None:
        self.name, self._seat, self._give_back = seat.name, seat, give_back
        self._unanswered = 0

    def post(self, request: frames.Request) -> None:
        self._unanswered += 1
        self._seat.post(request)

    def collect(self, expected: type[frames.R]) -> frames.R:
        reply = self._seat.collect(expected)
        self._unanswered -= 1
        return reply

    def close(self) -> None:
        self._seat.close() if self._unanswered else self._give_back()


class KeptSeats:
    """Only for the built-in networks, which are made anew from each seed. Other code could carry something over."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Hashable, frames.Seat]] = {}

    def maker(self, isolation: str, experiment: Experiment, study: Path) -> SeatMaker:
        make = seat_maker(isolation, experiment, study)

        def lend(name: str, seconds: float) -> frames.Seat:
            late = name != chair_of(name) and len(experiment.loads) > _MOST_SEATS
            if isolation == "inline" or late or not (compiled := compile_cache(experiment, name)):
                return make(name, seconds)
            fit = isolation, study, compiled, seconds, experiment.options.memory_mb, bool(experiment.model_seats)
            made_for, seat = self._kept.pop(name, (None, None))
            if seat and not (made_for == fit and _answers(seat)):
                seat.close()
                seat = None
            lent = seat or make(name, seconds)
            return _Lent(lent, lambda: self._kept.update({name: (fit, lent)}))

        return lend

    def close(self) -> None:
        for _, seat in self._kept.values():
            seat.close()
        self._kept.clear()


def _answers(seat: frames.Seat) -> bool:
    """It may have been killed meanwhile."""
    try:
        seat.post(frames.StateLexicon())
        seat.collect(frames.Claims)
    except (Aborted, Interrupted):
        return False
    return True
