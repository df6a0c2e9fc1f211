"""Plays a study's runs on this machine, in long-lived processes, so that imports are paid for once."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, cast

import msgspec

from nursery_lab.seats.cores import ANY, cores_for, own_cores
from nursery_lab.seats.process import KEEP_PAGES, ONE_THREAD
from nursery_lab.studies.executors.jobs import TRIES, Answer, Failed, Job

_PAUSE_SECONDS = 5
_MOST_JOBS = 50  # then a new process, so that nothing that a world or an inline learner leaks can pile up


class Worker:
    """Its process starts with the first job, and again whenever it dies."""

    def __init__(self, environment: Mapping[str, str] | None = None, core: int = ANY) -> None:
        self._environment, self._core = dict(environment or {}), core
        self._process: subprocess.Popen[bytes] | None = None

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        watched, self._lifeline = os.pipe()
        with theirs, os.fdopen(watched):
            self._line, self._jobs = Connection(ours.detach()), 0
            passed = [theirs.fileno(), watched]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "nursery_lab.studies.executors.child", *map(str, [*passed, self._core])],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=passed,
                env=ONE_THREAD | KEEP_PAGES | os.environ | self._environment,
                process_group=0,  # Ctrl-C reaches the command alone, which then stops its workers in good order
            )

    def fileno(self) -> int:
        return self._line.fileno()

    def give(self, job: Job, study: Path) -> None:
        self.job, self._study, self._deaths = job, study, 0
        self._send()

    def _send(self) -> None:
        if self._process and (self._jobs >= _MOST_JOBS or self._process.poll() is not None):
            self.end()
        if self._process is None:
            self._start()
        self._jobs += 1
        with suppress(ConnectionError):  # `take` finds that it died
            self._line.send_bytes(msgspec.msgpack.encode((os.fsencode(self._study), self.job)))

    def take(self) -> Answer | None:
        """Waits for the answer. `None` if the process died, and a new one has taken the job up."""
        try:
            answer: Answer = msgspec.msgpack.decode(self._line.recv_bytes(), type=cast(Any, Answer))
        except (EOFError, OSError):
            status = self.end(_PAUSE_SECONDS)
            self._deaths += 1
            if self._deaths >= TRIES:
                how = f"with status {status}" if status >= 0 else f"by signal {-status}"
                return Failed(f"its worker died {TRIES} times, the last {how}")
            self._send()
            return None
        return answer

    def ask_to_pause(self) -> None:
        if self._process:
            self._process.send_signal(signal.SIGTERM)

    def end(self, patience: float = 0) -> int:
        """Returns the exit status."""
        process, self._process = self._process, None
        if process is None:
            return 0
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(patience)
        finally:
            process.kill()
            os.close(self._lifeline)
            self._line.close()
        return process.wait()


def dismiss(workers: Collection[Worker]) -> None:
    """A run under way gets a moment to pause with a snapshot."""
    deadline = time.monotonic() + _PAUSE_SECONDS
    try:
        for worker in workers:
            worker.ask_to_pause()
        for worker in workers:
            worker.end(max(deadline - time.monotonic(), 0))
    finally:
        for worker in workers:
            worker.end()


MOST_WORKERS = 256


def cores() -> int:
    return min(len(own_cores()) or os.cpu_count() or 1, MOST_WORKERS)


def play_locally(workers: int, jobs: Iterator[Job], study: Path) -> Generator[tuple[Job, Answer], None, None]:
    pool = [Worker(core=core) for core in cores_for(workers)]
    idle, busy = list(pool), list[Worker]()
    try:
        while True:
            while idle and (job := next(jobs, None)):
                busy.append(idle.pop())
                busy[-1].give(job, study.absolute())
            if not busy:
                return
            for worker in cast(list[Worker], wait(cast(Any, busy))):
                if answer := worker.take():
                    busy.remove(worker)
                    idle.append(worker)
                    yield worker.job, answer
    finally:
        dismiss(pool)
