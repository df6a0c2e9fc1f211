"""The cores: how a network makes a message a position at a time, and how it reads one.

A token is (episodes,) whole numbers or (episodes, size) features. An embedding's last row stands for no mark, so that
`NOTHING` indexes it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import jax
import jax.numpy as jnp

from nursery_lab.learners.policy.weights import Shapes, Weights

Step = Callable[[Any, jax.Array | None, Any], tuple[Any, jax.Array]]
"""From the state, the last token (`None` at first) and the position: the next state, and (episodes, outputs) logits."""

_MOST_UNROLLED = 4  # straight code runs faster, and a loop compiles faster


def fold(step: Callable[[Any, Any], tuple[Any, Any]], state: Any, positions: range) -> tuple[Any, Any]:
    """`jax.lax.scan` over positions, of which there is at least one."""
    if len(positions) > _MOST_UNROLLED:
        # For the gradient, storing each position's activations costs more than working them out again.
        step = jax.checkpoint(step, prevent_cse=False, policy=jax.checkpoint_policies.dots_saveable)
        return jax.lax.scan(step, state, jnp.arange(positions.start, positions.stop))
    outputs = []
    for position in positions:
        state, output = step(state, position)
        outputs.append(output)
    return state, jax.tree.map(lambda *parts: jnp.stack(parts), *outputs)


def embedded(table: jax.Array, token: jax.Array | None) -> jax.Array:
    if token is None:
        return table[-1]
    return table[token] if token.ndim == 1 else token @ table[: token.shape[1]]


class Core(Protocol):
    def speaker(self, context: int, length: int, token: int, outputs: int) -> Shapes: ...

    def voice(self, weights: Weights, context: jax.Array) -> tuple[Any, Step]:
        """Start to speak of (episodes, context) features."""

    def reader(self, length: int, token: int) -> tuple[Shapes, int]:
        """With the size of what it makes of a message."""

    def read(self, weights: Weights, tokens: jax.Array, size: int) -> jax.Array:
        """`tokens` has a column for each position."""


@dataclass(frozen=True)
class Flat:
    """Chooses each position's mark on its own, and takes a message as its marks, each at its position."""

    gain: float = 1.0

    def speaker(self, context: int, length: int, token: int, outputs: int) -> Shapes:
        return {"mouth": (context, length, outputs), "mouth.bias": (length, outputs)}

    def logits(self, weights: Weights, context: jax.Array) -> jax.Array:
        """(episodes, length, outputs)."""
        return jnp.tensordot(self.gain * context, weights["mouth"], 1) + weights["mouth.bias"]

    def voice(self, weights: Weights, context: jax.Array) -> tuple[Any, Step]:
        logits = self.logits(weights, context)
        return None, lambda _, token, position: (None, logits[:, position])

    def reader(self, length: int, token: int) -> tuple[Shapes, int]:
        return {}, length * token

    def read(self, weights: Weights, tokens: jax.Array, size: int) -> jax.Array:
        return (jax.nn.one_hot(tokens, size) if tokens.ndim == 2 else tokens[..., :size]).reshape(len(tokens), -1)


@dataclass(frozen=True)
class _Sequential:
    hidden: int
    embedding: int

    def _cell(self, length: int, token: int) -> Shapes:
        raise NotImplementedError

    def speaker(self, context: int, length: int, token: int, outputs: int) -> Shapes:
        ends = {"eye": (context, self.hidden), "mouth": (self.hidden, outputs), "mouth.bias": (outputs,)}
        return self._cell(length, token) | ends

    def reader(self, length: int, token: int) -> tuple[Shapes, int]:
        return self._cell(length, token), self.hidden


def _sigmoid(x: jax.Array) -> jax.Array:
    return 0.5 * jnp.tanh(0.5 * x) + 0.5  # one division fewer than by way of exp


class Gru(_Sequential):
    """Cho et al. (2014). The speaker keeps its context in view; the reader sums its states, so each mark counts."""

    gates = 3

    def _cell(self, length: int, token: int) -> Shapes:
        width = self.gates * self.hidden
        inputs = {"embedding": (token + 1, self.embedding), "input": (self.embedding, width)}
        return inputs | {"recurrent": (self.hidden, width), "bias": (width,)}

    def _advance(self, from_input: jax.Array, from_state: jax.Array, memory: jax.Array) -> tuple[jax.Array, jax.Array]:
        """The output, and the memory."""
        reset_in, keep_in, new_in = jnp.split(from_input, 3, axis=-1)
        reset_state, keep_state, new_state = jnp.split(from_state, 3, axis=-1)
        new = jnp.tanh(new_in + _sigmoid(reset_in + reset_state) * new_state)
        state = new + _sigmoid(keep_in + keep_state) * (memory - new)
        return state, state

    def _table(self, weights: Weights) -> jax.Array:
        """What each mark adds to the gates. Multiplying the small table beats multiplying each episode."""
        return weights["embedding"] @ weights["input"]

    def voice(self, weights: Weights, context: jax.Array) -> tuple[Any, Step]:
        table, recurrent, seen = self._table(weights), weights["recurrent"], context @ weights["eye"]

        def step(state: Any, token: jax.Array | None, _: Any) -> tuple[Any, jax.Array]:
            output, memory = state
            before = [context, weights["eye"], recurrent] if token is None else [output, recurrent]
            from_input = embedded(table, token) + weights["bias"]
            output, memory = self._advance(from_input, jnp.linalg.multi_dot(before), memory)
            return (output, memory), (output + seen) @ weights["mouth"] + weights["mouth.bias"]

        return (seen, seen), step

    def read(self, weights: Weights, tokens: jax.Array, size: int) -> jax.Array:
        table, bias = self._table(weights), weights["bias"]

        def advance(state: Any, position: Any, from_state: jax.Array) -> Any:
            output, memory = self._advance(embedded(table, tokens[:, position]) + bias, from_state, state[1])
            return output, memory, state[2] + output

        def step(state: Any, position: Any) -> tuple[Any, None]:
            return advance(state, position, state[0] @ weights["recurrent"]), None

        # What follows from the first mark alone is worked out for each mark, and looked up.
        few = tokens.ndim == 2 and len(table) < len(tokens)
        first = table if few else embedded(table, tokens[:, 0])
        output, memory = self._advance(first + bias, jnp.zeros_like(bias), jnp.zeros(self.hidden))
        parts = output, memory, output @ weights["recurrent"]
        output, memory, from_state = (part[tokens[:, 0]] if few else part for part in parts)
        if tokens.shape[1] == 1:
            return output
        state, later = advance((output, memory, output), 1, from_state), range(2, tokens.shape[1])
        return (fold(step, state, later)[0] if later else state)[2]  # type: ignore[no-any-return]


