"""A world with a planted fault, for showing that the lab notices."""

import numpy as np

from nursery_lab.core.arrays import Arrays
from nursery_lab.core.play import Step
from nursery_lab.worlds.reference import Reference


class Leaky(Reference):
    """A control: the reference game, but the target's features are a little brighter than the others'."""

    def observe(self, scene: Arrays, step: Step) -> Arrays:
        seen = super().observe(scene, step)
        if step.role == "receiver":
            seen["candidates"][np.arange(len(scene["target"])), scene["target"]] *= 1.25
        return seen
