"""Snapshots of release d0cbd84 and before. `neural` then kept both networks of the reference game in one vector."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from nursery_lab.core.arrays import Arrays
from nursery_lab.core.learner import Setup
from nursery_lab.learners.policy.heads import LISTENER, SPEAKER, Head, decisions_of

if TYPE_CHECKING:
    from nursery_lab.learners.policy.network import Network


def migrated(state: Arrays, setup: Setup, network: Callable[[Head], "Network"]) -> Arrays:
    if "adam.mu" not in state:
        return state
    speaker, listener = (network(one.head).shapes for one in decisions_of(setup))
    sizes = [{name: math.prod(shape) for name, shape in shapes.items()} for shapes in (speaker, listener)]
    ends = sum(size for name, size in sizes[0].items() if name in ("eye", "mouth", "mouth.bias"))
    core = sum(sizes[0].values()) - ends - sizes[0]["critic"]
    cuts, state = np.cumsum([core, core, ends, sizes[1]["preference"], sizes[0]["critic"]]), dict(state)
    for part in ("weights", "adam.mu", "adam.nu"):
        voice, reader, mouth, preference, critic, other_critic = np.split(state.pop(part), cuts)
        no_bias = np.zeros(sizes[1]["preference.bias"], np.float32)
        state[f"{SPEAKER}.{part}"] = np.concatenate([voice, mouth, critic])
        state[f"{LISTENER}.{part}"] = np.concatenate([reader, preference, no_bias, other_critic])
    return state | {f"{name}.adam.count": state["adam.count"] for name in (SPEAKER, LISTENER)}
