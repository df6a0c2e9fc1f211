"""Messages as tuples of marks from a fixed inventory."""

import math
from functools import cached_property

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array
from nursery_lab.core.carrier import Carrier, Ruling
from nursery_lab.core.edits import Edited, EditName
from nursery_lab.core.errors import BadInput
from nursery_lab.core.marks import random_messages
from nursery_lab.core.options import Options
from nursery_lab.core.play import NOTHING, Reason


class TokenOptions(Options):
    symbols: int = Field(32, ge=1, le=1024, description="marks in the inventory")
    length: int = Field(3, ge=1, le=32, description="marks in a message")
    max_repeats: int | None = Field(None, ge=1, examples=[1], description="how often one mark may stand in a message")
    min_length: int | None = Field(None, ge=1, examples=[1], description="lets a message have as few marks as this")
    cost: float = Field(0.0, ge=0, le=100, description="taken from the sender's reward for each mark")
    noise: float = Field(0.0, ge=0, le=1, description="the chance that a mark arrives as another")


class Tokens(Carrier):
    """Marks from a fixed inventory, or no message at all. A short message is padded at its end with `NOTHING`."""

    Options = TokenOptions

    edits_padding = False
    """True for a stored run whose edits fell anywhere, even past the end of a short message."""

    def __init__(self, options: TokenOptions) -> None:
        self._symbols, self._length = options.symbols, options.length
        self._repeats = min(options.max_repeats or options.length, options.length)
        if self._symbols * self._repeats < self._length:
            raise BadInput(
                f"channel.max_repeats is {self._repeats}, so {self._symbols} symbols cannot fill a message of "
                f"length {self._length}. Raise channel.max_repeats or channel.symbols."
            )
        self._least, self._cost, self._noise = options.min_length or options.length, options.cost, options.noise
        if self._least > self._length:
            raise BadInput(f"channel.min_length is {self._least}, above channel.length. Lower it to {self._length}.")
        if self._noise and self._symbols < 2:
            raise BadInput("channel.noise turns a mark into another, and there is only one. Raise channel.symbols.")
        self.noisy = self._noise > 0
        if self._cost:  # the task alone should weigh a message's use against its length
            self.tuning = {"self_prediction": 0.0}
        self.limits = {"symbols": self._symbols, "length": self._length, "max_repeats": self._repeats}
        if self._least < self._length:
            self.limits["min_length"] = self._least
        self.edits = (
            ("random", "mask", "substitute", "reorder") if self._length > 1 else ("random", "mask", "substitute")
        )

    @cached_property
    def capacity_bits(self) -> float:  # type: ignore[override]
        ways = [1] + [0] * self._length  # ways[n]: messages of n marks over the symbols taken so far
        for _ in range(self._symbols):
            ways = [
                sum(math.comb(n, k) * ways[n - k] for k in range(min(n, self._repeats) + 1))
                for n in range(self._length + 1)
            ]
        return math.log2(sum(ways[self._least :]) + 1)

    def empty(self, episodes: int) -> Array:
        return np.full((episodes, self._length), NOTHING, np.int16)

    def rule(self, attempt: Array, episodes: int) -> Ruling:
        if reason := self._fault_of_whole(attempt, episodes):
            return Ruling(self.empty(episodes), {reason: np.ones(episodes, bool)})
        faults: dict[Reason, Array] = {}
        width = attempt.shape[1]
        if int(attempt.min()) < 0 or int(attempt.max()) >= self._symbols:
            marks: Array = attempt.astype(np.float64)  # whatever the type of integer, nothing wraps round
            missing = marks == NOTHING
            faults["unknown_mark"] = np.asarray(((marks < NOTHING) | (marks >= self._symbols)).any(1))
            broken_off = (missing[:, :-1] & ~missing[:, 1:]).any(1)
            faults["too_short"] = broken_off | (missing[:, : self._least].any(1) & ~missing.all(1))
        if self._repeats < self._length:
            copies = (attempt[:, :, None] == attempt[:, None, :]) & (attempt >= 0)[:, :, None]
            faults["too_repetitive"] = copies.sum(2).max(1) > self._repeats
        message = attempt.astype(np.int16)
        if width < self._length:
            message = np.pad(message, ((0, 0), (0, self._length - width)), constant_values=NOTHING)
        for rows in faults.values():
            message[rows] = NOTHING
        return Ruling(message, faults)

    def edit(self, name: EditName, sent: Array, donor: Array, rng: np.random.Generator) -> Edited:
        if name == "random":
            return Edited(random_messages(self.limits, len(sent), rng).astype(np.int16))
        rows, content = np.arange(len(sent)), sent.copy()
        span: int | Array = self._length
        if self._least < self._length and not self.edits_padding:
            marks = (sent >= 0).sum(1)
            span = np.maximum(np.minimum(marks, marks[donor]) if name == "substitute" else marks, 1)
        position = rng.integers(span, size=len(sent), dtype=np.int8)
        if name == "substitute":
            content[rows, position] = sent[donor, position]
            return Edited(content, {"position": position, "donor": donor})
        if name == "mask":
            content[rows, position] = NOTHING
        else:
            other = (position + rng.integers(1, np.maximum(span, 2), size=len(sent))) % span
            content[rows, position], content[rows, other] = sent[rows, other], sent[rows, position]
        return Edited(content, {"position": position})

    def distort(self, sent: Array, rng: np.random.Generator) -> Array:
        struck = (rng.random(sent.shape) < self._noise) & (sent >= 0)
        others = (sent + rng.integers(1, self._symbols, size=sent.shape)) % self._symbols
        return np.where(struck, others, sent).astype(sent.dtype)

    def cost(self, sent: Array) -> Array | None:
        return (self._cost * (sent >= 0).sum(1)).astype(np.float32) if self._cost else None

    def _fault_of_whole(self, attempt: Array, episodes: int) -> Reason | None:
        if attempt.dtype.kind not in "iu":
            return "not_whole_numbers"
        if attempt.ndim != 2 or len(attempt) != episodes:
            return "wrong_shape"
        if not self._least <= attempt.shape[1] <= self._length:
            return "too_long" if attempt.shape[1] > self._length else "too_short"
        return None
