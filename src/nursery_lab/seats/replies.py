"""Reads what a seat sent back, trusting none of it, and limits how long it may take."""

import threading
import time
from typing import Any, cast

import msgspec

from nursery_lab.core import frames
from nursery_lab.core.arrays import unpack
from nursery_lab.core.causes import scrub
from nursery_lab.core.errors import Aborted, BadInput


def read_reply(seat: str, frame: bytes, expected: type[frames.R]) -> frames.R:
    if len(frame) > frames.MOST_BYTES:
        raise oversize(seat, len(frame))
    try:
        reply = unpack(frame, cast(Any, frames.Reply))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Aborted(f"learner {seat} sent a frame that cannot be read: {scrub(str(error))}") from None
    if isinstance(reply, frames.Failed):
        if expected is frames.Loaded or (reply.bad_input and expected is frames.Done):  # so before any play
            raise BadInput(scrub(reply.cause))
        raise Aborted(f"learner {seat} failed: {scrub(reply.cause)}")
    if not isinstance(reply, expected):
        raise Aborted(f"learner {seat} sent {type(reply).__name__} where {expected.__name__} was due")
    return reply


def oversize(seat: str, size: int) -> Aborted:
    return Aborted(f"learner {seat} sent a frame of {size} bytes; the limit is {frames.MOST_BYTES}")


def silence(seat: str, seconds: float) -> Aborted:
    return Aborted(f"learner {seat} gave no answer in {seconds:g} s (see schedule.turn_seconds and pace_seconds)")


_LEAST_START_SECONDS = 120.0
_LOOKS = 20


class _Waited(threading.local):
    """One count for a thread's seats, since they all work while it waits for any of them."""

    seconds = 0.0
    last_look = 0.0


_waited = _Waited()


class TimeLimit:
    """Counts only time in which the lab is awake.

    Its holder looks at it after each `step` of waiting. A much longer gap means that the lab was suspended, as by
    Ctrl-Z or a laptop's sleep, and counts as two steps.
    """

    def __init__(self, request: frames.Request, turn_seconds: float) -> None:
        starting = isinstance(request, frames.Load | frames.Start)  # importing and compiling get more than a turn
        self.seconds = max(turn_seconds, _LEAST_START_SECONDS) if starting else turn_seconds
        self.step = self.seconds / _LOOKS
        self.restart()

    def restart(self) -> None:
        self._end = self._look() + self.seconds

    def left(self) -> float:
        return self._end - self._look()

    def _look(self) -> float:
        now = time.monotonic()
        _waited.seconds += min(now - _waited.last_look, 2 * self.step)
        _waited.last_look = now
        return _waited.seconds
