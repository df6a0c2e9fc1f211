"""Seconds from starting a process to 0.9 success in training, for the default run and for EGG, in turns."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

GOAL, WINDOW = 0.9, 10
OURS = """
import sys
from nursery_lab.runs.api import play_run, prepare
def watch(progress):
    if progress.stage == "training":
        print(progress.success, flush=True)
play_run(*prepare("shapes", sys.argv[2], int(sys.argv[1]), {"isolation": "sandbox"}), watch)
"""


def race(command, environment):
    """The seconds to the first round and to the goal, and the rounds. The command prints each round's success."""
    began, recent = time.perf_counter(), deque(maxlen=WINDOW)
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as process:
        for rounds, line in enumerate(process.stdout, 1):
            now = time.perf_counter() - began
            if rounds == 1:
                first = now
            recent.append(float(line))
            if sum(recent) >= GOAL * WINDOW:
                process.kill()
                return first, now, rounds
    if process.returncode:
        sys.exit(f"{command[0]} ended with status {process.returncode}.")
    return first, math.inf, math.inf


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch-python", required=True, help="a Python that has PyTorch and EGG")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    rows = []
    for seed in map(str, range(options.seeds + 1)):
        egg = [options.torch_python, Path(__file__).with_name("egg_game.py"), "--rounds=2000", "--race", seed]
        with tempfile.TemporaryDirectory() as out:
            ours = race([sys.executable, "-c", OURS, seed, out], {})
        theirs = min((race(egg, threads) for threads in ({"OMP_NUM_THREADS": "1"}, {})), key=lambda one: one[1])
        rows.append({"ours": ours, "EGG": theirs})
        print(
            f"seed {seed}:", *(f"{name} {s:.1f} s in {n} rounds;" for name, (_, s, n) in rows[-1].items()), flush=True
        )
    del rows[0]  # it fills the caches of both
    for name in rows[0]:
        first, seconds, rounds = map(statistics.median, zip(*(row[name] for row in rows), strict=True))
        print(f"{name}: first round after {first:.1f} s, the goal after {seconds:.1f} s and {rounds} rounds")
    ratios = [row["ours"][1] / row["EGG"][1] for row in rows]
    print(f"ours takes {statistics.median(ratios):.2f} of EGG's time ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
