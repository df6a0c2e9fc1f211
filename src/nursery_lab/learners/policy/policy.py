"""One decision's weights and optimiser, behind compiled steps that take and give NumPy arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.learners.policy import objectives as functions
from nursery_lab.learners.policy.batches import Batch, Objective, Objectives, padded
from nursery_lab.learners.policy.compiling import compiled
from nursery_lab.learners.policy.heads import action_logits
from nursery_lab.learners.policy.network import Inputs, Network
from nursery_lab.learners.policy.objectives import Forward, found_among, log_softmax
from nursery_lab.learners.policy.weights import TrainState, Weights, by_name


_GREEDY = 1e30  # so that all but the likeliest have odds of 0


class _Aims(NamedTuple):
    """pulled: the inputs whose gradient is wanted."""

    network: Network
    objectives: tuple[Objective, ...]
    pulled: tuple[str, ...]


def _speak(network: Network, vector: jax.Array, inputs: Inputs, draws: jax.Array, sway: Any) -> tuple[Any, Any]:
    def choose(logits: jax.Array, position: Any) -> jax.Array:
        logits = logits if sway is None else logits + sway[:, position]
        *shape, choices = logits.shape
        logits, draw = logits.reshape(-1, choices), draws[:, position].reshape(-1, 1)
        below = logits - logits.max(1, keepdims=True)
        odds = jnp.exp(below * jnp.where(draw < 0, _GREEDY, 1))
        running = odds @ np.triu(np.ones((choices, choices), np.float32))  # far quicker than cumsum
        return (running <= jnp.maximum(draw, 0) * running[:, -1:]).sum(1).clip(max=choices - 1).reshape(shape)

    weights = by_name(network.shapes, vector)
    return network.utter(weights, network.context(weights, inputs, len(draws)), choose)


def _prefer(network: Network, vector: jax.Array, inputs: Inputs, rows: jax.Array) -> tuple[jax.Array]:
    weights = by_name(network.shapes, vector)
    return (network.prefer(weights, network.context(weights, inputs, len(rows))),)


def _find(
    network: Network, vector: jax.Array, inputs: Inputs, things: jax.Array, counts: jax.Array
) -> tuple[jax.Array]:
    return (found_among(*_prefer(network, vector, inputs, things), things, counts),)


def forward(network: Network, weights: Weights, batch: Batch, temperature: Any = 1.0) -> Forward:
    head, episodes = network.head, len(batch.counts)
    context = network.context(weights, batch.inputs, episodes)
    value = network.value(weights, context)
    if not (says := head.says):
        outputs, options = network.prefer(weights, context), [batch.inputs[one.name] for one in head.using("option")]
        log_probs = log_softmax(action_logits(head, outputs, batch.inputs))
        return Forward(log_probs, value, outputs, jnp.concatenate(options, axis=2) if options else None)
    said = batch.chosen.reshape(episodes, says.length, says.width)

    def choose(logits: jax.Array, position: Any) -> jax.Array:
        if batch.noise is None:
            return said[:, position]  # type: ignore[no-any-return]
        soft = jax.nn.softmax((logits + batch.noise[:, position]) / temperature)
        return jax.nn.one_hot(said[:, position], says.choices) + soft - jax.lax.stop_gradient(soft)

    logits, relaxed = network.utter(weights, context, choose)
    return Forward(log_softmax(logits.reshape(episodes, -1, says.choices)), value, relaxed=relaxed)


def _update(aims: _Aims, trained: TrainState, batch: Batch, knobs: jax.Array) -> tuple[TrainState, Inputs]:
    rate, decay, temperature = knobs[:3]

    def loss(vector: jax.Array, pulled: Inputs) -> jax.Array:
        given = batch._replace(inputs=batch.inputs | pulled)
        found = forward(aims.network, by_name(aims.network.shapes, vector), given, temperature)
        return jnp.array([getattr(functions, name)(found, given) for name in aims.objectives]) @ knobs[3:]

    gradient, pulls = jax.grad(loss, (0, 1))(trained.vector, {name: batch.inputs[name] for name in aims.pulled})
    return trained.stepped(gradient, rate, decay), pulls


class Policy:
    """A move is made in blocks of `rows` episodes, so that each step is compiled once."""

    def __init__(self, network: Network, rows: int, rng: np.random.Generator, *, brief: bool) -> None:
        self.network, self.head, self._rows, self._brief = network, network.head, rows, brief
        self._context = [one.name for one in self.head.using("flat", "summary", "read")]
        self._trained = TrainState.fresh(network.initial_weights(rng))
        self._put_off: Callable[[], tuple[TrainState, Inputs]] | None = None

    @property
    def trained(self) -> TrainState:
        self.catch_up()
        return self._trained

    def catch_up(self) -> bool:
        """Make the update that was put off. Returns whether there was one."""
        step, self._put_off = self._put_off, None
        if step:
            self._trained = step()[0]
        return step is not None

    def speak(self, inputs: Arrays, draws: Array, sway: Array | None = None) -> tuple[Array, Array]:
        """The logits, and the choices that `draws` make: (episodes, length, width), uniform below 1.

        A negative draw takes the likeliest. `sway` is added to the logits first.
        """
        logits, chosen = self._in_blocks(_speak, inputs, draws, sway)
        return logits, chosen

    def prefer(self, inputs: Arrays, episodes: int) -> Array:
        return self._in_blocks(_prefer, inputs, np.zeros((episodes, 0), np.float32))[0]

    def find(self, inputs: Arrays, things: Array) -> Array:
        """How surely it would pick each episode's own thing from among those of the others."""
        return self._in_blocks(_find, inputs, things, np.ones(len(things), np.float32))[0]

    def act(self, inputs: Arrays, episodes: int, sway: Array | None = None) -> Array:
        """(episodes, parts, choices) logits."""
        outputs = self.prefer(inputs, episodes)
        return np.asarray(action_logits(self.head, outputs if sway is None else outputs + sway, inputs))

    def update(
        self,
        batch: Batch,
        rows: int,
        objectives: Objectives,
        rate: float,
        decay: float = 0.0,
        pulled: tuple[str, ...] = (),
        temperature: float = 1.0,
    ) -> Arrays:
        """One step of Adam, with the batch padded to `rows`. Returns the gradient by the `pulled` inputs.

        Where none is wanted, the step is put off until its result is needed, or the seat has time to spare.
        """
        knobs = np.array([rate, decay, temperature, *objectives.values()], np.float32)
        aims = _Aims(self.network, tuple(objectives), pulled)
        step = partial(compiled(_update, self._brief), aims, self.trained, batch.padded(rows), knobs)
        if not pulled:
            self._put_off = step
            return {}
        self._trained, pulls = step()
        return {name: np.asarray(pull) for name, pull in pulls.items()}

    def snapshot(self, prefix: str) -> Arrays:
        return self.trained.snapshot(prefix)

    def restore(self, state: Arrays, prefix: str) -> None:
        """It stays as it began if the snapshot lacks it, as that of a learner with other roles does."""
        if f"{prefix}weights" in state:
            self._trained, self._put_off = TrainState.restored(state, prefix), None

    def _in_blocks(self, step: Callable[..., Any], inputs: Arrays, *arrays: Array | None) -> list[Array]:
        assert arrays[0] is not None
        episodes, rows, blocks, step = len(arrays[0]), self._rows, [], compiled(step, self._brief)
        if episodes == rows:
            given = {name: inputs[name] for name in self._context}
            return [np.asarray(part) for part in step(self.network, self.trained.vector, given, *arrays)]
        for at in range(0, episodes, rows):
            some = {name: padded(inputs[name][at : at + rows], rows) for name in self._context}
            rest = (None if array is None else padded(array[at : at + rows], rows) for array in arrays)
            blocks.append([np.asarray(part) for part in step(self.network, self.trained.vector, some, *rest)])
        return [np.concatenate(parts)[:episodes] for parts in zip(*blocks, strict=True)]
