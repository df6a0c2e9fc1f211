"""Chooses the objects that training never shows."""

import numpy as np

from nursery_lab.core.arrays import Array


def hold_out(features: Array, count: int, rng: np.random.Generator) -> Array:
    """Up to `count` random objects, as long as every feature stays in training.

    features: (objects, features) booleans. Returns (objects,) booleans.
    """
    remaining = features.sum(0)
    held = np.zeros(len(features), bool)
    for index in rng.permutation(len(features)):
        if count == 0:
            break
        if (remaining[features[index]] > 1).all():
            remaining -= features[index]
            held[index] = True
            count -= 1
    return held
