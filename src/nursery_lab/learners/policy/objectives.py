"""What a network minimises: small pure functions that are weighted and added up. Each has a row for each episode."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from nursery_lab.learners.policy.batches import BLOCK, Batch

_ALIKE = 1e-4  # two views that differ by less are one object, and no rivals


class Forward(NamedTuple):
    """log_probs: (episodes, parts, choices). value: the critic's estimate of the return.

    outputs, options: of an action that points, what it looks for and the (episodes, choices, size) features.
    relaxed: a message as one-hot rows whose gradient is that of the Gumbel-softmax.
    """

    log_probs: jax.Array
    value: jax.Array
    outputs: Any = None
    options: Any = None
    relaxed: Any = None


def _by_rows(function: Callable[[jax.Array], jax.Array], values: jax.Array) -> jax.Array:
    """With more than two axes, XLA leaves `exp` unvectorised, and takes four times as long over it."""
    barrier: Callable[[jax.Array], jax.Array] = jax.lax.optimization_barrier
    return barrier(function(barrier(values.reshape(-1, values.shape[-1])))).reshape(values.shape)


log_softmax = partial(_by_rows, jax.nn.log_softmax)
_exp = partial(_by_rows, jnp.exp)


def _blocks(rows: jax.Array) -> jax.Array:
    size = min(len(rows), BLOCK)
    return jnp.pad(rows, [(0, -len(rows) % size)] + [(0, 0)] * (rows.ndim - 1)).reshape(-1, size, *rows.shape[1:])


def _own(scores: jax.Array, rivals: jax.Array) -> jax.Array:
    """The log-probability that each episode of a block picks its own column, from among its rivals'."""
    own = np.eye(scores.shape[1], dtype=bool)
    return (log_softmax(jnp.where(rivals | own, scores, -1e4)) * own).sum(2)


def found_among(sought: jax.Array, things: jax.Array, counts: jax.Array) -> jax.Array:
    """How surely each row of `sought` finds its own thing among those of the other episodes that count."""
    episodes, (sought, things) = len(counts), map(_blocks, (sought, things))
    sizes = (things * things).sum(2, keepdims=True)
    apart = sizes + sizes.mT - 2 * things @ things.mT > _ALIKE * sizes.sum() / counts.sum()
    return jnp.exp(_own(sought @ things.mT, apart & (_blocks(counts)[:, None] > 0))).ravel()[:episodes]


def _mean(values: jax.Array, counts: jax.Array) -> jax.Array:
    return (values * counts).sum() / jnp.maximum(counts.sum(), 1)


def _log_prob(log_probs: jax.Array, choices: jax.Array) -> jax.Array:
    """`NOTHING` has a log-probability of 0, and so teaches nothing."""
    return (log_probs * jax.nn.one_hot(choices, log_probs.shape[-1])).sum((1, 2))


def _entropies(log_probs: jax.Array) -> jax.Array:
    return -(_exp(log_probs) * log_probs).sum(-1)


def reinforce(forward: Forward, batch: Batch) -> jax.Array:
    """Williams (1992), with standardised advantages over a critic, whose squared error is part of it."""
    error = batch.returns - forward.value
    advantage = jax.lax.stop_gradient(error)
    centred = advantage - _mean(advantage, batch.counts)
    standardised = centred / (jnp.sqrt(_mean(centred**2, batch.counts)) + 1e-3)
    advantage = jnp.where(batch.counts.sum() > 1, standardised, advantage)  # one episode has no spread
    return _mean(error**2 - advantage * _log_prob(forward.log_probs, batch.chosen), batch.counts)


def entropy(forward: Forward, batch: Batch) -> jax.Array:
    """A bonus for exploring."""
    return -_mean(_entropies(forward.log_probs).sum(1), batch.counts)


def information(forward: Forward, batch: Batch) -> jax.Array:
    """A bonus for choices that depend on the inputs: their mutual information, part by part (Eccles et al. 2019)."""
    usual = jnp.tensordot(batch.counts, _exp(forward.log_probs), 1) / jnp.maximum(batch.counts.sum(), 1)
    return (usual * jnp.log(usual + 1e-9)).sum() - entropy(forward, batch)


def cross_entropy(forward: Forward, batch: Batch) -> jax.Array:
    return -_mean(_log_prob(forward.log_probs, batch.answers), batch.counts) / int(batch.answers.shape[1])


def imitation(forward: Forward, batch: Batch) -> jax.Array:
    """Saying what one understood. Left alone, a pair makes one language for each direction."""
    return -(batch.imitated * _log_prob(forward.log_probs, batch.chosen)).sum()  # type: ignore[no-any-return]


def contrast(forward: Forward, batch: Batch) -> jax.Array:
    """Telling which of the round's scenes a message came with (MIL-NCE; Miech et al. 2020)."""
    counts = _blocks(batch.counts)
    scores = jnp.einsum("bef,bscf->besc", _blocks(forward.outputs), _blocks(forward.options))
    scenes = scores[..., 0] if scores.shape[3] == 1 else jax.nn.logsumexp(scores, axis=3)
    return -_mean(_own(scenes, counts[:, None] > 0), counts)


def recognition(forward: Forward, batch: Batch) -> jax.Array:
    """Telling a pick that was rewarded from the round's other such picks, which are harder rivals than a scene has."""
    picked = jnp.take_along_axis(forward.options, batch.chosen.clip(0)[:, :, None], axis=1)
    return contrast(forward._replace(options=picked), batch._replace(counts=batch.counts * batch.returns.clip(0, 1)))


def shared_gradient(forward: Forward, batch: Batch) -> jax.Array:
    """Follows the listener's gradient through a straight-through Gumbel-softmax (Jang et al. 2017)."""
    return (forward.relaxed * batch.pull).sum()  # type: ignore[no-any-return]