class Lstm(Gru):
    """Hochreiter and Schmidhuber (1997), with a forget gate that starts open (Gers et al. 2000)."""

    gates = 4

    def _advance(self, from_input: jax.Array, from_state: jax.Array, memory: jax.Array) -> tuple[jax.Array, jax.Array]:
        admit, keep, new, show = jnp.split(from_input + from_state, 4, axis=-1)
        memory = _sigmoid(keep + 1) * memory + _sigmoid(admit) * jnp.tanh(new)
        return _sigmoid(show) * jnp.tanh(memory), memory


_HEADS = 4
# Adam moves every weight alike, so at the step size that suits the rest, a whole branch would swamp its input.
_BRANCH = 0.25


def _normalised(x: jax.Array) -> jax.Array:
    """Rows with a root mean square of 1 (Zhang and Sennrich 2019)."""
    return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-4)


class Transformer(_Sequential):
    """One causal block (Vaswani et al. 2017). The speaker adds its context to every token, and the reader averages."""

    def _cell(self, length: int, token: int) -> Shapes:
        width = self.hidden
        inputs = {"embedding": (token + 1, self.embedding), "input": (self.embedding, width)}
        layers = dict.fromkeys(("attended", "up", "down"), (width, width))
        return {**inputs, "positions": (length, width), "attention": (width, 3 * width), **layers}

    def _attend(self, weights: Weights, state: jax.Array, query: jax.Array, past: jax.Array, known: Any) -> jax.Array:
        """state, query: (episodes, now, width). past: (episodes, length, 2 * width) keys and values.

        known: (now, length) booleans, the positions that each may look at.
        """
        heads = math.gcd(self.hidden, _HEADS)
        query, keys, values = (x.reshape(*x.shape[:2], heads, -1) for x in (query, *jnp.split(past, 2, axis=-1)))
        scores = (query[:, :, None] * keys[:, None]).sum(-1) * math.sqrt(heads / self.hidden)
        attention = jax.nn.softmax(jnp.where(known[..., None], scores, -1e9), axis=2)
        attended = (attention[..., None] * values[:, None]).sum(2).reshape(state.shape)
        state = state + _BRANCH * attended @ weights["attended"]
        return _normalised(state + _BRANCH * jax.nn.relu(_normalised(state) @ weights["up"]) @ weights["down"])

    def voice(self, weights: Weights, context: jax.Array) -> tuple[Any, Step]:
        table, seen, length = (
            weights["embedding"] @ weights["input"],
            context @ weights["eye"],
            len(weights["positions"]),
        )

        def step(past: jax.Array, token: jax.Array | None, position: Any) -> tuple[Any, jax.Array]:
            state = (seen + _BRANCH * embedded(table, token) + weights["positions"][position])[:, None]
            query, own = jnp.split(_normalised(state) @ weights["attention"], [self.hidden], axis=-1)
            past = jax.lax.dynamic_update_slice_in_dim(past, own, position, axis=1)
            output = self._attend(weights, state, query, past, jnp.arange(length)[None] <= position)[:, 0]
            return past, output @ weights["mouth"] + weights["mouth.bias"]

        return jnp.zeros((len(context), length, 2 * self.hidden)), step

    def read(self, weights: Weights, tokens: jax.Array, size: int) -> jax.Array:
        table = weights["embedding"] @ weights["input"]
        state = (table[tokens] if tokens.ndim == 2 else tokens @ table[: tokens.shape[2]]) + weights["positions"]
        query, past = jnp.split(_normalised(state) @ weights["attention"], [self.hidden], axis=-1)
        return self._attend(weights, state, query, past, jnp.tri(tokens.shape[1], dtype=bool)).mean(1)


_LINEAR_GAIN = 4.0  # one layer learns far more slowly than two, at a step size that suits the deeper networks


def core_of(architecture: str, hidden: int, embedding: int) -> Core:
    sequential: dict[str, Callable[[int, int], Core]] = {"recurrent": Gru, "lstm": Lstm, "transformer": Transformer}
    if architecture in sequential:
        return sequential[architecture](hidden, embedding)
    return Flat(_LINEAR_GAIN if architecture == "linear" else 1.0)
