"""A learner in the lab's own process. It gets the same frames as any other, so no array is shared."""

import signal
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nursery_lab.core import frames
from nursery_lab.core.arrays import pack
from nursery_lab.seats.host import Host
from nursery_lab.seats.replies import TimeLimit, read_reply, silence


class _OutOfTime(BaseException):
    """Not an Exception, so that a learner's own `except Exception` does not swallow it."""


@contextmanager
def _alarm(limit: TimeLimit) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # only it can take signals
        yield
        return

    def ring(*_: object) -> None:
        if limit.left() <= 0:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise _OutOfTime

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, limit.step, limit.step)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)


class InlineSeat:
    def __init__(self, name: str, turn_seconds: float, joint: dict[str, Any] | None = None) -> None:
        self.name = name
        self._turn_seconds = turn_seconds
        self._host = Host(joint)
        self._posted: deque[tuple[frames.Request, bytes]] = deque()

    def post(self, request: frames.Request) -> None:
        self._posted.append((request, pack(request)))

    def collect(self, expected: type[frames.R]) -> frames.R:
        request, frame = self._posted.popleft()
        limit = TimeLimit(request, self._turn_seconds)
        try:
            with _alarm(limit):
                answer = self._host.answer(frame)
        except _OutOfTime:
            raise silence(self.name, limit.seconds) from None
        return read_reply(self.name, answer, expected)

    def close(self) -> None:
        return
