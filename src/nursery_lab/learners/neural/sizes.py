"""The shape of a learner's networks, and their weights as one vector."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

Weights = dict[str, jax.Array]
Shapes = dict[str, tuple[int, ...]]
Voice = Callable[[list[jax.Array]], jax.Array]
"""Gives the next position's (episodes, choices) logits, from the marks so far. It is called once for each, in order."""


@dataclass(frozen=True)
class Sizes:
    """encoded: the features come from an encoder, which wants their gradient."""

    architecture: str
    features: int
    symbols: int
    length: int
    min_length: int
    max_repeats: int
    hidden: int
    embedding: int
    encoded: bool = False

    @property
    def stops(self) -> bool:
        return self.min_length < self.length

    @property
    def choices(self) -> int:
        """The marks and then, where a message may be short, stopping."""
        return self.symbols + self.stops


def by_name(shapes: Shapes, vector: jax.Array) -> Weights:
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    parts = jnp.split(vector, ends[:-1])
    return {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}


def normalised(x: jax.Array) -> jax.Array:
    """Rows with a root mean square of 1 (Zhang and Sennrich 2019)."""
    return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-4)
