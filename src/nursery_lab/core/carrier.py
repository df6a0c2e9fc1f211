"""The contract that a carrier meets: which messages exist."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nursery_lab.core import options
from nursery_lab.core.arrays import Array
from nursery_lab.core.edits import Edited, EditName
from nursery_lab.core.play import Reason


@dataclass(frozen=True)
class Ruling:
    """A move in its normal form, with the empty move in each row that is at fault.

    faults: for each reason that applies, (episodes,) booleans.
    """

    public: Array | None
    faults: dict[Reason, Array]


class Carrier(ABC):
    Options: ClassVar[type[options.Options]] = options.Options

    limits: dict[str, int]
    """What learners are told about the channel."""

    capacity_bits: float
    """The most that one message can carry, counting the empty message."""

    edits: tuple[EditName, ...] = ()
    """The interventions that it can make inside a message."""

    @abstractmethod
    def __init__(self, options: Any) -> None: ...

    @abstractmethod
    def empty(self, episodes: int) -> Array:
        """The empty message, for each episode."""

    @abstractmethod
    def rule(self, attempt: Array, episodes: int) -> Ruling:
        """Judge any array. Equal messages must come out as equal bytes, whatever form they came in."""

    def edit(self, name: EditName, sent: Array, donor: Array, rng: np.random.Generator) -> Edited:
        """Make one of `edits`. `donor` gives each episode another row to borrow from."""
        raise NotImplementedError(name)
