"""Messages as strings of bytes, for what a cipher's library makes."""

import math

from pydantic import Field

from nursery_lab import Marks, Options
from nursery_lab.games.cipher.protocol import RATCHET_BYTES
from nursery_lab.toolkit import TokenOptions, Tokens

_VALUES = 256


class OctetOptions(Options):
    length: int = Field(RATCHET_BYTES, ge=1, le=120, description="bytes in a message")


class Octets(Tokens):
    """Tokens with a mark for each value of a byte, in messages longer than any that a learner would make up."""

    Options = OctetOptions  # type: ignore[assignment]

    def __init__(self, options: OctetOptions) -> None:
        super().__init__(TokenOptions.model_construct(symbols=_VALUES, length=options.length))
        self.capacity_bits = math.log2(_VALUES**options.length + 1)
        self._size = options.length

    @property
    def space(self) -> Marks:
        """A hearer makes out a byte by its bits."""
        bits = tuple(tuple(2 * (value >> place & 1) - 1 for place in range(8)) for value in range(_VALUES))
        return Marks(_VALUES, self._size, self._size, self._size, bits)
