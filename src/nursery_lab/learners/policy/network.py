"""The network of one decision, as pure functions of its weights."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.learners.policy.cores import Core, Flat, core_of, fold
from nursery_lab.learners.policy.heads import FORBIDDEN, Head, Input, Message
from nursery_lab.learners.policy.weights import Shapes, Weights

Inputs = dict[str, Any]
Choose = Callable[[jax.Array, Any], jax.Array]
"""From (episodes, ..., width, choices) logits and their positions: the choices, as whole numbers or one-hot rows."""

_WIDEST_FAN = 16  # features are mostly one-hot, so only a few of however many are lit at once


@dataclass(frozen=True)
class Network:
    """Its inputs are joined into a context, from which the core speaks, or a linear layer gives an action's outputs."""

    head: Head
    architecture: str
    hidden: int
    embedding: int

    @property
    def core(self) -> Core:
        return core_of(self.architecture, self.hidden, self.embedding)

    @property
    def _joins(self) -> bool:
        """Whether a hidden layer makes the context. A sequential core needs none for a lone input."""
        several = len(self.head.using("flat", "summary", "read")) > 1
        return self.architecture == "mlp" or (several and self.architecture != "linear")

    @property
    def shapes(self) -> Shapes:
        head, shapes = self.head, Shapes()
        size = sum(one.size for one in head.using("flat", "summary")) + sum(a.size * b.size for a, b in head.pairs)
        for one in head.using("read"):
            own, read = self.core.reader(*one.shape)
            shapes, size = shapes | {f"{one.name}.{name}": shape for name, shape in own.items()}, size + read
        if self._joins:
            shapes, size = shapes | {"join": (size, self.hidden), "join.bias": (self.hidden,)}, self.hidden
        if says := head.says:
            shapes |= self.core.speaker(size, says.length, says.width * says.symbols, says.width * says.choices)
        else:
            shapes |= {"preference": (size, head.outputs), "preference.bias": (head.outputs,)}
        return shapes | {"critic": (size + 1,)}

    def initial_weights(self, rng: np.random.Generator) -> Array:
        parts = []
        for name, shape in self.shapes.items():
            if name.endswith("embedding"):
                parts.append(rng.normal(size=shape))
            elif name.endswith(("bias", "critic")):
                parts.append(np.zeros(shape))
            elif name == "join" or (name == "eye" and not self._joins):
                # A strong first layer makes the first messages differ by object, which gives the listener a start.
                parts.append(rng.uniform(-3, 3, shape) / math.sqrt(np.clip(shape[0], 1, _WIDEST_FAN)))
            else:
                parts.append(rng.uniform(-1, 1, shape) / math.sqrt(max(shape[0], 1)))
        return np.concatenate([part.ravel() for part in parts]).astype(np.float32)

    def context(self, weights: Weights, inputs: Inputs, episodes: int) -> jax.Array:
        def flat(one: Input) -> jax.Array:
            return Flat().read({}, inputs[one.name], one.shape[-1]) if len(one.shape) > 1 else inputs[one.name]

        parts = [jnp.zeros((episodes, 0)), *map(flat, self.head.using("flat", "summary"))]
        parts += [(flat(a)[:, :, None] * flat(b)[:, None]).reshape(episodes, -1) for a, b in self.head.pairs]
        for one in self.head.using("read"):
            own = {name: weights[f"{one.name}.{name}"] for name in self.core.reader(*one.shape)[0]}
            parts.append(self.core.read(own, inputs[one.name], one.shape[1]))
        joined = jnp.concatenate(parts, axis=1, dtype=jnp.float32)
        return jax.nn.relu(joined @ weights["join"] + weights["join.bias"]) if self._joins else joined

    def value(self, weights: Weights, context: jax.Array) -> jax.Array:
        return jax.lax.stop_gradient(context) @ weights["critic"][:-1] + weights["critic"][-1]

    def prefer(self, weights: Weights, context: jax.Array) -> jax.Array:
        """(episodes, outputs). An option's logit is the dot product of this with its features."""
        gain = self.core.gain if isinstance(self.core, Flat) else 1.0
        return gain * context @ weights["preference"] + weights["preference.bias"]

    def utter(self, weights: Weights, context: jax.Array, choose: Choose) -> tuple[jax.Array, jax.Array]:
        """The (episodes, length, width, choices) logits, and what was chosen from them."""
        says, core, episodes = self.head.says, self.core, len(context)
        assert says
        if isinstance(core, Flat) and not says.stops and says.max_repeats == says.length:
            logits = core.logits(weights, context).reshape(episodes, says.length, says.width, -1)
            return logits, choose(logits, slice(None))
        start, step = core.voice(weights, context)

        def advance(carry: Any, position: Any) -> tuple[Any, tuple[jax.Array, jax.Array]]:
            state, token, used = carry
            state, logits = step(state, token, position)
            logits = _within_limits(says, logits.reshape(episodes, says.width, -1), used, position)
            chosen = choose(logits, position)
            hot = jax.nn.one_hot(chosen, says.choices) if chosen.ndim == 2 else chosen
            token = chosen[:, 0] if chosen.shape[1:] == (1,) else hot.reshape(episodes, -1)
            return (state, token, used + hot), (logits, chosen)

        carry, first = advance((start, None, jnp.zeros((episodes, says.width, says.choices))), 0)
        if says.length == 1:
            return first[0][:, None], first[1][:, None]
        later = fold(advance, carry, range(1, says.length))[1]
        logits, chosen = (jnp.concatenate([a[None], b]).swapaxes(0, 1) for a, b in zip(first, later, strict=True))
        return logits, chosen


def _within_limits(says: Message, logits: jax.Array, used: jax.Array, position: Any) -> jax.Array:
    if says.max_repeats < says.length:
        logits = jnp.where(used > says.max_repeats - 0.5, FORBIDDEN, logits)
    if not says.stops:
        return logits
    stop = np.arange(says.choices) == says.symbols
    logits = jnp.where(stop & (position < says.min_length), FORBIDDEN, logits)
    return jnp.where(used[..., -1:] > 0.5, jnp.where(stop, 0, FORBIDDEN), logits)
