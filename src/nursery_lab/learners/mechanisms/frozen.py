"""No learning at all."""

from collections.abc import Sequence
from typing import Any

from nursery_lab.core.arrays import Array
from nursery_lab.learners.mechanisms.networks import Networks


class Frozen(Networks):
    """A control that keeps its random first weights. As a speaker it has a fixed code, which a listener can learn."""

    provenance = "control"

    @classmethod
    def biases(cls, options: Any) -> Sequence[str]:
        return (*super().biases(options), "It never learns, and always gives an object the same message.")

    def speak(self, targets: Array, frozen: bool) -> Array:
        # Drawing marks from such flat odds would hide its code, and make it an easy control to beat.
        return super().speak(targets, frozen=True)
