"""Training speed beside plain PyTorch and EGG, in turns, so that a noisy machine slows all alike."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import nursery_lab

HERE = Path(__file__).parent
GAMES = {
    "shapes": ({}, {"baseline": ["baseline.py"], "EGG": ["egg_game.py"]}),
    "reconstruction": (
        {"learner.architecture": "lstm", "channel.length": 10, "schedule.rounds": 300},
        {"EGG": ["egg_game.py", "reconstruction", "--rounds=50"]},
    ),
}
"""For each preset: our settings, and the rivals' commands."""


def ours(game, isolation):
    settings = GAMES[game][0] | {"isolation": isolation, "schedule.test_episodes": 0}
    with tempfile.TemporaryDirectory() as folder:
        result = nursery_lab.run(game, out=folder, settings=settings).result
    if result.disposition != "valid":
        sys.exit(f"The run is {result.disposition}: {result.reason}")
    return result.episodes / result.train_seconds


def rival(python, script, *flags):
    """The better of one thread and all of them."""
    threads = ({"OMP_NUM_THREADS": "1"}, {})
    return max(float(subprocess.check_output([python, HERE / script, *flags], env=os.environ | n)) for n in threads)


def can_import(python, module):
    return subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="shapes", choices=GAMES)
    parser.add_argument("--torch-python", default=sys.executable, help="a Python that has PyTorch, and perhaps EGG")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--isolation", nargs="+", default=["sandbox"])
    options = parser.parse_args()
    if not can_import(options.torch_python, "torch"):
        sys.exit("The baseline needs PyTorch. Install it in another environment, and give --torch-python.")
    rivals = dict(GAMES[options.game][1])
    if not can_import(options.torch_python, "egg.core"):
        del rivals["EGG"]
        print("EGG cannot be imported there, so it is left out.")

    rows = []
    for _ in range(options.repeats):
        row = {name: rival(options.torch_python, *command) for name, command in rivals.items()}
        rows.append(row | {level: ours(options.game, level) for level in options.isolation})
        print("episodes a second:", ", ".join(f"{name} {speed:,.0f}" for name, speed in rows[-1].items()), flush=True)
    for n, level in enumerate(options.isolation):
        for name in (*rivals, *options.isolation[n + 1 :]):
            ratios = [row[level] / row[name] for row in rows]
            print(f"{level}: {statistics.median(ratios):.2f} times {name} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
