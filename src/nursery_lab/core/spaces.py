"""What a value of one episode can be. `Discrete`, `Box` and `Text` mean what they do in Gymnasium."""

import msgspec


class Discrete(msgspec.Struct, frozen=True, tag=True):
    """A whole number from 0, below `n`."""

    n: int


class Box(msgspec.Struct, frozen=True, tag=True):
    """An array of numbers."""

    shape: tuple[int, ...]


class Candidates(msgspec.Struct, frozen=True, tag=True):
    """Things to pick among, each an array of `shape`. Training has `count` of them; a test may have any number."""

    count: int
    shape: tuple[int, ...]


class Marks(msgspec.Struct, frozen=True, tag=True):
    """From `min_length` to `length` marks, each below `symbols` and there at most `max_repeats` times.

    looks: where a hearer makes out a mark by its parts, as it does a picture, the features of each.
    """

    symbols: int
    length: int
    min_length: int
    max_repeats: int
    looks: tuple[tuple[int, ...], ...] = ()


class Text(msgspec.Struct, frozen=True, tag=True):
    """UTF-8 bytes, padded with zeros to the turn's longest."""


Space = Discrete | Box | Candidates | Marks | Text
