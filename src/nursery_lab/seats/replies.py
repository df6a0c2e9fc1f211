"""Reads what a seat sent back, trusting none of it."""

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
