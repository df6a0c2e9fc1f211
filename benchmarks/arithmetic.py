"""Two ceilings on the default run, for seats with a core each and a lab that takes no time.

One is set by the rate of matrix products. The other is set by the learner's compiled steps, called in a bare loop.
"""

import os
import tempfile
import timeit
from unittest import mock

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # it is read as NumPy loads

import numpy as np

import nursery_lab
from nursery_lab.learners.policy import policy

BATCH, HIDDEN = 256, 64


def least_seconds(work, calls):
    return min(timeit.repeat(work, number=calls, repeat=9)) / calls


def steps():
    """The compiled steps that both seats call in one round, with their arguments."""
    calls, marks, compiled = [], [], policy.compiled

    def noting(*how):
        return lambda *arguments: calls.append((compiled(*how), arguments)) or compiled(*how)(*arguments)

    with tempfile.TemporaryDirectory() as out, mock.patch.object(policy, "compiled", noting):
        nursery_lab.run(out=out, settings={"isolation": "inline"}, turns=2, callback=lambda _: marks.append(len(calls)))
    return calls[marks[0] : marks[1]]


def main():
    rng, operations, seconds = np.random.default_rng(1), 0.0, 0.0
    for step, arguments in steps():
        operations += step.lower(*arguments).compile().cost_analysis()["flops"] / 2
        seconds += least_seconds(lambda step=step, arguments=arguments: step(*arguments), 100) / 2
    state, gates = rng.random((BATCH // 2, HIDDEN), np.float32), rng.random((HIDDEN, 3 * HIDDEN), np.float32)
    rate = BATCH * gates.size / least_seconds(lambda: state @ gates, 1000)
    print(f"a seat's round, by XLA's count: {operations / 1e6:.0f} MFLOP; a core's products: {rate / 1e9:.0f} GFLOP/s")
    print(f"the arithmetic limit: {BATCH * rate / operations:,.0f} episodes a second")
    print(f"the compiled steps alone: {seconds * 1e3:.2f} ms, or {BATCH / seconds:,.0f} episodes a second")


if __name__ == "__main__":
    main()
