"""One learner's weights and optimiser, behind three compiled steps that take and give NumPy arrays."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.learners.neural.compiling import compiled
from nursery_lab.learners.neural.network import Sizes, by_name, initial_weights, understand, utter
from nursery_lab.learners.neural.objective import Batch, Mix, loss


@compiled
def _speak(sizes: Sizes, vector: jax.Array, targets: jax.Array, draws: jax.Array) -> jax.Array:
    def choose(position: int, logits: jax.Array) -> jax.Array:
        draw, best = draws[:, position, None], logits.max(-1, keepdims=True)
        odds = jnp.where(draw < 0, logits == best, jnp.exp(logits - best))
        running = odds @ np.triu(np.ones((sizes.symbols, sizes.symbols), np.float32))  # far quicker than cumsum
        return (running <= jnp.maximum(draw, 0) * running[:, -1:]).sum(-1).clip(max=sizes.symbols - 1)

    return jnp.stack(utter(sizes, by_name(sizes, vector), targets, choose)[1], axis=1)


@compiled
def _prefer(sizes: Sizes, vector: jax.Array, messages: jax.Array) -> jax.Array:
    weights = by_name(sizes, vector)
    return understand(sizes, weights, messages) @ weights["preference"]


@compiled
def _update(sizes: Sizes, vector: jax.Array, moments: Any, batch: Batch, knobs: jax.Array) -> tuple[Any, Any]:
    rate, *mix = knobs
    gradient = jax.grad(lambda weights: loss(by_name(sizes, weights), sizes, batch, Mix(*mix)))(vector)
    direction, moments = optax.scale_by_adam().update(gradient, moments)
    return vector - rate * direction, moments


class Policy:
    """Every call is padded to `rows` episodes, so that each step is compiled once."""

    _vector: jax.Array
    _moments: optax.ScaleByAdamState

    def __init__(self, sizes: Sizes, rows: int, rng: np.random.Generator) -> None:
        self._sizes = sizes
        self._rows = rows
        self._cpu = jax.devices("cpu")[0]
        vector = initial_weights(sizes, rng)
        zeros = np.zeros_like(vector)
        self.restore({"weights": vector, "adam.count": np.zeros((), np.int32), "adam.mu": zeros, "adam.nu": zeros})

    def speak(self, targets: Array, draws: Array) -> Array:
        """Sample marks by `draws`, (episodes, length) uniform below 1. A negative draw takes the likeliest."""
        return self._in_blocks(_speak, targets, draws)

    def prefer(self, messages: Array) -> Array:
        """(episodes, features): a candidate's logit is the dot product of this with its features."""
        return self._in_blocks(_prefer, messages.astype(np.int32))

    def update(self, batch: Batch, rate: float, mix: Mix) -> None:
        knobs = np.array([rate, *mix], np.float32)
        self._vector, self._moments = _update(self._sizes, self._vector, self._moments, batch, knobs)

    def snapshot(self) -> Arrays:
        moments = {f"adam.{name}": np.array(part) for name, part in self._moments._asdict().items()}
        return moments | {"weights": np.array(self._vector)}

    def restore(self, state: Arrays) -> None:
        moments = optax.ScaleByAdamState(*(state[f"adam.{name}"] for name in optax.ScaleByAdamState._fields))
        self._vector, self._moments = jax.device_put((state["weights"], moments), self._cpu)

    def _in_blocks(self, step: Callable[..., jax.Array], *arrays: Array) -> Array:
        episodes, rows = len(arrays[0]), self._rows
        blocks = [
            np.asarray(step(self._sizes, self._vector, *(padded(array[at : at + rows], rows) for array in arrays)))
            for at in range(0, episodes, rows)
        ]
        return np.concatenate(blocks)[:episodes]


def padded(array: Array, rows: int) -> Array:
    if len(array) == rows:
        return array
    return np.concatenate([array, np.zeros((rows - len(array), *array.shape[1:]), array.dtype)])
