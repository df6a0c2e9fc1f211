"""Disk, memory and the time after training, for the default run and for larger ones. Linux only."""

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
RUNS = {
    "the default": [],
    "ten times the rounds": ["--set=schedule.rounds=20000"],
    "ten times the objects": ["--set=world.attributes=[10,10,13]"],
}


def watched(*arguments):
    """Run a command. Returns its result, its seconds, when it ended, and the sum of its processes' peak memory."""
    peaks, started = {}, time.time()
    with tempfile.TemporaryFile() as printed:
        command = psutil.Popen([*COMMAND, *arguments, "--json"], stdout=printed, stderr=subprocess.DEVNULL)
        while command.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                for process in (command, *command.children(recursive=True)):
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    peaks[process.pid] = int(status.split("VmHWM:")[1].split()[0]) / 1024
            time.sleep(0.02 if time.time() < started + 3 else 0.2)
        printed.seek(0)
        return json.load(printed), time.time() - started, time.time(), sum(peaks.values())


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name, settings in RUNS.items():
        with tempfile.TemporaryDirectory() as out:
            result, seconds, ended, memory = watched("run", "--out", out, *settings)
            size = sum(path.stat().st_size for path in Path(out).rglob("*") if path.is_file())
            after = ended - max(blob.stat().st_mtime for blob in Path(out).glob("blobs/*"))  # the last snapshot
            checks = sorted((watched("verify", out) for _ in range(3)), key=lambda check: check[1])
        training = result["train_seconds"]
        print(f"{name}: {seconds:.1f} s in all, {training:.1f} s of training, {memory:.0f} MB at most")
        print(f"  {size / result['episodes']:.1f} bytes a training episode")
        print(f"  probes, analysis and report: {after:.1f} s, {after / training:.2f} of the training")
        print(f"  verify (ok: {checks[1][0]['ok']}): {checks[1][1]:.2f} s, {checks[1][3]:.0f} MB,", end=" ")
        print(f"{result['episodes'] / checks[1][1]:,.0f} episodes a second", flush=True)


if __name__ == "__main__":
    main()
