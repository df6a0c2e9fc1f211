"""The program of a worker's process: jobs in and answers out, until its parent goes."""

import gc
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path


def _end_with_parent(lifeline: int) -> None:
    """The parent's end of the pipe closes however it ends. Each seat has a watchdog of the same kind."""
    os.read(lifeline, 1)
    os._exit(1)


class _Warnings(logging.Filter):
    """An alert is about one run, and names it. Any other warning would recur with every run, and is given once."""

    def __init__(self) -> None:
        super().__init__()
        self.run = ""
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if message.startswith("Alert "):
            record.msg, record.args = f"{self.run}: {message}", ()
            return True
        new = message not in self._said
        self._said.add(message)
        return new


def main(descriptor: int, lifeline: int, core: int) -> None:
    for inherited in (descriptor, lifeline):
        os.set_inheritable(inherited, False)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    # These take seconds, in which the parent may already be gone.
    import msgspec

    from nursery_lab.seats.cores import ANY, settle_on

    if core != ANY:
        settle_on(core)
    from nursery_lab.studies.executors.jobs import Job
    from nursery_lab.studies.executors.kept_seats import KeptSeats
    from nursery_lab.studies.executors.work import do_job

    warnings = _Warnings()
    logging.getLogger("nursery_lab").addFilter(warnings)
    gc.set_threshold(20_000)
    line, stopped, seats = Connection(descriptor), threading.Event(), KeptSeats()

    def watch(_: object) -> str | None:
        return "its worker was stopped" if stopped.is_set() else None

    while True:
        study, job = msgspec.msgpack.decode(line.recv_bytes(), type=tuple[bytes, Job])
        warnings.run = str(job.slot)
        if not job.check:
            signal.signal(signal.SIGTERM, lambda *_: stopped.set())
        answer = do_job(job, Path(os.fsdecode(study)), watch, seats)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if stopped.is_set():  # the run has paused with a snapshot, for the next worker to take up
            return seats.close()
        line.send_bytes(msgspec.msgpack.encode(answer))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        main(*map(int, sys.argv[1:]))
