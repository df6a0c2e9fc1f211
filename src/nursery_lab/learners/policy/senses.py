"""Turns what a role has seen and heard into a network's inputs."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.learner import Setup
from nursery_lab.core.play import NOTHING
from nursery_lab.core.signs import medium_of
from nursery_lab.core.spaces import Marks
from nursery_lab.learners.policy.heads import Head, Input, is_brief
from nursery_lab.learners.tracing import Trace

if TYPE_CHECKING:
    from nursery_lab.learners.policy.encoder import Encoder

_LOOK = 2.0  # the length of a picture's features, so that more ink is no louder


class Senses:
    """It has an encoder for each shape of image or embedding, which all of the learner's networks share."""

    def __init__(self, setup: Setup, heads: list[Head]) -> None:
        self._setup = setup
        shapes = sorted({one.raw for head in heads for one in head.inputs if one.raw})
        names = {shape: "encoder" if shape == setup.target_shape else f"encoder {shape}" for shape in shapes}
        self._encoders: dict[tuple[int, ...], Encoder] = {}
        for shape, name in names.items():
            from nursery_lab.learners.policy import encoder  # so that only those who need it wait for JAX

            self._encoders[shape] = encoder.Encoder(shape, seeds.stream(setup.seed, name), name, brief=is_brief(setup))
        self._pulls: dict[tuple[int, ...], list[tuple[Array, Array]]] = defaultdict(list)

    def gather(self, head: Head, trace: Trace, recalled: Arrays) -> Arrays:
        """Its inputs, with views not yet encoded. What the role lacks is blank."""
        return {one.name: recalled[one.name] if one.name in recalled else self.find(one, trace) for one in head.inputs}

    def find(self, one: Input, trace: Trace) -> Array:
        episodes = trace.episodes
        if one.source in ("move", "carried"):
            found = (trace.moves if one.source == "move" else trace.carried).get(int(one.key))
            return blank(one, episodes) if found is None else self.perceived(one, found)
        found = {"seen": trace.seen, "told": trace.told}.get(one.source, {}).get(one.key)
        if found is None:
            return blank(one, episodes)
        rows = found.reshape(*found.shape[: 1 if one.use == "flat" else 2], -1)
        return rows if one.raw else rows.astype(np.float32, copy=False)

    def perceived(self, one: Input, move: Array) -> Array:
        if one.marks:
            return move.reshape(len(move), -1).astype(np.int32)
        if isinstance(space := self._setup.spec.steps[int(one.key)].move, Marks):
            looks = np.array([*space.looks, np.zeros(one.shape[1])], np.float32)  # `NOTHING` finds the last
            looks *= _LOOK / np.linalg.norm(looks, axis=1, keepdims=True).clip(1e-6)
            return np.asarray(looks[move])
        medium = medium_of(self._setup.channels[self._setup.script[int(one.key)].channel])
        assert medium
        return medium.percept(move).reshape(len(move), *one.shape).astype(np.float32, copy=False)

    def encode(self, head: Head, gathered: Arrays) -> Arrays:
        """A row of things that is not picked among is known by its mean and its spread, whatever its order."""
        inputs = dict(gathered)
        for one in head.inputs:
            if one.raw:
                inputs[one.name] = self._encoders[one.raw].encode(gathered[one.name])
            if one.use == "summary":
                rows = inputs[one.name]
                inputs[one.name] = np.concatenate([rows.mean(1), np.ptp(rows, axis=1)], axis=1)
        return inputs

    def objects(self, views: Array) -> Array:
        """The (episodes, size) features of things that look as targets do."""
        rows, eye = views.reshape(len(views), -1), self._encoders.get(self._setup.target_shape or ())
        return eye.encode(rows) if eye else rows.astype(np.float32)

    def pull(self, head: Head, gathered: Arrays, gradients: Arrays) -> None:
        for one in head.inputs:
            if one.raw and one.name in gradients:
                views = gathered[one.name]
                self._pulls[one.raw].append((views, gradients[one.name][: len(views)]))

    def update(self, rate: float, decay: float) -> None:
        for shape, pulls in self._pulls.items():
            self._encoders[shape].update(pulls, rate, decay)
        self._pulls.clear()

    def snapshot(self) -> Arrays:
        return {name: part for encoder in self._encoders.values() for name, part in encoder.snapshot().items()}

    def restore(self, state: Arrays) -> None:
        self._pulls.clear()
        for encoder in self._encoders.values():
            encoder.restore(state)


def blank(one: Input, episodes: int) -> Array:
    if one.marks:
        return np.full((episodes, one.shape[0]), NOTHING, np.int32)
    shape = (math.prod(one.raw),) if one.raw else (one.size // 2,) if one.use == "summary" else one.shape
    return np.zeros((episodes, one.count, *shape) if one.count else (episodes, *shape), np.float32)
