"""A speaker that chooses each position's mark on its own, and a listener that adds up what the marks mean."""

import jax
import jax.numpy as jnp

from nursery_lab.learners.neural.sizes import Shapes, Sizes, Voice, Weights

_GAIN = 4.0  # one layer learns far more slowly than two, at a step size that suits the deeper networks


def shapes(sizes: Sizes) -> Shapes:
    return {
        "mouth": (sizes.features, sizes.length * sizes.choices),
        "mouth.bias": (sizes.length * sizes.choices,),
        "preference": (sizes.length * sizes.symbols, sizes.features),
        "speaker.critic": (sizes.features + 1,),
        "listener.critic": (sizes.length * sizes.symbols + 1,),
    }


def voice(sizes: Sizes, weights: Weights, meanings: jax.Array) -> Voice:
    logits = jnp.split(_GAIN * meanings @ weights["mouth"] + weights["mouth.bias"], sizes.length, axis=1)
    return lambda marks: logits[len(marks)]


def understand(sizes: Sizes, weights: Weights, messages: jax.Array) -> tuple[jax.Array, jax.Array]:
    present = jax.nn.one_hot(messages, sizes.symbols).reshape(len(messages), -1)
    return present, _GAIN * present @ weights["preference"]
