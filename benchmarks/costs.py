"""Where a round of the default run spends its time, and how that grows with the run's size. Linux only."""

import argparse
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from unittest import mock

import psutil

from nursery_lab.core import seeds
from nursery_lab.core.errors import Interrupted
from nursery_lab.engine import gateway
from nursery_lab.records.recorder import Recorder
from nursery_lab.runs.api import prepare
from nursery_lab.runs.play import play
from nursery_lab.seats import process
from nursery_lab.worlds.choice import ChoiceWorld

WARM_UP = 10
PARTS = {
    "waiting for seats": [(process.ProcessSeat, "_wait")],
    "frames to and from seats": [(process.ProcessSeat, "post"), (process, "read_reply")],
    "evidence: entries": [(Recorder, "_play")],
    "evidence: commits, snapshots and signatures": [(Recorder, name) for name in ("commit", "snapshot", "checkpoint")],
    "evidence: digests for receipts": [(gateway, "digest")],
    "the world": [(seeds, "stream"), *((ChoiceWorld, name) for name in ("deal", "observe", "settle"))],
    "judging moves": [(gateway, "rule")],
}
VARIANTS = {
    "process": {"isolation": "process"},
    "inline": {"isolation": "inline"},
    "ten times the objects": {"world.attributes": [5, 5, 50]},
    "ten times the batch": {"schedule.batch": 2560},
    "ten times the hidden size": {"learner.hidden": 640},
}


def cpu_seconds():
    """The lab's, and its seats' together."""
    lab = psutil.Process()
    return sum(lab.cpu_times()[:2]), sum(sum(one.cpu_times()[:2]) for one in lab.children(recursive=True))


def timed(settings, seconds, spent=None):
    """Milliseconds for each round: on the clock, of the lab's CPU, and of the seats'. `spent` is scaled alike."""
    readings = []

    def watch(progress):
        now = time.perf_counter()
        if progress.done == WARM_UP and spent is not None:
            spent.clear()
        if progress.done == WARM_UP or (readings and now > readings[0][1] + seconds):
            readings.append((progress.done, now, *cpu_seconds(), Counter(spent)))
        return "it has been measured" if readings[1:] else None

    with tempfile.TemporaryDirectory() as out, suppress(Interrupted):
        play(*prepare("shapes", out, 1, {"isolation": "sandbox", "schedule.rounds": 10**5} | settings), watch)
    (first, *before, _), (last, *after, parts) = readings
    scale = 1000 / (last - first)
    return [(late - early) * scale for early, late in zip(before, after, strict=True)], {
        name: part * scale for name, part in parts.items()
    }


def clocked(function, name, spent):
    def timing(*arguments, **options):
        began = time.perf_counter()
        try:
            return function(*arguments, **options)
        finally:
            spent[name] += time.perf_counter() - began

    return timing


def profile(seconds):
    """Each part's share of the lab's time. None of the parts calls another."""
    spent = Counter()
    with ExitStack() as stack:
        for name, places in PARTS.items():
            for owner, method in places:
                stack.enter_context(mock.patch.object(owner, method, clocked(getattr(owner, method), name, spent)))
        (wall, *_), parts = timed({}, seconds, spent)
    return {name: parts[name] / wall for name in PARTS} | {"the rest": 1 - sum(parts.values()) / wall}


def spread(values, form):
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4, help="of training, for each measurement")
    options = parser.parse_args()
    defaults, shares, ratios = [], [], {name: [] for name in VARIANTS}
    for _ in range(options.repeats):
        shares.append(profile(options.seconds))
        defaults.append(timed({}, options.seconds)[0])
        for name, settings in VARIANTS.items():
            ratios[name].append(timed(settings, options.seconds)[0][0] / defaults[-1][0])
    for name, values in zip(
        ("on the clock", "the lab's CPU", "both seats' CPU"), zip(*defaults, strict=True), strict=True
    ):
        print(f"ms for a sandboxed round, {name}: {spread(values, '.1f')}")
    for name in shares[0]:
        print(f"share of a round, {name}: {spread([one[name] for one in shares], '.0%')}")
    for name, values in ratios.items():
        print(f"time for a round over the default's, {name}: {spread(values, '.2f')}")


if __name__ == "__main__":
    main()
