"""Helps Linux to run seats, and runs, side by side. It changes how fast they move, never how."""

import itertools
import os
import sys
from contextlib import suppress

ANY = -1

_turns = itertools.count(os.getpid())  # so that runs side by side do not all start from one core


def own_cores() -> list[int]:
    """Those that this process may use; none where the system does not say."""
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def next_core() -> int:
    """With no core to spare, the kernel tends to wake both seats on the lab's. So each is given its own."""
    cores = own_cores()
    return cores[next(_turns) % 2] if len(cores) == 2 else ANY


def cores_for(workers: int) -> list[int]:
    """Where each core has a run to play, a run's processes share one, and never wait for another core to wake."""
    cores = own_cores()
    return cores if len(cores) == workers else [ANY] * workers


def settle_on(core: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            # A seat that is woken then lets the lab go on and wake the other one.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            if core != ANY:
                os.sched_setaffinity(0, {core})
