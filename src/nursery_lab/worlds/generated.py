"""Every combination of some attributes, with words for the user's benefit."""

import math
from collections.abc import Sequence

import numpy as np

from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Attribute, Objects
from nursery_lab.worlds.object_table import MOST_OBJECTS, MOST_VALUES

_WORDS = (
    ("colour", ("red", "green", "blue", "yellow", "purple", "orange", "grey", "pink")),
    ("shape", ("circle", "square", "triangle", "star", "cross", "ring", "arrow", "heart")),
    ("pattern", ("plain", "striped", "dotted", "checked", "wavy", "hatched", "marbled", "speckled")),
)


def generate_objects(sizes: Sequence[int]) -> Objects:
    if math.prod(sizes) > MOST_OBJECTS or sum(sizes) > MOST_VALUES:
        raise BadInput(
            f"world.attributes makes {math.prod(sizes):,} objects with {sum(sizes):,} values; the limits are "
            f"{MOST_OBJECTS:,} and {MOST_VALUES:,}. Use fewer attributes or values."
        )
    codes = np.indices(sizes, np.int16).reshape(len(sizes), -1).T
    return Objects(tuple(_attribute(index, size) for index, size in enumerate(sizes)), codes)


def _attribute(index: int, size: int) -> Attribute:
    name, words = _WORDS[index] if index < len(_WORDS) else (f"attribute {index + 1}", ())
    return Attribute(name, words[:size] if size <= len(words) else tuple(f"no. {n + 1}" for n in range(size)))
