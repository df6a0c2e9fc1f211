"""Helps Linux to run two seats side by side. It changes how fast they move, never how."""

import itertools
import os
import sys
from contextlib import suppress

_turns = itertools.count(os.getpid())  # so that runs side by side do not all start from one core


def place_on_core(pid: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            # A seat that is woken then lets the lab go on and wake the other one.
            os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))
            # With no core to spare, the kernel tends to wake both seats on the lab's.
            if len(cores := sorted(os.sched_getaffinity(0))) == 2:
                os.sched_setaffinity(pid, {cores[next(_turns) % 2]})
