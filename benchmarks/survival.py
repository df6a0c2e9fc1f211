"""Kills a run at random moments, resumes it each time, and compares it with one that was left alone."""

import argparse
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

import nursery_lab
from nursery_lab.records.record import open_record

COMMAND = [sys.executable, "-m", "nursery_lab"]


def query(folder, sql):
    with closing(sqlite3.connect(f"file:{folder}/evidence.sqlite?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def progress(folder):
    with suppress(sqlite3.Error):
        return query(folder, "SELECT max(seq) FROM entries WHERE log = 'world'")[0][0] or 0
    return 0


def ending(folder):
    """The data of every entry of play, and the hashes of the final weights."""
    with open_record(folder) as record:
        weights = list(record.entries("run", kind="snapshot"))[-1].body.states
    return query(folder, "SELECT log, seq, data FROM entries WHERE log != 'run' ORDER BY 1, 2"), weights


def kill_at(command, folder, goal, rng):
    """Kill the lab or a seat once the world's log has reached `goal`. Returns which, or `None` if the run ended."""
    while command.poll() is None and progress(folder) < goal:
        time.sleep(rng.uniform(0, 0.02))
    with suppress(psutil.NoSuchProcess):
        lab = psutil.Process(command.pid)
        seats = [child for child in lab.children(recursive=True) if child.name().startswith("python")]
        victim = rng.choice([lab, lab, *seats])
        victim.send_signal(signal.SIGKILL)
        return "the lab" if victim == lab else "a seat"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=1000)
    options, rng = parser.parse_args(), random.Random(0)
    settings = [f"--set=schedule.rounds={options.rounds}", "--set=schedule.snapshot_every=50"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory() as scratch:
        alone, killed = Path(scratch, "alone"), Path(scratch, "killed")
        subprocess.run([*COMMAND, "run", "--out", alone, *settings], check=True, **quiet)
        arguments, kept, victims = ["run", "--out", killed, *settings], [], []
        for goal in sorted(rng.sample(range(1, progress(alone)), options.kills)):
            with subprocess.Popen([*COMMAND, *arguments], **quiet) as command:
                victims.append(kill_at(command, killed, max(goal, progress(killed) + 1), rng))
            stored = query(killed, "SELECT body FROM entries ORDER BY rowid")
            if stored[: len(kept)] != kept:
                sys.exit("A committed entry was lost or rewritten.")
            arguments, kept = ["resume", killed], stored
        subprocess.run([*COMMAND, *arguments], check=True, **quiet)
        with open_record(killed) as record:
            recoveries = len(list(record.entries("run", kind="recovery")))
        same, verifies = ending(killed) == ending(alone), nursery_lab.verify(killed).ok
    print(f"killed the lab {victims.count('the lab')} times and a seat {victims.count('a seat')} times")
    print(f"recoveries recorded: {recoveries}; verifies: {verifies}; same play and final weights: {same}")
    sys.exit(0 if same and verifies else 1)


if __name__ == "__main__":
    main()
