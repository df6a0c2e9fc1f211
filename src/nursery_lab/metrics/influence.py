"""Causal influence of communication (Lowe et al. 2019)."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.information import n_log_n
from nursery_lab.metrics.score import PERMUTATIONS, Score, permutation_null

_MOST_TRIALS = 2_000_000


def causal_influence(counts: Array, *, permutations: int = PERMUTATIONS, seed: int = 0) -> Score:
    """The mutual information in bits between message and action under do(message), averaged over scenes.

    counts: (scenes, messages, actions). A message weighs as much as its row sums to, so rows of
    P(action | do(message)) weigh alike, and rows scaled by the speaker's P(message) give the paper's weights.
    Scenes in which fewer than two messages were tried are left out.

    Integers are sampled trials, in which chance alone gives more than 0: the null shuffles the actions within
    each scene. Floats are probabilities, which are exact and have no null.
    """
    if counts.ndim != 3 or counts.dtype.kind not in "iuf" or not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError("counts must be (scenes, messages, actions) numbers, finite and not negative")
    counts = counts[counts.any(axis=2).sum(axis=1) > 1]
    if not len(counts):
        return Score(None, "no scene was tried with two messages")
    value = _mean_information(counts)
    if counts.dtype.kind == "f" or not permutations:
        return Score(value)
    if counts.sum(axis=2).max() == 1:
        return Score(value, note="no null: each message was tried once in a scene, so shuffling changes nothing")
    if counts.sum() > _MOST_TRIALS:
        return Score(value, note=f"no null: there are over {_MOST_TRIALS:,} trials")

    cell = np.repeat(np.arange(counts.size), counts.ravel().astype(np.int64))
    scene, action = cell // counts[0].size, cell % counts.shape[2]

    def shuffled(rng: np.random.Generator) -> float:
        moved = action[np.argsort(scene + rng.random(len(cell)) / 2)]
        return _mean_information(np.bincount(cell - action + moved, minlength=counts.size).reshape(counts.shape))

    steps = 8 * len(cell) + counts.size
    return Score(value, null=permutation_null(value, shuffled, permutations=permutations, seed=seed, steps=steps))


def _mean_information(counts: Array) -> float:
    joint = counts / counts.sum(axis=(1, 2), keepdims=True, dtype=np.float64)
    total = n_log_n(joint).sum() - n_log_n(joint.sum(axis=1)).sum() - n_log_n(joint.sum(axis=2)).sum()
    return max(0.0, round(float(total) / len(counts), 12))
