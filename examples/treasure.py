"""A world: one seat knows the square where the treasure lies, and the other digs. A near miss earns a little."""

import numpy as np
from pydantic import Field

from nursery_lab import NOTHING, Attribute, Catalogue, Objects, Options, Step, World


class Treasure(World):
    script = (Step("speak", "sender", heard_by=("receiver",)), Step("act", "receiver"), Step("settle"))
    told = {"sender": ("reward",), "receiver": ("reward",)}

    class Options(Options):
        size: int = Field(4, ge=2, le=32)
        near_miss: float = 0.25

    def __init__(self, options, rng):
        size, self.near_miss = options.size, options.near_miss
        names = tuple(str(n + 1) for n in range(size))
        self.squares = np.argwhere(np.ones((size, size)))
        self.order = rng.permutation(size**2)
        self.catalogue = Catalogue(
            Objects((Attribute("row", names), Attribute("column", names)), self.squares),
            features=rng.permutation(np.argwhere(np.ones((2, size)))),  # shuffled, so that their order tells nothing
            held_out=np.zeros(size**2, bool),
        )
        self.features = self.catalogue.feature_table().astype(np.float32)
        self.shapes = {"target": (2 * size,), "candidates": (size**2, 2 * size)}
        self.chance = 1 / size**2

    def deal(self, state, episodes, wanted, rng):
        eligible = self.order[: wanted.targets]
        if wanted.even:
            treasure = rng.permutation(np.resize(rng.permutation(eligible), episodes))
        else:
            treasure = rng.choice(eligible, episodes)
        if wanted.vary is None:  # every square is offered, which also honours `everything` and `repeats`
            return {"candidates": np.tile(np.arange(len(self.squares)), (episodes, 1)), "target": treasure}
        other = self.squares[:, 1 - wanted.vary]
        line = np.nonzero(other == other[treasure, None])[1].reshape(episodes, -1)  # the treasure's row or column
        varied = {"vary": np.full(episodes, wanted.vary), "values": self.squares[line, wanted.vary]}
        return {"candidates": line, "target": self.squares[treasure, wanted.vary]} | varied

    def observe(self, scene, step):
        if step.role == "sender":
            return {"target": self.features[at(scene, "target")]}
        return {"candidates": self.features[scene["candidates"]]}

    def choices(self, scene, step):
        return scene["candidates"].shape[1]

    def apply(self, scene, step, public):
        return scene | {"dig": public} if step.verb == "act" else scene

    def settle(self, scene):
        steps = np.abs(self.squares[at(scene, "dig")] - self.squares[at(scene, "target")]).sum(1)
        dug = scene["dig"] != NOTHING
        success = dug & (steps == 0)
        return {"success": success, "reward": success + self.near_miss * (dug & (steps == 1))}


def at(scene, place):
    return scene["candidates"][np.arange(len(scene[place])), scene[place]]
