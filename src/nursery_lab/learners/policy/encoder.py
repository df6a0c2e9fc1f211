"""Turns pixels or embeddings into a few features. It starts at random, and learns from its own learner's loss."""

import math
from collections import deque

import jax
import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.learners.policy.batches import padded
from nursery_lab.learners.policy.compiling import compiled
from nursery_lab.learners.policy.heads import ENCODED
from nursery_lab.learners.policy.sight import initial_weights, see
from nursery_lab.learners.policy.weights import TrainState

_BLOCK = 32
_LENGTH = 2.0  # of the vector of features: about that of an object with four attributes
_HALF_LIFE_VIEWS = 64


def _add_gradient(
    shape: tuple[int, ...], vector: jax.Array, views: jax.Array, pull: jax.Array, total: jax.Array
) -> jax.Array:
    return total + jax.grad(lambda weights: (see(shape, weights, views) * pull).sum())(vector)  # type: ignore[no-any-return]


def _step(_: None, trained: TrainState, gradient: jax.Array, rate: jax.Array, decay: jax.Array) -> TrainState:
    return trained.stepped(gradient, rate, decay)


class Encoder:
    """Views are flattened observations. Each distinct one is encoded once between two updates.

    Its inputs are centred and scaled by all the views that it has trained on, and its outputs by the latest ones:
    batch normalisation (Ioffe and Szegedy 2015), a round late, so that a view's features do not depend on its turn.
    """

    def __init__(self, shape: tuple[int, ...], rng: np.random.Generator, name: str, *, brief: bool) -> None:
        self._see, self._add_gradient, self._step = (compiled(one, brief) for one in (see, _add_gradient, _step))
        self._shape, self._prefix = shape, f"{name}."
        self._trained = TrainState.fresh(initial_weights(shape, rng))
        self._inputs, self._outputs = np.zeros((3, shape[-1])), np.zeros((3, ENCODED))
        self._begin()

    def encode(self, views: Array) -> Array:
        """(..., size) to (..., `ENCODED`)."""
        numbers = self._number(views)
        return self._features(self._known)[numbers]

    def update(self, pulls: list[tuple[Array, Array]], rate: float, decay: float) -> None:
        """Each pair is some views, and the loss's gradient by their features."""
        numbers = np.concatenate([self._number(part).ravel() for part, _ in pulls])
        pull = np.zeros_like(self._known)
        np.add.at(pull, numbers, np.concatenate([part.reshape(-1, ENCODED) for _, part in pulls]))
        used = np.unique(numbers)  # a test may have shown it others
        met, outputs, pull = self._views[used], self._known[used], pull[used]
        features = self._features(outputs) * (math.sqrt(ENCODED) / _LENGTH)
        pull = pull - pull.mean(0) - features * (pull * features).mean()  # what the normalisation would undo is no use
        gradient = np.zeros(len(self._trained.vector), np.float32)
        for at in range(0, len(used), _BLOCK):
            block, pulled = self._standard(met[at : at + _BLOCK]), padded(pull[at : at + _BLOCK], _BLOCK)
            gradient = self._add_gradient(self._shape, self._trained.vector, block, pulled, gradient)
        self._trained = self._step(None, self._trained, gradient, np.float32(rate), np.float32(decay))
        self._inputs += _sums(met).reshape(3, -1, self._shape[-1]).sum(1)
        self._outputs = self._outputs * 0.5 ** (len(used) / _HALF_LIFE_VIEWS) + _sums(outputs)
        self._begin()

    def snapshot(self) -> Arrays:
        sums = {f"{self._prefix}inputs": self._inputs.copy(), f"{self._prefix}outputs": self._outputs.copy()}
        return self._trained.snapshot(self._prefix) | sums

    def restore(self, state: Arrays) -> None:
        self._trained = TrainState.restored(state, self._prefix)
        self._inputs, self._outputs = (state[self._prefix + name].copy() for name in ("inputs", "outputs"))
        self._begin()

    def _begin(self) -> None:
        self._numbers: dict[bytes, int] = {}
        self._latest: deque[tuple[Array, Array]] = deque(maxlen=2)  # a round's targets and candidates
        self._views = np.zeros((0, math.prod(self._shape)), np.float32)
        self._known = np.zeros((0, ENCODED), np.float32)
        mean, self._scale = _mean_and_scale(self._inputs)
        self._mean = np.tile(mean, math.prod(self._shape[:-1]))

    def _features(self, outputs: Array) -> Array:
        mean, scale = _mean_and_scale(self._outputs)
        features: Array = (outputs - mean) * (scale * _LENGTH / math.sqrt(ENCODED))
        return features

    def _standard(self, views: Array) -> Array:
        return padded((views - self._mean) * self._scale, _BLOCK)

    def _number(self, views: Array) -> Array:
        """(..., size) to each view's row in `_views` and `_known`, which grow to hold it."""
        for earlier, numbers in self._latest:
            if earlier is views:
                return numbers
        flat, before = np.ascontiguousarray(views.reshape(-1, views.shape[-1])), len(self._numbers)
        brief = np.packbits(flat, axis=1) if flat.dtype == bool else flat
        keys = brief.view(f"V{brief.shape[1] * brief.itemsize}").ravel().tolist()
        numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys])
        if len(self._numbers) > before:
            distinct, firsts = np.unique(numbers, return_index=True)
            fresh = flat[firsts[distinct >= before]].astype(np.float32)
            blocks = (self._standard(fresh[at : at + _BLOCK]) for at in range(0, len(fresh), _BLOCK))
            found = np.concatenate([self._see(self._shape, self._trained.vector, block) for block in blocks])
            self._views = np.concatenate([self._views, fresh])
            self._known = np.concatenate([self._known, found[: len(fresh)]])
        self._latest.append((views, numbers.reshape(views.shape[:-1])))
        return self._latest[-1][1]


def _sums(rows: Array) -> Array:
    """For each column: the count of its values, their sum, and the sum of their squares."""
    return np.array([np.full(rows.shape[1], len(rows)), rows.sum(0), np.square(rows).sum(0)], np.float64)


def _mean_and_scale(sums: Array) -> tuple[Array, float]:
    mean, square = sums[1:] / np.maximum(sums[0], 1)
    variance = float((square - mean**2).mean())
    return mean.astype(np.float32), variance**-0.5 if variance > 1e-6 * square.mean() else 1.0
