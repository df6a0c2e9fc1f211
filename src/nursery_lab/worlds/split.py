"""Chooses the objects that training never shows."""

from collections.abc import Mapping, Sequence

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Objects
from nursery_lab.core.options import suggestion

_MOST_DRAWS = 100


def hold_out(codes: Array, count: int, rng: np.random.Generator, least: int = 0) -> Array:
    """Up to `count` random objects, as long as every value stays in training.

    codes: (objects, attributes). Returns (objects,) booleans. An unlucky draw of fewer than `least` is
    made again, so that what `can_hold_out` found holds for every seed.
    """
    for _ in range(_MOST_DRAWS):
        if (held := _draw(codes, count, rng)).sum() >= min(least, count):
            break
    return held


def can_hold_out(objects: Objects, count: int) -> int:
    """How many objects, up to `count`, a typical draw holds out. It depends on no seed."""
    sizes = [len(attribute.values) for attribute in objects.attributes]
    if len(objects.codes) - sum(sizes) >= count:  # training needs at most one object for each value
        return count
    return sorted(int(_draw(objects.codes, count, np.random.default_rng(seed)).sum()) for seed in range(9))[4]


def _draw(codes: Array, count: int, rng: np.random.Generator) -> Array:
    values = codes + np.arange(codes.shape[1]) * (int(codes.max()) + 1)  # numbered across attributes
    remaining, order = np.bincount(values.ravel()).tolist(), rng.permutation(len(codes))
    held = np.zeros(len(codes), bool)
    for index in order.tolist():
        if count == 0:
            break
        own = values[index].tolist()
        if all(remaining[value] > 1 for value in own):
            for value in own:
                remaining[value] -= 1
            held[index] = True
            count -= 1
    return held


def declared(objects: Objects, combinations: Sequence[Mapping[str, str]]) -> Array:
    """(objects,) booleans: those that have all the values of any one combination."""
    held = np.zeros(len(objects.codes), bool)
    for number, combination in enumerate(combinations):
        where = f"world.held_out_combinations[{number}]"
        wanted = [_place(objects, name, value, where) for name, value in combination.items()]
        matches = np.all([objects.codes[:, attribute] == value for attribute, value in wanted], axis=0)
        if not wanted or not matches.any():
            raise BadInput(f'{where} matches no object. Give values that occur together, as {{ colour = "red" }}.')
        held |= matches
    for index, attribute in enumerate(objects.attributes):
        for value in np.setdiff1d(objects.codes[held, index], objects.codes[~held, index]):
            raise BadInput(
                f"world.held_out_combinations leaves no object with {attribute.name} = {attribute.values[value]} "
                "for training, so no learner could name it. Hold out combinations of values, not a whole value."
            )
    return held


def _place(objects: Objects, name: str, value: str, where: str) -> tuple[int, int]:
    names = [attribute.name for attribute in objects.attributes]
    if name not in names:
        raise BadInput(f"{where} names {name!r:.60}, which is not an attribute. {suggestion(name, names)}")
    values = objects.attributes[names.index(name)].values
    if value not in values:
        raise BadInput(
            f"{where} has {name} = {value!r:.60}, which is not one of its values. {suggestion(value, values)}"
        )
    return names.index(name), values.index(value)
