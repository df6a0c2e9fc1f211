"""Turns pixels or embeddings into a few features. It starts at random, and learns from its own learner's loss."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.learners.neural.compiling import compiled
from nursery_lab.learners.neural.optimiser import Trained
from nursery_lab.learners.neural.policy import padded
from nursery_lab.learners.neural.sizes import Shapes, by_name, normalised

FEATURES = 32
_BLOCK = 32
_CHANNELS = (16, 32)
_FIRST_SIDE = 9  # the most rows, or columns, that the first layer leaves
_LENGTH = 2.0  # of the vector of features: about that of an object with four attributes
_STEP = 4.0


@dataclass(frozen=True)
class _Layer:
    """A convolution. Each pair is for rows, then columns."""

    strides: tuple[int, int]
    sides: tuple[int, int]

    def patches(self, images: jax.Array) -> jax.Array:
        """(images, rows, columns, channels) to one row for each window. Windows overlap by a pixel."""
        (down, across), (rows, columns) = self.strides, self.sides
        short = (rows * down + 1 - images.shape[1], columns * across + 1 - images.shape[2])
        images = jnp.pad(images, ((0, 0), (0, short[0]), (0, short[1]), (0, 0)))
        bands = jnp.stack([images[:, at * down : (at + 1) * down + 1] for at in range(rows)], 1)
        windows = jnp.stack([bands[:, :, :, at * across : (at + 1) * across + 1] for at in range(columns)], 2)
        return windows.reshape(len(images) * rows * columns, -1)


def _layers(shape: tuple[int, ...]) -> list[_Layer]:
    """None for an embedding. A large image gets a long first stride, so that it costs little more than a small one."""
    if len(shape) != 3:
        return []
    layers, (rows, columns) = [], shape[:2]
    for _ in _CHANNELS:
        down, across = (max(2, math.ceil(side / _FIRST_SIDE)) for side in (rows, columns))
        rows, columns = max(math.ceil((rows - 1) / down), 1), max(math.ceil((columns - 1) / across), 1)
        layers.append(_Layer((down, across), (rows, columns)))
    return layers


def _shapes(shape: tuple[int, ...]) -> Shapes:
    shapes: Shapes = {}
    channels, size = shape[-1], math.prod(shape)
    for depth, (layer, out) in enumerate(zip(_layers(shape), _CHANNELS, strict=False)):
        shapes[f"kernel.{depth}"] = (math.prod(stride + 1 for stride in layer.strides) * channels, out)
        shapes[f"bias.{depth}"] = (out,)
        channels, size = out, math.prod(layer.sides) * out
    return shapes | {"out": (size, FEATURES), "out.bias": (FEATURES,)}


def _dense(inputs: jax.Array, weights: jax.Array, bias: jax.Array) -> jax.Array:
    """Weights are stored at unit scale, so that one step size suits layers of every width."""
    return inputs @ weights / math.sqrt(len(weights)) + 0.1 * bias


def _features(shape: tuple[int, ...], vector: jax.Array, views: jax.Array) -> jax.Array:
    weights, state = by_name(_shapes(shape), vector), views.reshape(-1, *shape)
    for depth, layer in enumerate(_layers(shape)):
        state = _dense(layer.patches(state), weights[f"kernel.{depth}"], weights[f"bias.{depth}"])
        state = jax.nn.relu(state).reshape(len(views), *layer.sides, -1)
    state = _dense(state.reshape(len(views), -1), weights["out"], weights["out.bias"])
    return normalised(state) * (_LENGTH / math.sqrt(FEATURES))


_encode = compiled(_features)


@compiled
def _add_gradient(
    shape: tuple[int, ...], vector: jax.Array, views: jax.Array, pull: jax.Array, total: jax.Array
) -> jax.Array:
    return total + jax.grad(lambda weights: (_features(shape, weights, views) * pull).sum())(vector)  # type: ignore[no-any-return]


@compiled
def _step(_: None, trained: Trained, gradient: jax.Array, rate: jax.Array, decay: jax.Array | None) -> Trained:
    return trained.stepped(gradient, _STEP * rate, decay)


class Encoder:
    """Views are flattened observations. Each distinct one is encoded once between two updates.

    It centres and scales them by all that it has been trained on.
    """

    def __init__(self, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self._shape = shape
        parts = [rng.normal(size=math.prod(part)) * (len(part) - 1) for part in _shapes(shape).values()]
        self._trained = Trained.fresh(np.concatenate(parts).astype(np.float32))
        self._sums = np.zeros(math.prod(shape) + 2)  # of each value; of all their squares; and the count of views
        self._begin()

    def encode(self, views: Array) -> Array:
        """(..., size) to (..., `FEATURES`)."""
        numbers = self._number(views)
        return self._known[numbers]

    def update(self, pulls: list[tuple[Array, Array]], rate: float, decay: float) -> None:
        """Each pair is some views, and the loss's gradient by their features."""
        numbers = np.concatenate([self._number(part).ravel() for part, _ in pulls])
        pull = np.zeros_like(self._known)
        np.add.at(pull, numbers, np.concatenate([part.reshape(-1, FEATURES) for _, part in pulls]))
        used = np.unique(numbers)  # a test may have shown it others
        met, gradient = self._views[used], np.zeros(len(self._trained.vector), np.float32)
        for at in range(0, len(used), _BLOCK):
            block, pulled = self._standard(met[at : at + _BLOCK]), padded(pull[used[at : at + _BLOCK]], _BLOCK)
            gradient = _add_gradient(self._shape, self._trained.vector, block, pulled, gradient)
        self._trained = _step(None, self._trained, gradient, np.float32(rate), np.float32(decay) if decay else None)
        self._sums += np.concatenate([met.sum(0, np.float64), [np.square(met).sum(dtype=np.float64), len(met)]])
        self._begin()

    def snapshot(self) -> Arrays:
        return self._trained.snapshot("encoder.") | {"encoder.sums": self._sums.copy()}

    def restore(self, state: Arrays) -> None:
        self._trained, self._sums = Trained.restored(state, "encoder."), state["encoder.sums"].copy()
        self._begin()

    def _begin(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._views = np.zeros((0, math.prod(self._shape)), np.float32)
        self._known = np.zeros((0, FEATURES), np.float32)
        means = self._sums[:-1] / max(self._sums[-1], 1)
        variance = (means[-1] - np.square(means[:-1]).sum()) / len(means[:-1])
        self._mean = means[:-1].astype(np.float32)
        self._scale = np.float32(variance**-0.5 if variance > 1e-9 else 1)

    def _standard(self, views: Array) -> Array:
        return padded((views - self._mean) * self._scale, _BLOCK)

    def _number(self, views: Array) -> Array:
        flat, before = np.ascontiguousarray(views.reshape(-1, views.shape[-1])), len(self._numbers)
        keys = flat.view(f"V{flat.shape[1] * flat.itemsize}").ravel().tolist()
        numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys])
        if len(self._numbers) > before:
            distinct, firsts = np.unique(numbers, return_index=True)
            fresh = flat[firsts[distinct >= before]].astype(np.float32)
            blocks = (self._standard(fresh[at : at + _BLOCK]) for at in range(0, len(fresh), _BLOCK))
            found = np.concatenate([_encode(self._shape, self._trained.vector, block) for block in blocks])
            self._views = np.concatenate([self._views, fresh])
            self._known = np.concatenate([self._known, found[: len(fresh)]])
        return numbers.reshape(views.shape[:-1])
