"""Causal influence of communication (Lowe et al. 2019)."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.information import labels, n_log_n, tally
from nursery_lab.metrics.score import PERMUTATIONS, Score, permutation_null

_MOST_TRIALS = 2_000_000
_NO_SCENE = Score(None, "no scene was tried with two messages")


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
        return _NO_SCENE
    value = _mean_information(counts)
    if counts.dtype.kind == "f" or not permutations:
        return Score(value)
    if counts.sum() > _MOST_TRIALS:
        return Score(value, note=f"no null: there are over {_MOST_TRIALS:,} trials")
    cell = np.repeat(np.arange(counts.size), counts.ravel().astype(np.int64))
    return influence_in_trials(*np.unravel_index(cell, counts.shape), permutations=permutations, seed=seed)


def influence_in_trials(
    scene: Array, message: Array, action: Array, *, permutations: int = PERMUTATIONS, seed: int = 0
) -> Score:
    """The same from three (trials,) arrays of numbers from 0, whose table of counts may be too large to hold."""
    tried = labels(np.column_stack([scene, message]))
    varied = np.bincount(scene[np.unique(tried, return_index=True)[1]]) > 1
    order = np.lexsort([action, tried])
    scene, tried, action = (one[order[varied[scene[order]]]] for one in (scene, tried, action))
    if not len(scene):
        return _NO_SCENE
    trials, actions = np.bincount(scene), int(action.max()) + 1
    of_tried = np.zeros(tried.max() + 1, np.int64)
    of_tried[tried] = trials[scene]

    def term(groups: Array, sizes: Array, taken: Array) -> float:
        """The mean over scenes of the sum of p log p, for each pairing of a group with an action."""
        cells, counts = tally(groups * actions + taken)
        return float(n_log_n(counts / sizes[cells // actions]).sum() / varied.sum())

    margins = term(tried, of_tried, 0 * action) + term(scene, trials, action)

    def information(taken: Array) -> float:
        return max(0.0, round(term(tried, of_tried, taken) - margins, 12))

    value = information(action)
    if np.bincount(tried).max() == 1:
        return Score(value, note="no null: each message was tried once in a scene, so shuffling changes nothing")

    def shuffled(rng: np.random.Generator) -> float:
        return information(action[np.argsort(scene + rng.random(len(scene)) / 2)])

    null = permutation_null(value, shuffled, permutations=permutations, seed=seed, steps=16 * len(scene))
    return Score(value, null=null)


def _mean_information(counts: Array) -> float:
    joint = counts / counts.sum(axis=(1, 2), keepdims=True, dtype=np.float64)
    total = n_log_n(joint).sum() - n_log_n(joint.sum(axis=1)).sum() - n_log_n(joint.sum(axis=2)).sum()
    return max(0.0, round(float(total) / len(counts), 12))
