"""Games in which a message asks for something to be done."""

from itertools import permutations
from typing import Literal

import numpy as np
from pydantic import Field

from nursery_lab import Attribute, Objects, Options
from nursery_lab.toolkit import POSITIONS, ConstructionWorld, Credit, ObjectPool, every_combination

_THINGS = ("ball", "block", "cup", "key", "ring", "spoon", "bell", "doll")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")


class ActionOptions(Options):
    credit: Credit = Field("whole", description='reward only if all is right; or for the "parts" that are')
    outcome: list[Literal["reward", "success", "answer"]] = Field(
        ["reward"], description='what both seats are told after each episode; only the receiver gets "answer"'
    )


class PlaceOptions(ActionOptions):
    things: int = Field(4, ge=2, le=len(_THINGS), description="that can be picked up")
    places: int = Field(4, ge=2, le=len(POSITIONS), description="where one can be put")


class Place(ConstructionWorld):
    """The sender sees where a thing should go. The receiver picks up a thing, and then puts it somewhere."""

    Options = PlaceOptions

    def __init__(self, options: PlaceOptions, rng: np.random.Generator) -> None:
        things, places = _THINGS[: options.things], tuple(POSITIONS)[: options.places]
        goals = every_combination([Attribute("thing", things), Attribute("place", places)])
        self.set_up(ObjectPool(goals, rng), options.credit, options.outcome)


class SequenceOptions(ActionOptions):
    things: int = Field(3, ge=2, le=len(_ORDINALS), description="to be put in order")


class Sequence(ConstructionWorld):
    """The sender sees an order of things. The receiver lays them out one by one, and fails if it takes one twice."""

    Options = SequenceOptions

    def __init__(self, options: SequenceOptions, rng: np.random.Generator) -> None:
        things = _THINGS[: options.things]
        attributes = tuple(Attribute(ordinal, things) for ordinal in _ORDINALS[: len(things)])
        orders = Objects(attributes, np.array(list(permutations(range(len(things)))), np.int16))
        self.set_up(ObjectPool(orders, rng), options.credit, options.outcome)
