"""The speaker and the listener of any architecture, as pure functions of their weights.

In each, an embedding's last row stands for no mark, so that `NOTHING` indexes it.
"""

import math
from collections.abc import Callable
from typing import Protocol

import jax
import jax.numpy as jnp
import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import NOTHING
from nursery_lab.learners.neural import linear, recurrent, transformer
from nursery_lab.learners.neural.sizes import Shapes, Sizes, Voice, Weights

_FORBIDDEN = -1e4


class Architecture(Protocol):
    def shapes(self, sizes: Sizes) -> Shapes: ...

    def voice(self, sizes: Sizes, weights: Weights, meanings: jax.Array) -> Voice:
        """Start to speak of (episodes, features)."""

    def understand(self, sizes: Sizes, weights: Weights, messages: jax.Array) -> tuple[jax.Array, jax.Array]:
        """From (episodes, length) marks: what the critic reads, and the (episodes, features) preference."""


_ARCHITECTURES: dict[str, Architecture] = {"recurrent": recurrent, "linear": linear, "transformer": transformer}


def architecture(sizes: Sizes) -> Architecture:
    return _ARCHITECTURES[sizes.architecture]


def initial_weights(shapes: Shapes, rng: np.random.Generator) -> Array:
    """All weights as one vector, which makes the optimiser's step a single loop."""
    parts = []
    for name, shape in shapes.items():
        if name.endswith("embedding"):
            parts.append(rng.normal(size=shape))
        elif len(shape) == 2:
            # A strong eye makes the first messages differ by object, which gives the listener a start.
            gain = 3.0 if name == "eye" else 1.0
            parts.append(rng.uniform(-1, 1, shape) * gain / math.sqrt(shape[0]))
        else:
            parts.append(np.zeros(shape))
    return np.concatenate([part.ravel() for part in parts]).astype(np.float32)


def utter(
    sizes: Sizes, weights: Weights, meanings: jax.Array, choose: Callable[[int, jax.Array], jax.Array]
) -> tuple[list[jax.Array], list[jax.Array]]:
    """Run the speaker over (episodes, features). `choose` turns a position's logits into its choices.

    Returns, for each position, the (episodes, choices) logits and the (episodes,) choices.
    """
    following = architecture(sizes).voice(sizes, weights, meanings)
    logits: list[jax.Array] = []
    chosen: list[jax.Array] = []
    for position in range(sizes.length):
        logits.append(_within_limits(sizes, following(chosen), chosen))
        chosen.append(choose(position, logits[-1]))
    return logits, chosen


def _within_limits(sizes: Sizes, scores: jax.Array, chosen: list[jax.Array]) -> jax.Array:
    if len(chosen) >= sizes.max_repeats:
        used = sum(jax.nn.one_hot(choice, sizes.choices) for choice in chosen)
        scores = jnp.where(used >= sizes.max_repeats, _FORBIDDEN, scores)
    if not sizes.stops:
        return scores
    stop = np.arange(sizes.choices) == sizes.symbols
    if len(chosen) < sizes.min_length:
        return jnp.where(stop, _FORBIDDEN, scores)
    return jnp.where(chosen[-1][:, None] == sizes.symbols, jnp.where(stop, 0, _FORBIDDEN), scores)


def as_marks(sizes: Sizes, choices: jax.Array) -> jax.Array:
    return jnp.where(choices == sizes.symbols, NOTHING, choices) if sizes.stops else choices


def as_choices(sizes: Sizes, messages: jax.Array) -> jax.Array:
    """The padding of a short message was chosen. The empty message was not, and stays `NOTHING`."""
    if not sizes.stops:
        return messages
    return jnp.where((messages == NOTHING) & (messages[:, :1] != NOTHING), sizes.symbols, messages)
