"""A network's weights as one vector, which makes the optimiser's step a single loop; and Adam's moments beside it."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from nursery_lab.core.arrays import Array, Arrays

Weights = dict[str, jax.Array]
Shapes = dict[str, tuple[int, ...]]


def by_name(shapes: Shapes, vector: jax.Array) -> Weights:
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    parts = jnp.split(vector, ends[:-1])
    return {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}


class TrainState(NamedTuple):
    vector: jax.Array
    moments: Any

    @staticmethod
    def fresh(vector: Array) -> "TrainState":
        return TrainState.restored({"weights": vector})

    @staticmethod
    def restored(state: Arrays, prefix: str = "") -> "TrainState":
        vector = state[f"{prefix}weights"]
        unused = {"count": np.zeros((), np.int32), "mu": np.zeros_like(vector), "nu": np.zeros_like(vector)}
        moments = optax.ScaleByAdamState(
            **{name: state.get(f"{prefix}adam.{name}", zero) for name, zero in unused.items()}
        )
        return TrainState(*jax.device_put((vector, moments), jax.devices("cpu")[0]))

    def snapshot(self, prefix: str = "") -> Arrays:
        """Before the first step the moments are 0, and are left out."""
        moments = {f"{prefix}adam.{name}": np.array(part) for name, part in self.moments._asdict().items()}
        return (moments if moments[f"{prefix}adam.count"] else {}) | {f"{prefix}weights": np.array(self.vector)}

    def stepped(self, gradient: jax.Array, rate: jax.Array, decay: jax.Array) -> "TrainState":
        """With decoupled weight decay (Loshchilov and Hutter 2019)."""
        direction, moments = optax.scale_by_adam().update(gradient, self.moments)
        return TrainState(self.vector - rate * (direction + decay * self.vector), moments)
