"""Draws targets and distractors. Objects are given by their place in a pool."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.world import MOST_CANDIDATES

_MOST_TARGETS = 5  # of a repeated scene, so that each comes up several times
_MOST_ORDERS = 256
_MOST_SORTED = 1_000_000


def draw_targets(pool: int, episodes: int, even: bool, rng: np.random.Generator) -> Array:
    if not even:
        return rng.integers(pool, size=episodes)
    return rng.permutation(np.resize(rng.permutation(pool), episodes))


def add_distractors(chosen: Array, pool: int, total: int, rng: np.random.Generator) -> Array:
    """Widen each row of distinct objects, (episodes, k), to `total` distinct objects, uniformly."""
    episodes, given = chosen.shape
    if total == pool and given == 1:
        return (chosen + np.arange(pool)) % pool
    # Floyd's algorithm: a set drawn without replacement, in one step for each member.
    others, count = pool - given, total - given
    bounds = np.arange(others - count + 1, others + 1)
    draws = (rng.random((count, episodes)) * bounds[:, None]).astype(np.int64)
    for index in range(1, count):
        draws[index, (draws[:index] == draws[index]).any(0)] = bounds[index] - 1
    for taken in (np.sort(chosen, axis=1) if given > 1 else chosen).T:
        draws += draws >= taken
    return np.concatenate([chosen, draws.T], axis=1)


class Neighbourhoods:
    """Hard distractors. The pool is sorted by its attributes, in many orders, and a scene is a run of one of them.

    The target is as likely to stand anywhere in its run. If distractors were built round the target instead, it
    would be the one most like the others, and could be picked with no message.
    """

    def __init__(self, codes: Array, rng: np.random.Generator) -> None:
        orders = []
        for _ in range(min(_MOST_ORDERS, max(_MOST_SORTED // max(len(codes), 1), 4))):
            relabelled = [rng.permutation(column.max(initial=0) + 1)[column] for column in rng.permutation(codes.T)]
            orders.append(np.lexsort([rng.random(len(codes)), *relabelled]))
        self._orders = np.array(orders)
        self._places = self._orders.argsort(1)

    def around(self, targets: Array, count: int, rng: np.random.Generator) -> Array:
        """(episodes, count), with the target first."""
        order, pool = rng.integers(len(self._orders), size=(len(targets), 1)), self._orders.shape[1]
        own = rng.integers(count, size=(len(targets), 1))
        steps = (np.arange(count) + own) % count - own
        rows: Array = self._orders[order, (self._places[order, targets[:, None]] + steps) % pool]
        return rows


def nearest(codes: Array, order: Array, target: int) -> Array:
    """`MOST_CANDIDATES` objects: the target; those that share most values with it, up to half; then by `order`."""
    apart = np.count_nonzero(codes != codes[target], axis=1).astype(np.int16)
    apart[target] = -1
    near = order[np.argsort(apart[order], kind="stable")[: MOST_CANDIDATES // 2]]
    sample = order[:MOST_CANDIDATES]
    return np.concatenate([near, sample[~np.isin(sample, near)]])[:MOST_CANDIDATES]


def zipf(ranks: Array, skew: float) -> Array:
    weights = (ranks + 1.0) ** -skew
    return np.asarray(weights / weights.sum())


def hide_target(rows: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Shuffle rows whose first object is the target. Returns them, and where each target went."""
    shuffled = rng.permuted(rows, axis=1)
    return shuffled, (shuffled == rows[:, :1]).argmax(1)


def repeat_scenes(rows: Array, repeats: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each row `repeats` times, with a few of its places taking turns as target, in random order."""
    scenes, count = rows.shape
    places = rng.permuted(np.tile(np.arange(count), (scenes, 1)), axis=1)
    targets = places[:, np.arange(repeats) % min(count, _MOST_TARGETS)]
    return np.repeat(rows, repeats, axis=0), rng.permuted(targets, axis=1).ravel()
