"""What one learner minimises: its losses as a speaker and as a listener, and imitation."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from nursery_lab.learners.neural.network import architecture, as_choices, utter
from nursery_lab.learners.neural.reinforce import actor_critic, counted_mean, critic, log_prob_and_entropy
from nursery_lab.learners.neural.sizes import Sizes, Weights

_MOST_IMITATED = 32  # of the episodes heard in a round; each costs as much as one spoken


class Batch(NamedTuple):
    """A round, padded to a fixed size. Each `*_rewards` is (2, episodes): the reward, and 1 if it counts."""

    targets: Any
    said: Any
    said_rewards: Any
    heard: Any
    candidates: Any
    picks: Any
    heard_rewards: Any


class Mix(NamedTuple):
    """The weight of each side term."""

    speaker_entropy: float
    listener_entropy: float
    imitation: float


def loss(weights: Weights, sizes: Sizes, batch: Batch, mix: Mix) -> jax.Array:
    episodes = len(batch.targets)
    imitated = min(episodes, _MOST_IMITATED)
    picked = batch.candidates[jnp.arange(imitated), batch.picks[:imitated]]

    # One pass of the speaker scores both its own messages and those that it heard.
    messages = as_choices(sizes, jnp.concatenate([batch.said, batch.heard[:imitated]]))
    logits, _ = utter(sizes, weights, jnp.concatenate([batch.targets, picked]), lambda at, _: messages[:, at])
    per_mark = [log_prob_and_entropy(scores, messages[:, at]) for at, scores in enumerate(logits)]
    log_prob, entropy = (jnp.stack(terms).sum(0) for terms in zip(*per_mark, strict=True))
    value = critic(weights["speaker.critic"], jax.lax.stop_gradient(batch.targets))
    speaking = actor_critic(log_prob[:episodes], mix.speaker_entropy * entropy[:episodes], value, batch.said_rewards)

    # Left alone, a pair makes one language for each direction. Saying what one understood ties the two.
    reward, counts = batch.heard_rewards[:, :imitated]
    imitating = -counted_mean(jnp.maximum(reward, 0) * log_prob[episodes:], counts)

    understood, preference = architecture(sizes).understand(sizes, weights, batch.heard)
    scores = (batch.candidates * preference[:, None]).sum(-1)
    log_prob, entropy = log_prob_and_entropy(scores, batch.picks)
    value = critic(weights["listener.critic"], jax.lax.stop_gradient(understood))
    listening = actor_critic(log_prob, mix.listener_entropy * entropy, value, batch.heard_rewards)
    return speaking + listening + mix.imitation * imitating
