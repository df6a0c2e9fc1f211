"""A speaker and a listener that are each a GRU (Cho et al. 2014)."""

import jax
import jax.numpy as jnp

from nursery_lab.learners.neural.sizes import Shapes, Sizes, Voice, Weights


def shapes(sizes: Sizes) -> Shapes:
    cell = {
        "embedding": (sizes.symbols + 1, sizes.embedding),
        "input": (sizes.embedding, 3 * sizes.hidden),
        "recurrent": (sizes.hidden, 3 * sizes.hidden),
        "bias": (3 * sizes.hidden,),
    }
    return {f"{part}.{name}": shape for part in ("speaker", "listener") for name, shape in cell.items()} | {
        "eye": (sizes.features, sizes.hidden),
        "mouth": (sizes.hidden, sizes.choices),
        "mouth.bias": (sizes.choices,),
        "preference": (sizes.hidden, sizes.features),
        "speaker.critic": (sizes.features + 1,),
        "listener.critic": (sizes.hidden + 1,),
    }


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


def voice(sizes: Sizes, weights: Weights, meanings: jax.Array) -> Voice:
    inputs, recurrent = _mark_inputs(weights, "speaker"), weights["speaker.recurrent"]
    seen = meanings @ weights["eye"]
    state = _gru(inputs[-1], meanings @ (weights["eye"] @ recurrent), seen)

    def following(marks: list[jax.Array]) -> jax.Array:
        nonlocal state
        if marks:
            state = _gru(inputs[marks[-1]], state @ recurrent, state)
        return (state + seen) @ weights["mouth"] + weights["mouth.bias"]  # the target stays in view

    return following


def understand(sizes: Sizes, weights: Weights, messages: jax.Array) -> tuple[jax.Array, jax.Array]:
    """It reads the sum of the states, so that each mark counts."""
    inputs = _mark_inputs(weights, "listener")
    state = total = _gru(inputs, jnp.zeros(3 * sizes.hidden), jnp.zeros(sizes.hidden))[messages[:, 0]]
    for position in range(1, sizes.length):
        state = _gru(inputs[messages[:, position]], state @ weights["listener.recurrent"], state)
        total = total + state
    return total, total @ weights["preference"]
