"""A learner in a process of its own."""

import os
import select
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any

from nursery_lab.core import frames, games
from nursery_lab.core.arrays import pack
from nursery_lab.core.errors import Aborted, Interrupted
from nursery_lab.seats.child import LENGTH
from nursery_lab.seats.cores import ANY, next_core
from nursery_lab.seats.replies import TimeLimit, oversize, read_reply, silence

_FROM_OUTSIDE = {signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP}

# The seats already work side by side; thread pools inside them only fight over the cores.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# glibc would hand each large array's pages back, and fault them in again for the next.
KEEP_PAGES = {"MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_MAX_": "0"}

# Waits for the lab's end of a pipe to close, which even `kill -9` does, then ends the seat's whole group.
_WATCHDOG = ("/bin/sh", "-c", "read _; kill -s KILL 0")


class ProcessSeat:
    def __init__(
        self, name: str, turn_seconds: float, settings: Mapping[str, str] | None = None, *, plays: bool = True
    ) -> None:
        """`settings` are added to its environment. Only one that `plays` takes its turn among the cores."""
        self.name = name
        self._settings = dict(settings or {})
        if folders := games.folders_with_learners():
            self._settings[games.FOLDERS] = os.pathsep.join(map(str, folders))
        self._turn_seconds = turn_seconds
        self._unread, self._poll = bytearray(), select.poll()
        self._unsent: list[bytes] = []
        self._limits: deque[TimeLimit] = deque()  # of the requests that have no reply yet
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0)
        self._line, theirs = socket.socketpair()
        self._line.setblocking(False)
        core = next_core() if plays else ANY
        command = [sys.executable, "-P", "-u", "-m", "nursery_lab.seats.child", str(theirs.fileno()), str(core)]
        with theirs, ExitStack() as failing:
            failing.callback(self._line.close)
            failing.callback(self._watchdog.communicate)
            self._process = self._spawn(
                command, theirs.fileno(), stdin=subprocess.DEVNULL, process_group=self._watchdog.pid
            )
            failing.pop_all()

    def _spawn(self, command: list[str], line: int, **options: Any) -> subprocess.Popen[bytes]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("NURSERY_")}
        # What a learner prints goes to standard error, so that it cannot mix with a command's result.
        return subprocess.Popen(
            command, stdout=2, pass_fds=[line], env=ONE_THREAD | KEEP_PAGES | environment | self._settings, **options
        )

    def _status(self) -> int:
        """The exit status, or minus the signal."""
        return self._process.wait(timeout=5)

    def post(self, request: frames.Request) -> None:
        frame = pack(request)
        self._limits.append(TimeLimit(request, self._turn_seconds))
        self._unsent += LENGTH.pack(len(frame)), frame
        if not isinstance(request, frames.Settle):  # that goes with the next, so that the seat is woken once
            self._send()

    def _send(self) -> None:
        unsent, limit = memoryview(b"".join(self._unsent)), self._limits[-1]
        self._unsent.clear()
        while unsent:
            try:
                unsent = unsent[self._line.send(unsent) :]
            except BlockingIOError:  # it may itself be waiting to send a long reply to an earlier request
                self._wait(limit, select.POLLOUT | select.POLLIN * (len(self._unread) <= frames.MOST_BYTES))
            except ConnectionError:  # `collect` says why, after the replies that it gave before it ended
                return

    def collect(self, expected: type[frames.R]) -> frames.R:
        if self._unsent:
            self._send()
        limit = self._limits.popleft()
        (size,) = LENGTH.unpack(self._read(LENGTH.size, limit))
        if size > frames.MOST_BYTES:
            raise oversize(self.name, size)
        frame = self._read(size, limit)
        if self._limits:
            self._limits[0].restart()
        return read_reply(self.name, frame, expected)

    def _read(self, size: int, limit: TimeLimit) -> bytes:
        while len(self._unread) < size:
            self._wait(limit, select.POLLIN)
        wanted = bytes(self._unread[:size])
        del self._unread[:size]
        return wanted

    def _wait(self, limit: TimeLimit, events: int) -> None:
        """For one of the events; and take in what has arrived."""
        self._poll.register(self._line, events)
        left = limit.left()
        if not (ready := self._poll.poll(1000 * max(min(left, limit.step), 1e-3))):
            if self._process.poll() is not None:  # a child of its own may hold the line open
                raise self._death()
            if left <= 0:
                raise silence(self.name, limit.seconds)
        elif ready[0][1] != select.POLLOUT:
            more = b""
            with suppress(ConnectionError):
                more = self._line.recv(2**16)
            if not more:
                raise self._death()
            self._unread += more

    def _death(self) -> Aborted | Interrupted:
        try:
            status = self._status()
        except subprocess.TimeoutExpired:
            return Aborted(f"learner {self.name} closed its line to the lab")
        if status >= 0:
            return Aborted(f"learner {self.name} ended its process, with status {status}")
        cause = f"the process of learner {self.name} was ended by signal {-status} ({signal.strsignal(-status)})"
        return Interrupted(cause) if -status in _FROM_OUTSIDE else Aborted(cause)

    def close(self) -> None:
        # The watchdog is not yet reaped, so its number still names this group and no other.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watchdog.pid, signal.SIGKILL)
        self._process.kill()  # in case it left the group
        self._process.wait()
        self._watchdog.communicate()
        self._line.close()
