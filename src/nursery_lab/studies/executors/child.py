"""The program of a worker's process: jobs in and answers out, until its parent goes."""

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


def _warn_once() -> None:
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    logging.getLogger("nursery_lab").addFilter(is_new)


def main(descriptor: int, lifeline: int) -> None:
    for inherited in (descriptor, lifeline):
        os.set_inheritable(inherited, False)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    # These take seconds, in which the parent may already be gone.
    import msgspec

    from nursery_lab.studies.executors.jobs import Job
    from nursery_lab.studies.executors.work import do_job

    _warn_once()
    line, stopped = Connection(descriptor), threading.Event()
    while True:
        study, job = msgspec.msgpack.decode(line.recv_bytes(), type=tuple[bytes, Job])
        if not job.check:
            signal.signal(signal.SIGTERM, lambda *_: stopped.set())
        answer = do_job(job, Path(os.fsdecode(study)), lambda _: "its worker was stopped" if stopped.is_set() else None)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if stopped.is_set():  # the run has paused with a snapshot, for the next worker to take up
            return
        line.send_bytes(msgspec.msgpack.encode(answer))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        main(*map(int, sys.argv[1:]))
