"""The contract that a carrier meets: which messages exist."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from nursery_lab.core import options
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.edits import Edited, EditName
from nursery_lab.core.play import Reason
from nursery_lab.core.spaces import Box, Marks, Space, Text


@dataclass(frozen=True)
class Ruling:
    """A move in its normal form, with the empty move in each row that is at fault.

    faults: for each reason that applies, (episodes,) booleans.
    """

    public: Array | None
    faults: dict[Reason, Array]


class Carrier(ABC):
    """Which messages exist. Subclass it, set `limits` and `capacity_bits`, and write `empty` and `rule`."""

    Options: ClassVar[type[options.Options]] = options.Options

    limits: dict[str, int]
    """What learners are told about the channel."""

    capacity_bits: float
    """The most that one message can carry, counting the empty message."""

    edits: tuple[EditName, ...] = ()
    """The interventions that it can make inside a message."""

    game: str = ""
    """Where the reference game on it needs learners of its own, the name by which they know it."""

    tuning: Mapping[str, Any] = MappingProxyType({})
    """Settings that suit `neural` where this is the main channel. They go before the world's."""

    noisy: bool = False
    """Whether `distort` may change a message."""

    derived: bool = False
    """Whether the gateway sends what `derive` makes, in place of the learner's move."""

    natural: bool = False
    """Whether it carries a human language. Such a run never counts as emergent."""

    briefing: Mapping[str, str] = MappingProxyType({})
    """What learners are told about the channel in words."""

    readings: tuple[str, ...] = ()
    """The analyses that a run on it gets, by the names that games give them."""

    @abstractmethod
    def __init__(self, options: Any) -> None: ...

    @property
    def space(self) -> Space:
        """The messages that exist, as far as a space can say it. `rule` has the last word."""
        limits, shape = self.limits, self.empty(1).shape[1:]
        if self.natural:
            return Text()
        if "symbols" not in limits or shape != (length := limits.get("length", 0),):
            return Box(shape)
        return Marks(limits["symbols"], length, limits.get("min_length", length), limits.get("max_repeats", length))

    @classmethod
    def alphabet(cls, settings: Mapping[str, Any]) -> tuple[str, int] | None:
        """Where a game's marks are shown as characters: one for each mark, and how many places of a row are text."""
        return None

    @abstractmethod
    def empty(self, episodes: int) -> Array:
        """The empty message, for each episode."""

    @abstractmethod
    def rule(self, attempt: Array, episodes: int) -> Ruling:
        """Judge any array. Equal messages must come out as equal bytes, whatever form they came in."""

    def edit(self, name: EditName, sent: Array, donor: Array, rng: np.random.Generator) -> Edited:
        """Make one of `edits`. `donor` gives each episode another row to borrow from."""
        raise NotImplementedError(name)

    def derive(self, note: Arrays, told: Arrays, episodes: int) -> Array:
        """A `derived` message, from its sender's previous note in this round and the outcome that it was told."""
        raise NotImplementedError("a carrier that sets derived must write derive")

    def distort(self, sent: Array, rng: np.random.Generator) -> Array:
        """What a `noisy` channel delivers."""
        return sent

    def cost(self, sent: Array) -> Array | None:
        """(episodes,): what each message takes from its sender's reward."""
        return None
