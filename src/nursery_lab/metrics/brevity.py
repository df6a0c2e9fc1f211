"""Zipf's law of abbreviation: do frequent meanings get short messages (Chaabouni et al. 2019)?"""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.score import PERMUTATIONS, Score, permutation_null


def length_frequency(lengths: Array, counts: Array, *, permutations: int = PERMUTATIONS, seed: int = 0) -> Score:
    """Spearman's correlation of two (meanings,) arrays. It is below 0 where frequent meanings get shorter messages.

    Either sign is a finding, so the null is that of the correlation's size, and its p is two-sided.
    """
    if lengths.ndim != 1 or lengths.shape != counts.shape:
        raise ValueError("lengths and counts must be two rows of the same length")
    if len(np.unique(lengths)) < 2:
        return Score(None, "every object's messages are equally long")
    if len(np.unique(counts)) < 2:
        return Score(None, "every object came up equally often")
    long, often = _standard_ranks(lengths), _standard_ranks(counts)
    value = min(max(round(float(long @ often), 12), -1.0), 1.0)
    null = permutation_null(
        abs(value),
        lambda rng: abs(float(rng.permutation(long) @ often)),
        permutations=permutations,
        seed=seed,
        steps=8 * len(long),
    )
    return Score(value, null=null, note="below 0, frequent objects get shorter messages; the null is of its size")


def _standard_ranks(values: Array) -> Array:
    """Mean ranks, centred and of length 1."""
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - ties / 2 - len(values) / 2)[which]
    return np.asarray(ranks / np.linalg.norm(ranks))
