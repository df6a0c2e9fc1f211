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
        zeros = np.zeros_like(vector)
        return TrainState.restored(
            {"weights": vector, "adam.count": np.zeros((), np.int32), "adam.mu": zeros, "adam.nu": zeros}
        )

    @staticmethod
    def restored(state: Arrays, prefix: str = "") -> "TrainState":
        moments = optax.ScaleByAdamState(*(state[f"{prefix}adam.{name}"] for name in optax.ScaleByAdamState._fields))
        return TrainState(*jax.device_put((state[f"{prefix}weights"], moments), jax.devices("cpu")[0]))

    def snapshot(self, prefix: str = "") -> Arrays:
        moments = {f"{prefix}adam.{name}": np.array(part) for name, part in self.moments._asdict().items()}
        return moments | {f"{prefix}weights": np.array(self.vector)}

    def stepped(self, gradient: jax.Array, rate: jax.Array, decay: jax.Array) -> "TrainState":
        """With decoupled weight decay (Loshchilov and Hutter 2019)."""
        direction, moments = optax.scale_by_adam().update(gradient, self.moments)
        return TrainState(self.vector - rate * (direction + decay * self.vector), moments)
