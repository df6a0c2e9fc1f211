"""Messages of tokens that mean nothing, and the names of their marks."""

from collections.abc import Mapping

import numpy as np

from nursery_lab.core.arrays import Array


def mark_name(mark: int) -> str:
    return f"S{mark + 1:02d}" if mark >= 0 else "·"


def random_messages(limits: Mapping[str, int], episodes: int, rng: np.random.Generator) -> Array:
    """(episodes, length) marks that keep to a token channel's limits."""
    if limits["max_repeats"] == limits["length"]:
        return rng.integers(limits["symbols"], size=(episodes, limits["length"]))
    bag = np.tile(np.arange(limits["symbols"]), (episodes, limits["max_repeats"]))
    return rng.permuted(bag, axis=1)[:, : limits["length"]]
