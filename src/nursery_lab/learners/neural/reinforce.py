"""REINFORCE with a learned baseline (Williams 1992), as pure functions."""

import jax
import jax.numpy as jnp


def log_prob_and_entropy(logits: jax.Array, chosen: jax.Array) -> tuple[jax.Array, jax.Array]:
    """A choice of `NOTHING` has a log-probability of 0, and so teaches nothing."""
    log_probs = jax.nn.log_softmax(logits)
    one_hot = jax.nn.one_hot(chosen, logits.shape[-1])
    return (log_probs * one_hot).sum(-1), -(jnp.exp(log_probs) * log_probs).sum(-1)


def critic(weights: jax.Array, inputs: jax.Array) -> jax.Array:
    return inputs @ weights[:-1] + weights[-1]


def counted_mean(values: jax.Array, counts: jax.Array) -> jax.Array:
    return (values * counts).sum() / jnp.maximum(counts.sum(), 1)


def actor_critic(log_prob: jax.Array, bonus: jax.Array, value: jax.Array, rewards: jax.Array) -> jax.Array:
    reward, counts = rewards
    error = reward - value
    advantage = jax.lax.stop_gradient(error)
    centred = advantage - counted_mean(advantage, counts)
    standardised = centred / (jnp.sqrt(counted_mean(centred**2, counts)) + 1e-3)
    advantage = jnp.where(counts.sum() > 1, standardised, advantage)  # one episode has no spread
    return counted_mean(error**2 - advantage * log_prob - bonus, counts)
