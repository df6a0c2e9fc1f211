"""How often two `urn` learners get stuck in the Lewis game, by a simulation of their rule outside the engine.

There are n states, n marks and n acts, and every urn starts with one ball for each move. A success adds a ball for
(state, mark) to the sender and one for (mark, state) to the receiver. So one table of `weights`, (states, marks),
serves both: a row is an urn of the sender's, and a column an urn of the receiver's.
"""

import argparse
import time

import jax
import jax.numpy as jnp
import numpy as np
from scipy.stats import binomtest

STUCK_BELOW = 0.9
MOST_PLAYS = 10_000_000  # a ball is drawn as 32 random bits modulo the urn's size, which is fair while urns are small
_PLAYS_AT_ONCE = 1000


def play(weights, bits):
    """One round, from the urns as they stand. `bits` is (3, batch); gives each play's state, mark and success."""
    states = bits[0] % len(weights)
    urns = weights[states]
    ball, passed, marks = bits[1] % urns.sum(1), 0, 0
    for mark in range(len(weights) - 1):  # this compiles to faster code than a cumulative sum
        passed += urns[:, mark]
        marks += (passed <= ball).astype(jnp.int32)
    return states, marks, bits[2] % weights[:, marks].sum(0) < weights[states, marks]


def reinforce(weights, states, marks, successes):
    return weights.at[states, marks].add(successes.astype(weights.dtype))


@jax.jit
def _play_rounds(weights, bits):
    """`weights` is (runs, states, marks), and `bits` (rounds, runs, 3, batch)."""
    one_round = jax.vmap(lambda weights, bits: (reinforce(weights, *play(weights, bits)), None))
    return jax.lax.scan(one_round, weights, bits)[0]


def cumulative_success(states, runs, batch, lengths, rng):
    """For each of `lengths`, which are rising multiples of `batch`: each run's success over that many plays."""
    weights, played = jnp.ones((runs, states, states), jnp.uint32), 0
    for plays in lengths:
        while played < plays:
            rounds = max(min(plays - played, _PLAYS_AT_ONCE) // batch, 1)
            bits = rng.integers(2**32, size=(rounds, runs, 3, batch), dtype=np.uint32)
            weights = _play_rounds(weights, bits).block_until_ready()
            played += rounds * batch
        yield (np.asarray(weights).sum((1, 2)) - states**2) / plays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=int, nargs="+", default=[2, 3, 4, 8])
    parser.add_argument("--batch", type=int, nargs="+", default=[1], help="plays between two updates of the urns")
    parser.add_argument("--plays", type=int, nargs="+", default=[1_000_000], help="lengths at which to judge each run")
    parser.add_argument("--runs", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if min(*options.batch, options.runs) < 1 or options.seed < 0:
        parser.error("--batch and --runs must be 1 or more, and --seed 0 or more")
    if not all(2 <= states <= 64 for states in options.states):
        parser.error("--states must be from 2 to 64")
    if not all(1 <= plays <= MOST_PLAYS for plays in options.plays):
        parser.error(f"--plays must be from 1 to {MOST_PLAYS:,}")
    if any(plays % batch for plays in options.plays for batch in options.batch):
        parser.error("each of --plays must be a multiple of each --batch")
    lengths = sorted(set(options.plays))
    print("states  batch      plays   stuck  95% interval  mean success")
    for batch in options.batch:
        for states in options.states:
            rng = np.random.default_rng([options.seed, states, batch])
            successes = cumulative_success(states, options.runs, batch, lengths, rng)
            for plays, success in zip(lengths, successes, strict=True):
                stuck = binomtest(int((success < STUCK_BELOW).sum()), options.runs)
                low, high = stuck.proportion_ci(method="wilson")
                rate = f"{stuck.statistic:7.1%} {100 * low:5.1f} to {100 * high:<5.1f}"
                print(f"{states:6} {batch:6} {plays:10,} {rate} {success.mean():11.3f}", flush=True)
    print(f"{time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
