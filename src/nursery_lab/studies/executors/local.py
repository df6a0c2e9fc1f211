"""Plays a study's runs in worker processes on this machine."""

import os
from collections.abc import Generator, Iterator
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, cast

from nursery_lab.seats.cores import cores_for, own_cores
from nursery_lab.studies.executors.jobs import Answer, Job
from nursery_lab.studies.executors.worker import Worker, dismiss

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
