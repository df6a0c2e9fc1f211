"""Draws targets and distractors. Objects are given by their place in a pool."""

import numpy as np

from nursery_lab.core.arrays import Array


def draw_targets(pool: int, episodes: int, even: bool, rng: np.random.Generator) -> Array:
    if not even:
        return rng.integers(pool, size=episodes)
    return rng.permutation(np.resize(rng.permutation(pool), episodes))


def add_distractors(chosen: Array, pool: int, total: int, rng: np.random.Generator) -> Array:
    """Widen each row of distinct objects, (episodes, k), to `total` distinct objects, uniformly."""
    episodes, given = chosen.shape
    if total * total > pool:  # clashes would be common
        order = rng.random((episodes, pool))
        np.put_along_axis(order, chosen, np.arange(-given, 0), axis=1)
        return np.argsort(order, axis=1)[:, :total]
    rows = np.empty((episodes, total), np.int64)
    rows[:, :given] = chosen
    unsettled = np.arange(episodes)
    while len(unsettled):
        rows[unsettled, given:] = rng.integers(pool, size=(len(unsettled), total - given))
        ordered = np.sort(rows[unsettled], axis=1)
        unsettled = unsettled[(ordered[:, 1:] == ordered[:, :-1]).any(1)]
    return rows


def hide_target(rows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Shuffle rows whose first object is the target. Returns them, and where each target went."""
    shuffled = rng.permuted(rows, axis=1)
    return shuffled, (shuffled == rows[:, :1]).argmax(1)
