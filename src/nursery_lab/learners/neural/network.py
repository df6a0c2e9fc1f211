"""The speaker and the listener, each a GRU (Cho et al. 2014), as pure functions of their weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from nursery_lab.core.arrays import Array

Weights = dict[str, jax.Array]


@dataclass(frozen=True)
class Sizes:
    features: int
    symbols: int
    length: int
    max_repeats: int
    hidden: int
    embedding: int

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """An embedding's last row stands for no mark, so that `NOTHING` indexes it."""
        cell = {
            "embedding": (self.symbols + 1, self.embedding),
            "input": (self.embedding, 3 * self.hidden),
            "recurrent": (self.hidden, 3 * self.hidden),
            "bias": (3 * self.hidden,),
        }
        return {f"{part}.{name}": shape for part in ("speaker", "listener") for name, shape in cell.items()} | {
            "eye": (self.features, self.hidden),
            "mouth": (self.hidden, self.symbols),
            "mouth.bias": (self.symbols,),
            "preference": (self.hidden, self.features),
            "speaker.critic": (self.features + 1,),
            "listener.critic": (self.hidden + 1,),
        }


def initial_weights(sizes: Sizes, rng: np.random.Generator) -> Array:
    """All weights as one vector, which makes the optimiser's step a single loop."""
    parts = []
    for name, shape in sizes.shapes().items():
        if name.endswith("embedding"):
            parts.append(rng.normal(size=shape))
        elif len(shape) == 2:
            # A strong eye makes the first messages differ by object, which gives the listener a start.
            gain = 3.0 if name == "eye" else 1.0
            parts.append(rng.uniform(-1, 1, shape) * gain / math.sqrt(shape[0]))
        else:
            parts.append(np.zeros(shape))
    return np.concatenate([part.ravel() for part in parts]).astype(np.float32)


def by_name(sizes: Sizes, vector: jax.Array) -> Weights:
    shapes = sizes.shapes()
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    parts = jnp.split(vector, ends[:-1])
    return {name: part.reshape(shape) for (name, shape), part in zip(shapes.items(), parts, strict=True)}


def _mark_inputs(weights: Weights, part: str) -> jax.Array:
    """What each mark adds to the gates. Multiplying the small table beats multiplying each episode."""
    return weights[f"{part}.embedding"] @ weights[f"{part}.input"] + weights[f"{part}.bias"]


def _sigmoid(x: jax.Array) -> jax.Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5  # one division fewer than by way of exp


def _gru(from_input: jax.Array, from_state: jax.Array, state: jax.Array) -> jax.Array:
    reset_in, keep_in, new_in = jnp.split(from_input, 3, axis=-1)
    reset_state, keep_state, new_state = jnp.split(from_state, 3, axis=-1)
    new = jnp.tanh(new_in + _sigmoid(reset_in + reset_state) * new_state)
    return new + _sigmoid(keep_in + keep_state) * (state - new)


def utter(
    sizes: Sizes, weights: Weights, meanings: jax.Array, choose: Callable[[int, jax.Array], jax.Array]
) -> tuple[list[jax.Array], list[jax.Array]]:
    """Run the speaker over (episodes, features). `choose` turns a position's logits into its marks.

    Returns, for each position, the (episodes, symbols) logits and the (episodes,) marks.
    """
    inputs, recurrent = _mark_inputs(weights, "speaker"), weights["speaker.recurrent"]
    seen = meanings @ weights["eye"]
    state = _gru(inputs[-1], meanings @ (weights["eye"] @ recurrent), seen)
    logits: list[jax.Array] = []
    marks: list[jax.Array] = []
    for position in range(sizes.length):
        if position:
            state = _gru(inputs[marks[-1]], state @ recurrent, state)
        scores = (state + seen) @ weights["mouth"] + weights["mouth.bias"]  # the target stays in view
        if position >= sizes.max_repeats:
            used = sum(jax.nn.one_hot(mark, sizes.symbols) for mark in marks)
            scores = jnp.where(used >= sizes.max_repeats, -1e4, scores)
        logits.append(scores)
        marks.append(choose(position, scores))
    return logits, marks


def understand(sizes: Sizes, weights: Weights, messages: jax.Array) -> jax.Array:
    """(episodes, length) marks to (episodes, hidden): the sum of the states, so that each mark counts."""
    inputs = _mark_inputs(weights, "listener")
    state = total = _gru(inputs, jnp.zeros(3 * sizes.hidden), jnp.zeros(sizes.hidden))[messages[:, 0]]
    for position in range(1, sizes.length):
        state = _gru(inputs[messages[:, position]], state @ weights["listener.recurrent"], state)
        total = total + state
    return total
