"""Two ceilings on the default run, for seats with a core each and a lab that takes no time.

One is set by the rate of matrix products. The other is set by the learner's compiled steps, called in a bare loop.
"""

import os
import timeit

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # it is read as NumPy loads

import numpy as np
from nursery_lab.learners.neural import policy
from nursery_lab.learners.neural.network import architecture, initial_weights
from nursery_lab.learners.neural.objective import Batch
from nursery_lab.learners.neural.optimiser import TrainState
from nursery_lab.learners.neural.sizes import Sizes

BATCH, CANDIDATES = 256, 5
ROWS = BATCH // 2  # a seat speaks in half of a round's episodes, and listens in the others
SIZES = Sizes("recurrent", features=15, symbols=32, length=3, min_length=3, max_repeats=3, hidden=64, embedding=16)


def least_seconds(work, calls):
    return min(timeit.repeat(work, number=calls, repeat=9)) / calls


def steps(rng):
    """Each compiled step, with arguments of the shapes that it gets."""
    trained = TrainState.fresh(initial_weights(architecture(SIZES).shapes(SIZES), rng))
    targets, rewards = rng.random((ROWS, SIZES.features), np.float32), rng.random((2, ROWS), np.float32)
    messages = rng.integers(SIZES.symbols, size=(ROWS, SIZES.length), dtype=np.int32)
    candidates = rng.random((ROWS, CANDIDATES, SIZES.features), np.float32)
    batch = Batch(targets, messages, rewards, messages, candidates, np.zeros(ROWS, np.int32), rewards)
    yield policy._speak, (SIZES, trained.vector, targets, rng.random(messages.shape, np.float32))
    yield policy._prefer, (SIZES, trained.vector, messages)
    yield policy._update, (SIZES, trained, batch, np.full(4, 0.01, np.float32), None)


def main():
    rng, operations, seconds = np.random.default_rng(1), 0.0, 0.0
    for step, arguments in steps(rng):
        operations += step.lower(*arguments).compile().cost_analysis()["flops"]
        seconds += least_seconds(lambda step=step, arguments=arguments: step(*arguments), 100)
    state, gates = (
        rng.random((ROWS, SIZES.hidden), np.float32),
        rng.random((SIZES.hidden, 3 * SIZES.hidden), np.float32),
    )
    rate = 2 * ROWS * gates.size / least_seconds(lambda: state @ gates, 1000)
    print(f"a seat's round, by XLA's count: {operations / 1e6:.0f} MFLOP; a core's products: {rate / 1e9:.0f} GFLOP/s")
    print(f"the arithmetic limit: {BATCH * rate / operations:,.0f} episodes a second")
    print(f"the compiled steps alone: {seconds * 1e3:.2f} ms, or {BATCH / seconds:,.0f} episodes a second")


if __name__ == "__main__":
    main()
