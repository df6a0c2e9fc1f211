"""topsim on 1,000 objects, beside a plain loop over pairs, in turns, so that a noisy machine slows both alike."""

import argparse
import itertools
import statistics
import time

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.stats import spearmanr

from nursery_lab.metrics.topsim import topsim


def pairwise_loop(meanings, messages):
    """The obvious way, with a compiled edit distance and no null."""
    of_meanings, of_messages = [], []
    for (x, said), (y, other) in itertools.combinations(zip(meanings.tolist(), messages.tolist(), strict=True), 2):
        of_meanings.append(sum(a != b for a, b in zip(x, y, strict=True)))
        of_messages.append(Levenshtein.distance(said, other) / ((len(said) + len(other)) / 2))
    return spearmanr(of_meanings, of_messages).statistic


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=3, help="marks in a message")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    meanings = np.array(list(itertools.product(range(10), repeat=3)))
    marks = meanings[:, np.arange(options.length) % 3]
    messages = np.where(rng.random(marks.shape) < 0.3, rng.integers(32, size=marks.shape), marks)
    ways = {
        "pairwise loop, no null": lambda: pairwise_loop(meanings, messages),
        "topsim, no null": lambda: topsim(meanings, messages, permutations=0).value,
        "topsim with its null": lambda: topsim(meanings, messages).value,
    }
    seconds, values = {name: [] for name in ways}, {}
    for _, (name, way) in itertools.product(range(options.repeats), ways.items()):
        start = time.perf_counter()
        values[name] = way()
        seconds[name].append(time.perf_counter() - start)
    baseline = statistics.median(seconds["pairwise loop, no null"])
    for name, times in seconds.items():
        median = statistics.median(times)
        print(
            f"{name}: {values[name]:.6f} in {median:.3f} s (median; {min(times):.3f} to {max(times):.3f}), "
            f"{baseline / median:.1f} times the loop's speed"
        )


if __name__ == "__main__":
    main()
