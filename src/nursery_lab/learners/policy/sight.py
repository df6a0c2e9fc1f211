"""The encoder's network, as pure functions: convolutional for an image, and one linear layer for an embedding.

A `shape` is (rows, columns, channels) or (size,). Weights are stored at unit scale, so that one step size suits
layers of every width.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.learners.policy.heads import ENCODED
from nursery_lab.learners.policy.weights import Shapes, by_name

_PATCH_CHANNELS, _WINDOW_CHANNELS = 16, 32
_LEAST_PATCH = 5  # pixels a side
_MOST_PATCHES = 6  # a side, so that a large image costs little more than a small one
_BIAS, _PLACE = 0.3, 0.1  # a step in one bias does as much as a step in many weights, so these move more slowly


def _patches(side: int) -> tuple[int, int]:
    """How many there are along a side, and the pixels in each."""
    count = min(max(side // _LEAST_PATCH, 1), _MOST_PATCHES)
    return count, math.ceil(side / count)


def _shapes(shape: tuple[int, ...]) -> Shapes:
    if len(shape) != 3:
        return {"out": (math.prod(shape), ENCODED)}
    (rows, height), (columns, width) = map(_patches, shape[:2])
    return {
        "patch": (height * width * shape[2], _PATCH_CHANNELS),
        "patch.bias": (_PATCH_CHANNELS,),
        "window": (9 * _PATCH_CHANNELS, _WINDOW_CHANNELS),
        "window.bias": (_WINDOW_CHANNELS,),
        "places": (rows * columns * _WINDOW_CHANNELS,),
        "out": (_WINDOW_CHANNELS, ENCODED),
    }


def initial_weights(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    parts = [rng.normal(size=part).ravel() if len(part) == 2 else np.zeros(part) for part in _shapes(shape).values()]
    return np.concatenate(parts).astype(np.float32)


def see(shape: tuple[int, ...], vector: jax.Array, views: jax.Array) -> jax.Array:
    """(views, size) to (views, `ENCODED`)."""
    weights = by_name(_shapes(shape), vector)
    if len(shape) == 3:
        patches = jax.nn.relu(_dense(_cut(views.reshape(-1, *shape)), weights["patch"]) + _BIAS * weights["patch.bias"])
        windows = _dense(_windows(patches), weights["window"]) + _BIAS * weights["window.bias"]
        # The sum forgets where things are, until `places` learns that it matters.
        placed = jax.nn.relu(windows.reshape(len(views), -1) + _PLACE * weights["places"])
        views = placed.reshape(len(views), -1, _WINDOW_CHANNELS).sum(1)
    return _dense(views, weights["out"])


def _dense(inputs: jax.Array, weights: jax.Array) -> jax.Array:
    return inputs @ (weights / math.sqrt(len(weights)))


def _cut(images: jax.Array) -> jax.Array:
    """To (images, rows, columns, a patch's values): the inputs of a convolution whose stride is its width."""
    (rows, height), (columns, width) = map(_patches, images.shape[1:3])
    short = (rows * height - images.shape[1], columns * width - images.shape[2])
    images = jnp.pad(images, ((0, 0), (0, short[0]), (0, short[1]), (0, 0)))
    return images.reshape(len(images), rows, height, columns, -1).swapaxes(2, 3).reshape(len(images), rows, columns, -1)


def _windows(grid: jax.Array) -> jax.Array:
    """Each patch with its eight neighbours: the inputs of a 3 by 3 convolution."""
    rows, columns = grid.shape[1:3]
    grid = jnp.pad(grid, ((0, 0), (1, 1), (1, 1), (0, 0)))
    return jnp.concatenate([grid[:, y : y + rows, x : x + columns] for y in range(3) for x in range(3)], axis=-1)
