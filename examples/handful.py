"""A carrier: a handful of marks, which arrive sorted, so that their order can carry nothing."""

import math

import numpy as np
from pydantic import Field

from nursery_lab import NOTHING, Carrier, Edited, Options, Ruling


class Handful(Carrier):
    edits = ("random", "mask")

    class Options(Options):
        symbols: int = Field(32, ge=2, le=1024)
        length: int = Field(3, ge=1, le=32)

    def __init__(self, options):
        self.symbols, self.length = options.symbols, options.length
        self.limits = {"symbols": self.symbols, "length": self.length, "max_repeats": self.length}
        self.capacity_bits = math.log2(math.comb(self.symbols + self.length - 1, self.length) + 1)

    def empty(self, episodes):
        return np.full((episodes, self.length), NOTHING, np.int16)

    def rule(self, attempt, episodes):
        public = self.empty(episodes)
        if attempt.dtype.kind not in "iu":
            return Ruling(public, {"not_whole_numbers": np.ones(episodes, bool)})
        if attempt.shape != public.shape:
            return Ruling(public, {"wrong_shape": np.ones(episodes, bool)})
        known = ((attempt >= 0) & (attempt < self.symbols)).all(1)
        public[known] = np.sort(attempt[known], axis=1)
        return Ruling(public, {"unknown_mark": ~known & (attempt != NOTHING).any(1)})

    def edit(self, name, sent, donor, rng):
        if name == "random":
            return Edited(np.sort(rng.integers(self.symbols, size=sent.shape, dtype=np.int16), axis=1))
        position = rng.integers(self.length, size=len(sent))
        masked = np.where(np.arange(self.length) == position[:, None], NOTHING, sent)
        return Edited(masked, {"position": position})
