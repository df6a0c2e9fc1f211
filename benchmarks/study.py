"""A study of the default run beside as many separate commands, and the study's memory as it goes. Linux only."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

COMMAND = [sys.executable, "-m", "nursery_lab"]


def separately(seeds, folder):
    """The seconds, and each seed's success."""
    began, success = time.perf_counter(), []
    for seed in seeds:
        arguments = ["run", "--seed", str(seed), "--out", folder / str(seed), "--json"]
        result = json.loads(subprocess.check_output([*COMMAND, *arguments], stderr=subprocess.DEVNULL))
        success.append(result["success"]["seen"]["a_to_b"]["value"])
    return time.perf_counter() - began, success


def as_a_study(seeds, folder):
    """The same, and the memory of all its processes each second, in MB."""
    began, memory = time.perf_counter(), []
    with tempfile.TemporaryFile() as printed:
        arguments = ["study", "E16", "--seeds", str(seeds), "--out", folder, "--json"]
        command = psutil.Popen([*COMMAND, *arguments], stdout=printed, stderr=subprocess.DEVNULL)
        while command.poll() is None:
            with suppress(psutil.Error):
                memory.append(sum(one.memory_info().rss for one in (command, *command.children(recursive=True))) >> 20)
            time.sleep(1)
        printed.seek(0)
        runs = sorted(json.load(printed)["runs"], key=lambda run: run["seed"])
    return time.perf_counter() - began, [run["measures"]["success.seen.a_to_b"] for run in runs], memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--out", type=Path, help="keep the study here")
    options = parser.parse_args()
    seeds, half = range(1, options.seeds + 1), options.seeds // 2
    with tempfile.TemporaryDirectory() as scratch:
        # Half of the commands come before the study and half after, so that a drifting machine slows both alike.
        before, first = separately(seeds[:half], Path(scratch))
        seconds, success, memory = as_a_study(options.seeds, options.out or Path(scratch, "study"))
        after, last = separately(seeds[half:], Path(scratch))
    print(f"study {seconds:.0f} s, commands {before + after:.0f} s: {seconds / (before + after):.2f} of their time")
    print("the same success on every seed:", success == first + last)
    quarters = (memory[len(memory) * n // 4 : len(memory) * (n + 1) // 4] for n in range(4))
    print("most memory in each quarter of the study, MB:", *map(max, quarters))


if __name__ == "__main__":
    main()
