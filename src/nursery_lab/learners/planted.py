"""Learners whose truth is known, for calibrating the lab. They share a code agreed beforehand, and say so."""

import hashlib
import math
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.lexicon import Claim
from nursery_lab.core.options import Options
from nursery_lab.core.play import Move, Turn
from nursery_lab.learners.languages import Language, draw_language
from nursery_lab.learners.reference_learner import ReferenceLearner

Code = Literal["parts", "other_parts", "wholes"]


class PlantedOptions(Options):
    speaks: Literal[Code, "constant"] = Field("parts", description="the code that it sends")
    hears: Literal[Code, "nothing", "the_leak"] = Field("parts", description="the code that it understands")
    lies: Literal["never", "about_one_attribute", "about_everything"] = Field("never", description="in its lexicon")
    language: int | None = Field(None, ge=0, examples=[0], description="the seed of a drawn language to speak and hear")


class Planted(ReferenceLearner):
    """A control with a code agreed beforehand, and a chosen defect.

    `parts` gives each attribute a position and each value a mark; `other_parts` does so with other marks. `wholes`
    gives each object an arbitrary message, and recognises only objects met in training. Nobody tells it which
    features are values of one attribute: it sees that they never occur together.

    With a drawn `language`, `parts` stands for that language, and `other_parts` for its second dialect.
    """

    Options = PlantedOptions
    provenance = "control"
    options: PlantedOptions

    def __init__(self, setup: Setup, options: PlantedOptions) -> None:
        super().__init__(setup, options)
        if self.raw:
            raise BadInput(
                "A planted code names features, and this world shows pixels or embeddings. "
                'Set world.observe = "features", or choose another learner.kind.'
            )
        self._language = None if options.language is None else draw_language(options.language)
        if self._language:
            self._check_fit(self._language)
        elif self.symbols < self.features:
            raise BadInput(f"A planted code needs a mark for each feature. Raise channel.symbols to {self.features}.")
        self._met = np.zeros((0, self.features), bool)
        self._steps: Array | None = None
        self._group()

    def _check_fit(self, language: Language) -> None:
        if "wholes" in (self.options.speaks, self.options.hears):
            raise BadInput('learner.language has a code of its own, and cannot go with "wholes". Remove one of them.')
        needed = (sum(language.attributes), language.symbols, language.length)
        if (self.features, self.symbols, self.length) != needed or self.min_length > language.min_length:
            raise BadInput(
                f"learner.language {self.options.language} does not fit this world and channel. Set world.attributes = "
                f"{list(language.attributes)}, channel.symbols = {language.symbols}, channel.length = "
                f"{language.length} and channel.min_length = {language.min_length}."
            )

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
            self._met = self._met_and_shown(turn)
            self._group()
        if self._language and self._steps is None:
            # What training showed comes first, since a test may show a thousand candidates in each episode.
            self._steps = _steps(self._met, self._language.attributes)
            if self._steps is None:
                self._steps = _steps(self._met_and_shown(turn), self._language.attributes)
        return super().play(turn)

    def _met_and_shown(self, turn: Turn) -> Array:
        shown = [part.reshape(-1, self.features) > 0 for part in turn.observation.values()]
        return np.unique(np.concatenate([self._met, *shown]), axis=0)

    def _numbers(self, objects: Array) -> Array:
        """(..., features) to the language's numbers for them. Until it has told the attributes apart, all are 0."""
        steps = np.zeros(self.features, np.float32) if self._steps is None else self._steps
        return np.asarray((objects > 0) @ steps).astype(int)

    def speak(self, targets: Array, frozen: bool) -> Array:
        speaks = self.options.speaks
        if self._language is None or speaks == "constant":
            return self._encode(speaks, targets)
        meanings = self._language.meanings[self._numbers(targets)]
        return self._language.say(meanings, self.rng, second=speaks == "other_parts")

    def listen(self, messages: Array, candidates: Array, frozen: bool) -> tuple[Array, Array]:
        hears, (episodes, choices, _) = self.options.hears, candidates.shape
        fit = np.zeros((episodes, choices))
        if hears == "the_leak":
            fit = candidates.sum(2) * 100
        elif hears == "wholes":
            known = dict(zip(map(bytes, self._encode(hears, self._met).astype(np.int16)), self._met, strict=True))
            meant = np.array([known.get(bytes(row), np.zeros(self.features)) for row in messages.astype(np.int16)])
            fit = (candidates == meant[:, None]).all(2)
        elif hears != "nothing" and self._language:
            named = self._language.heed(messages, self.rng, second=hears == "other_parts")
            if not self._language.knows_unseen:
                named *= np.isin(np.arange(named.shape[1]), self._numbers(self._met))
            fit = np.take_along_axis(named, self._numbers(candidates), 1)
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
        self._met, self._steps = state["met"], None
        self._group()


def _steps(objects: Array, sizes: tuple[int, ...]) -> Array | None:
    """What each feature adds to an object's number, or `None` if these (objects, features) do not yet settle it.

    Two values of different attributes may never occur together, if their object is held out. But every object has one
    value of each attribute, so weights that sum to nothing in every object are equal within an attribute.
    Attributes of one size, and an attribute's values, are taken in the order of their features.
    """
    energies, directions = np.linalg.eigh(objects.T.astype(float) @ objects)
    weights = directions[:, energies < 1e-6]
    if weights.shape[1] != len(sizes) - 1:
        return None
    leaders = (np.abs(weights[:, None] - weights).max(2) < 1e-6).argmax(1)
    groups = sorted((np.flatnonzero(leaders == leader) for leader in np.unique(leaders)), key=len)
    if [len(group) for group in groups] != sorted(sizes):
        return None
    steps = np.zeros(objects.shape[1], np.float32)
    for attribute, group in zip(np.argsort(sizes, kind="stable"), groups, strict=True):
        steps[group] = np.arange(len(group)) * math.prod(sizes[attribute + 1 :])
    return steps
