"""A study of the default run, from the command to its report, beside EGG with one process on each core. Linux only."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

ROUNDS = 2000


def ours(seeds):
    """The seconds, and the memory of all its processes each second, in MB."""
    began, memory = time.perf_counter(), []
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryDirectory() as out:
        arguments = [sys.executable, "-m", "nursery_lab", "study", "E16", f"--seeds={seeds}", f"--out={out}", "--json"]
        command = psutil.Popen(arguments, stdout=printed, stderr=subprocess.DEVNULL)
        while command.poll() is None:
            with suppress(psutil.Error):
                memory.append(sum(one.memory_info().rss for one in (command, *command.children(recursive=True))) >> 20)
            with suppress(psutil.TimeoutExpired):
                command.wait(1)
        seconds = time.perf_counter() - began
        printed.seek(0)
        if [run["disposition"] for run in json.load(printed)["runs"]] != ["valid"] * seeds:
            sys.exit("Not every run of the study is valid.")
    return seconds, memory


def egg(python, seeds):
    command = [python, Path(__file__).with_name("egg_game.py"), f"--rounds={ROUNDS}"]
    began, environment = time.perf_counter(), os.environ | {"OMP_NUM_THREADS": "1"}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as cores:
        list(cores.map(lambda _: subprocess.check_output(command, env=environment), range(seeds)))
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch-python", help="a Python that has PyTorch and EGG; without it, only ours is timed")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=5)
    options, ratios = parser.parse_args(), []
    for _ in range(options.repeats):
        seconds, memory = ours(options.seeds)
        quarters = (memory[len(memory) * n // 4 : len(memory) * (n + 1) // 4] for n in range(4))
        print(f"the study: {seconds:.0f} s; most memory in each quarter, MB:", *map(max, quarters), flush=True)
        if options.torch_python:
            ratios.append(seconds / (theirs := egg(options.torch_python, options.seeds)))
            print(f"EGG: {theirs:.0f} s", flush=True)
    if ratios:
        print(f"ours takes {statistics.median(ratios):.2f} of EGG's time ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
