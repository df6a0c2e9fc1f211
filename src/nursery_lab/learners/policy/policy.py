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
from nursery_lab.learners.policy.heads import Head, action_logits
from nursery_lab.learners.policy.network import Choose, Inputs, Network
from nursery_lab.learners.policy.objectives import Forward, found_among, log_softmax
from nursery_lab.learners.policy.weights import TrainState, by_name

_GREEDY = 1e30  # so that all but the likeliest have odds of 0


class _Aims(NamedTuple):
    """pulled: the inputs whose gradient is wanted."""

    network: Network
    objectives: tuple[Objective, ...]
    pulled: tuple[str, ...]


class _Kept(NamedTuple):
    """A pass through the network, as a move was made: what came out, and the function that takes gradients back."""

    outputs: tuple[jax.Array, jax.Array]
    back: Any


def _pass(network: Network, vector: jax.Array, inputs: Inputs, episodes: int, choose: Choose) -> tuple[Any, Any]:
    """A message's logits or an action's outputs, with the critic's value; and what was said."""
    weights = by_name(network.shapes, vector)
    context = network.context(weights, inputs, episodes)
    outputs, said = (
        network.utter(weights, context, choose) if network.head.says else (network.prefer(weights, context), None)
    )
    return (outputs, network.value(weights, context)), said


def _move(how: tuple[Network, bool], vector: jax.Array, inputs: Inputs, draws: jax.Array, sway: Any = None) -> Any:
    def choose(logits: jax.Array, position: Any) -> jax.Array:
        logits = logits if sway is None else logits + sway[:, position]
        *shape, choices = logits.shape
        logits, draw = jax.lax.stop_gradient(logits).reshape(-1, choices), draws[:, position].reshape(-1, 1)
        below = logits - logits.max(1, keepdims=True)
        odds = jnp.exp(below * jnp.where(draw < 0, _GREEDY, 1))
        running = odds @ np.triu(np.ones((choices, choices), np.float32))  # far quicker than cumsum
        return (running <= jnp.maximum(draw, 0) * running[:, -1:]).sum(1).clip(max=choices - 1).reshape(shape)

    network, keeps = how
    outputs, back, said = jax.vjp(lambda at: _pass(network, at, inputs, len(draws), choose), vector, has_aux=True)
    return (outputs[0], said) if network.head.says else outputs[:1], _Kept(outputs, back) if keeps else None


def _find(how: tuple[Network, bool], vector: jax.Array, inputs: Inputs, things: jax.Array, counts: jax.Array) -> Any:
    (sought,), _ = _move(how, vector, inputs, things)
    return (found_among(sought, things, counts),), None


def _again(network: Network, vector: jax.Array, batch: Batch, temperature: Any) -> tuple[Any, Any]:
    """The pass that makes the batch's choices."""

    def choose(logits: jax.Array, position: Any) -> jax.Array:
        says = network.head.says
        assert says
        said = batch.chosen.reshape(-1, says.length, says.width)[:, position]
        if batch.noise is None:
            return said  # type: ignore[no-any-return]
        soft = jax.nn.softmax((logits + batch.noise[:, position]) / temperature)
        return jax.nn.one_hot(said, says.choices) + soft - jax.lax.stop_gradient(soft)

    return _pass(network, vector, batch.inputs, len(batch.counts), choose)


def _forward(head: Head, outputs: jax.Array, value: jax.Array, inputs: Inputs, relaxed: Any) -> Forward:
    if head.says:
        return Forward(log_softmax(outputs.reshape(len(value), -1, head.says.choices)), value, relaxed=relaxed)
    options = [inputs[one.name] for one in head.using("option")]
    log_probs = log_softmax(action_logits(head, outputs, inputs))
    return Forward(log_probs, value, outputs, jnp.concatenate(options, axis=2) if options else None)


def _update(aims: _Aims, trained: TrainState, batch: Batch, knobs: jax.Array, kept: _Kept | None) -> Any:
    """`kept` is the pass for the batch's first rows, so only the others need one."""
    (rate, decay, temperature), known = knobs[:3], len(kept.outputs[1]) if kept else 0

    def loss(vector: jax.Array, pulled: Inputs, outputs: list[Any]) -> jax.Array:
        given, said = batch._replace(inputs=batch.inputs | pulled), None
        if known < len(batch.counts):
            more, said = _again(aims.network, vector, jax.tree.map(lambda rows: rows[known:], given), temperature)
            outputs = [*outputs, more]
        logits, value = map(jnp.concatenate, zip(*outputs, strict=True))
        found = _forward(aims.network.head, logits, value, given.inputs, said)
        return jnp.array([getattr(functions, name)(found, given) for name in aims.objectives]) @ knobs[3:]

    pulled = {name: batch.inputs[name] for name in aims.pulled}
    gradient, pulls, by_outputs = jax.grad(loss, (0, 1, 2))(trained.vector, pulled, [kept.outputs] if kept else [])
    if kept:
        gradient += kept.back(by_outputs[0])[0]
    return trained.stepped(gradient, rate, decay), pulls


class Policy:
    """A move is made in blocks of `rows` episodes, so that each step is compiled once.

    If it `keeps`, the pass of its last move is `kept`, and the next update's batch must start with those episodes.
    """

    def __init__(
        self, network: Network, rows: int, rng: np.random.Generator, *, brief: bool, keeps: bool = False
    ) -> None:
        self.network, self.head, self._rows, self._brief = network, network.head, rows, brief
        self._context = [one.name for one in self.head.using("flat", "summary", "read")]
        self._keeps = keeps
        self.kept: _Kept | None = None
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
        (logits, chosen), self.kept = self._in_blocks(_move, inputs, draws, sway)
        return logits, chosen

    def prefer(self, inputs: Arrays, episodes: int) -> Array:
        return self._in_blocks(_move, inputs, np.zeros((episodes, 0), np.float32))[0][0]

    def find(self, inputs: Arrays, things: Array) -> Array:
        """How surely it would pick each episode's own thing from among those of the others."""
        return self._in_blocks(_find, inputs, things, np.ones(len(things), np.float32))[0][0]

    def act(self, inputs: Arrays, episodes: int, sway: Array | None = None) -> Array:
        """(episodes, parts, choices) logits."""
        (outputs,), self.kept = self._in_blocks(_move, inputs, np.zeros((episodes, 0), np.float32))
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
        kept, self.kept = self.kept, None
        aims = _Aims(self.network, tuple(objectives), pulled)
        step = partial(compiled(_update, self._brief), aims, self.trained, batch.padded(rows), knobs, kept)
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

    def _in_blocks(self, step: Callable[..., Any], inputs: Arrays, *arrays: Any) -> tuple[list[Array], _Kept | None]:
        episodes, rows, blocks = len(arrays[0]), self._rows, []
        step = partial(compiled(step, self._brief), (self.network, self._keeps), self.trained.vector)
        if episodes == rows:
            parts, kept = step({name: inputs[name] for name in self._context}, *arrays)
            return [np.asarray(part) for part in parts], kept
        for at in range(0, episodes, rows):
            some = {name: padded(inputs[name][at : at + rows], rows) for name in self._context}
            rest = (None if array is None else padded(array[at : at + rows], rows) for array in arrays)
            blocks.append(step(some, *rest)[0])
        return [np.concatenate(parts)[:episodes] for parts in zip(*blocks, strict=True)], None
