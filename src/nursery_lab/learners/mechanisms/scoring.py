"""Arithmetic on a round's episodes that several mechanisms need."""

from collections.abc import Iterator

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.learners.perceptron import softmax

_BLOCK = 128


def scored(candidates: Array, sought: Array) -> Array:
    """(episodes, candidates, features) and (episodes, features) to (episodes, candidates)."""
    scores: Array = (candidates @ sought[:, :, None])[:, :, 0]
    return scores


def blended(candidates: Array, weights: Array) -> Array:
    """(episodes, candidates, features) and (episodes, candidates) to (episodes, features)."""
    blend: Array = (weights[:, None, :] @ candidates)[:, 0]
    return blend


def standardised(rewards: Array) -> Array:
    return np.asarray((rewards - rewards.mean()) / (rewards.std() + 1e-6), np.float32)


def blocks(episodes: int) -> Iterator[Array]:
    """Rows in groups, so that setting each against the others does not cost the square of the batch."""
    return iter(np.array_split(np.arange(episodes), -(-episodes // _BLOCK)))


def among_others(sought: Array, things: Array) -> Array:
    """(episodes, episodes): how likely each row of `sought` makes each of the (episodes, features) things."""
    return softmax(sought @ things.T)
