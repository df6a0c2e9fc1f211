"""Messages of tokens that mean nothing, and the names of their marks."""

from collections.abc import Mapping

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import NOTHING

FIRST_FORM = 2**32
"""From here up, a number stands for a drawn or sung form, and is made from its content."""

ONE_MARK = {"symbols": 1, "length": 1, "max_repeats": 1}
"""The limits of a channel on which a whole form counts as a mark."""


def spaced(glyphs: str) -> str:
    return " ".join(glyphs) or "nothing"


def mark_name(mark: int) -> str:
    if mark >= FIRST_FORM:
        return f"X{mark - FIRST_FORM:08x}"
    return f"S{mark + 1:02d}" if mark >= 0 else "·"


def random_messages(limits: Mapping[str, int], episodes: int, rng: np.random.Generator) -> Array:
    """(episodes, length) marks that keep to a token channel's limits. Each allowed length is equally likely."""
    marks = _full_messages(limits, episodes, rng)
    if "min_length" not in limits:
        return marks
    lengths = rng.integers(limits["min_length"], limits["length"] + 1, size=(episodes, 1))
    return np.where(np.arange(limits["length"]) < lengths, marks, NOTHING)


def _full_messages(limits: Mapping[str, int], episodes: int, rng: np.random.Generator) -> Array:
    if limits["max_repeats"] == limits["length"]:
        return rng.integers(limits["symbols"], size=(episodes, limits["length"]))
    bag = np.tile(np.arange(limits["symbols"]), (episodes, limits["max_repeats"]))
    return rng.permuted(bag, axis=1)[:, : limits["length"]]
