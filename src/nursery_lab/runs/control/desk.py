"""The writer's side: between rounds, it records what people ask."""

import logging
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from nursery_lab.core.errors import Interrupted
from nursery_lab.records.recorder import Recorder
from nursery_lab.runs.control.address import READY, RECORDED, listening
from nursery_lab.runs.control.request import Request, enter

_LOOK_SECONDS = 0.05
_ASKER_SECONDS = 2.0  # an asker that is suspended must not hold up play
_MOST_BYTES = 2**15
_MOST_AT_ONCE = 16

_log = logging.getLogger("nursery_lab")


class Paused(Interrupted):
    """A person asked for it, on the record."""


class Stopped(Exception):
    """A person stopped the run, and it has been sealed."""


class Desk:
    def __init__(self, listener: socket.socket | None, recorder: Recorder, catch_up: Callable[[], None]) -> None:
        self._listener = listener
        self._catch_up = catch_up
        self._recorder = recorder
        self._next_look = 0.0
        self.pause: str | None = None

    def serve(self) -> str | None:
        """Returns the reason if play should pause. Raises `Stopped`."""
        # Until a resumed run has made its unsigned tail again, nothing may be signed.
        if self._listener and time.monotonic() >= self._next_look and not self._recorder.catching_up:
            for _ in range(_MOST_AT_ONCE):
                try:
                    line, _ = self._listener.accept()
                except OSError:
                    break
                with line:
                    self._attend(line)
            self._next_look = time.monotonic() + _LOOK_SECONDS
        return self.pause

    def _attend(self, line: socket.socket) -> None:
        if (asked := _hear(line)) is None:
            return
        self._catch_up()
        enter(self._recorder, asked, self._recorder.rounds_played)
        if asked.action == "stop":
            self._recorder.seal("aborted", asked.cause())
        else:
            self._recorder.checkpoint()
        with suppress(OSError):
            line.sendall(RECORDED)
        if asked.action == "stop":
            raise Stopped
        if asked.action == "pause":
            self.pause = self.pause or asked.cause()


@contextmanager
def open_desk(folder: Path, recorder: Recorder, catch_up: Callable[[], None]) -> Iterator[Desk]:
    """The caller holds the folder's lock. `catch_up` completes the record of the last round."""
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(listening(folder))
        except OSError as error:
            listener = None
            _log.warning("Other commands cannot reach this run: NURSERY_HOME cannot hold a socket (%s).", error)
        desk = Desk(listener, recorder, catch_up)
        try:
            yield desk
        except Interrupted as stop:
            if str(stop) == desk.pause:
                raise Paused(desk.pause) from None
            raise


def _hear(line: socket.socket) -> Request | None:
    try:
        line.settimeout(_ASKER_SECONDS)
        line.sendall(READY)
        with line.makefile("rb") as stream:
            return msgspec.json.decode(stream.readline(_MOST_BYTES), type=Request)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
