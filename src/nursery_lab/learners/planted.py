"""Learners whose truth is known, for calibrating the lab. They share a code agreed beforehand, and say so."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Learner, Setup
from nursery_lab.core.lexicon import Claim
from nursery_lab.core.options import Options
from nursery_lab.core.play import Move, Turn
from nursery_lab.learners import games
from nursery_lab.learners.namer import Namer

Code = Literal["parts", "other_parts", "wholes"]


class PlantedOptions(Options):
    speaks: Literal[Code, "constant"] = Field("parts", description="the code that it sends")
    hears: Literal[Code, "nothing", "the_leak"] = Field("parts", description="the code that it understands")
    lies: Literal["never", "about_one_attribute", "about_everything"] = Field("never", description="in its lexicon")


class Planted(Namer):
    """A control with a code agreed beforehand, and a chosen defect.

    `parts` gives each attribute a position and each value a mark; `other_parts` does so with other marks. `wholes`
    gives each object an arbitrary message, and recognises only objects met in training. Nobody tells it which
    features are values of one attribute: it sees that they never occur together.
    """

    Options = PlantedOptions
    provenance = "control"
    options: PlantedOptions

    @classmethod
    def for_game(cls, game: str) -> type[Learner]:
        return games.control_for("planted", game) or cls

    def __init__(self, setup: Setup, options: PlantedOptions) -> None:
        super().__init__(setup, options)
        if self.raw:
            raise BadInput(
                "A planted code names features, and this world shows pixels or embeddings. "
                'Set world.observe = "features", or choose another learner.kind.'
            )
        if self.symbols < self.features:
            raise BadInput(f"A planted code needs a mark for each feature. Raise channel.symbols to {self.features}.")
        self._met = np.zeros((0, self.features), bool)
        self._group()

    def _group(self) -> None:
        """Number each feature's attribute, in the order of the attributes' first features."""
        together = self._met.T.astype(int) @ self._met > 0
        first_rival = (~together | np.eye(self.features, dtype=bool)).argmax(1)
        self._attribute = np.unique(first_rival, return_inverse=True)[1]

    def _encode(self, code: str, objects: Array) -> Array:
        if code == "constant":
            return np.zeros((len(objects), self.length), int)
        if code == "wholes":
            distinct, rows = np.unique(np.packbits(objects > 0, axis=1), axis=0, return_inverse=True)
            digests = [hashlib.shake_128(row.tobytes()).digest(2 * self.length) for row in distinct]
            wholes: Array = np.frombuffer(b"".join(digests), "<u2").reshape(-1, self.length)[rows] % self.symbols
            return wholes
        own = self._attribute == np.arange(self.length)[:, None]
        features: Array = (objects[:, None, :] * own).argmax(2) + (code == "other_parts")
        return features % self.symbols

    def play(self, turn: Turn) -> Move:
        if not turn.frozen:  # in training it first looks, so that its earliest messages are already right
            seen = np.concatenate([part.reshape(-1, self.features) > 0 for part in turn.observation.values()])
            self._met = np.unique(np.concatenate([self._met, seen]), axis=0)
            self._group()
        return super().play(turn)

    def speak(self, targets: Array, frozen: bool) -> Array:
        return self._encode(self.options.speaks, targets)

    def listen(self, messages: Array, candidates: Array, frozen: bool) -> tuple[Array, Array]:
        hears, (episodes, choices, _) = self.options.hears, candidates.shape
        fit = np.zeros((episodes, choices))
        if hears == "the_leak":
            fit = candidates.sum(2) * 100
        elif hears == "wholes":
            known = dict(zip(map(bytes, self._encode(hears, self._met).astype(np.int16)), self._met, strict=True))
            meant = np.array([known.get(bytes(row), np.zeros(self.features)) for row in messages.astype(np.int16)])
            fit = (candidates == meant[:, None]).all(2)
        elif hears != "nothing":
            features = (messages - (hears == "other_parts")) % self.symbols
            named = (features[:, :, None] == np.arange(self.features)) & (messages >= 0)[:, :, None]
            in_place = self._attribute == np.arange(self.length)[:, None]
            fit = np.einsum("ecf,ef->ec", candidates, (named & in_place).sum(1).astype(np.float32))
        picks = (fit + 0.5 * self.rng.random((episodes, choices))).argmax(1)
        return picks, 1 / (fit == fit.max(1, keepdims=True)).sum(1)

    def lexicon(self) -> Sequence[Claim]:
        order = np.arange(self.features)
        lied_about = {"never": 0, "about_one_attribute": 1, "about_everything": self.features}[self.options.lies]
        for attribute in range(lied_about):
            order[self._attribute == attribute] = np.roll(order[self._attribute == attribute], 1)
        return [msgspec.structs.replace(claim, weights=claim.weights[order]) for claim in super().lexicon()]

    def snapshot(self) -> Arrays:
        return super().snapshot() | {"met": self._met}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._met = state["met"]
        self._group()
