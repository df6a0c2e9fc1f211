"""The reference game: one seat sees a target, and the other must pick it out."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array, Arrays, narrowed
from nursery_lab.core.errors import BadInput
from nursery_lab.core.objects import Catalogue, Objects
from nursery_lab.core.options import InputFile, Options
from nursery_lab.core.play import Step
from nursery_lab.core.world import MOST_CANDIDATES, Deal, World
from nursery_lab.worlds.dealing import add_distractors, draw_targets, hide_target, repeat_scenes
from nursery_lab.worlds.generated import generate_objects
from nursery_lab.worlds.object_table import read_objects
from nursery_lab.worlds.split import hold_out

_SHAPES = [5, 5, 5]


class ReferenceOptions(Options):
    attributes: list[Annotated[int, Field(ge=2)]] = Field(
        _SHAPES, min_length=1, max_length=16, description="values of each generated attribute"
    )
    objects: InputFile | None = Field(
        None, examples=["objects.csv"], description="or your own table, with a row for each object"
    )
    columns: list[str] | None = Field(
        None, min_length=1, examples=[["kind", "size"]], description="the table's columns to use"
    )
    bins: int = Field(4, ge=2, le=64, description="bins for each of the table's numeric columns")
    candidates: int = Field(5, ge=2, le=MOST_CANDIDATES, description="objects that the receiver chooses from")
    held_out: float = Field(0.2, ge=0, lt=1, description="share of objects that training never shows")
    outcome: list[Literal["reward", "success", "target", "action"]] = Field(
        ["reward"], description="what both seats are told after each episode"
    )


class Reference(World):
    """A sender describes one object; a receiver picks it from among others."""

    Options: ClassVar[type[Options]] = ReferenceOptions
    game = "reference"
    catalogue: Catalogue
    script = (Step("speak", "sender", heard_by=("receiver",)), Step("act", "receiver"), Step("settle"))

    def __init__(self, options: ReferenceOptions, rng: np.random.Generator) -> None:
        objects = _objects(options)
        sizes = [len(attribute.values) for attribute in objects.attributes]
        features = rng.permutation([(index, value) for index, size in enumerate(sizes) for value in range(size)])
        table = Catalogue(objects, features, np.zeros(0)).feature_table()
        held_out = hold_out(table, round(options.held_out * len(table)), rng)
        _check_pools(options, held_out)
        self._table = table.astype(np.float32)
        self._pools = {"seen": np.flatnonzero(~held_out), "held_out": np.flatnonzero(held_out)}
        self._pools["any"] = np.arange(len(table))
        self._orders = {name: rng.permutation(len(pool)) for name, pool in self._pools.items()}
        self._candidates = options.candidates
        self.catalogue = Catalogue(objects, features, held_out)
        self.chance = 1 / options.candidates
        self.shapes = {"target": (len(features),), "candidates": (options.candidates, len(features))}
        self.told = dict.fromkeys(self.roles, tuple(dict.fromkeys(options.outcome)))

    def deal(self, state: Arrays, episodes: int, wanted: Deal, rng: np.random.Generator) -> Arrays:
        pool = self._pools[wanted.pool]
        eligible = self._orders[wanted.pool][: wanted.targets]
        targets = draw_targets(len(eligible), episodes // wanted.repeats, wanted.even, rng)
        targets = eligible[targets] if len(eligible) < len(pool) else targets
        if wanted.vary is not None:
            return self._neighbours(pool[targets], wanted.vary, rng)
        count = self._candidates
        if wanted.everything:
            targets, pool, count = pool[targets], self._pools["any"], min(len(self._table), MOST_CANDIDATES)
        rows, target = hide_target(add_distractors(targets[:, None], len(pool), count, rng), rng)
        if wanted.repeats > 1:
            rows, target = repeat_scenes(rows, wanted.repeats, rng)
        return {"candidates": narrowed(pool[rows]), "target": narrowed(target)}

    def _neighbours(self, targets: Array, attribute: int, rng: np.random.Generator) -> Arrays:
        objects = self.catalogue.objects
        size = len(objects.attributes[attribute].values)
        own = objects.codes[targets, attribute, None].astype(np.int64)
        values, target = hide_target(add_distractors(own, size, min(size, self._candidates), rng), rng)
        scene = {"candidates": np.broadcast_to(targets[:, None], values.shape), "target": target, "values": values}
        return {name: narrowed(part) for name, part in (scene | {"vary": np.full_like(target, attribute)}).items()}

    def observe(self, scene: Arrays, step: Step) -> Arrays:
        if step.role == "sender":
            return {"target": self._table.take(_target(scene), axis=0)}
        if "vary" in scene:
            return {"candidates": self.catalogue.features_of(self.catalogue.candidate_codes(scene)).astype(np.float32)}
        return {"candidates": self._table.take(scene["candidates"], axis=0)}

    def choices(self, scene: Arrays, step: Step) -> int:
        return int(scene["candidates"].shape[1])

    def apply(self, scene: Arrays, step: Step, public: Array | None) -> Arrays:
        return scene | {"action": public} if step.verb == "act" and public is not None else scene

    def settle(self, scene: Arrays) -> Arrays:
        success = scene["action"] == scene["target"]
        fields = {"success": success, "reward": success.astype(np.float32)}
        fields |= {name: scene[name].astype(np.int32) for name in ("target", "action")}
        return {name: fields[name] for name in ("success", *self.told["sender"])}


def _target(scene: Arrays) -> Array:
    target: Array = scene["candidates"][np.arange(len(scene["target"])), scene["target"]]
    return target


def _objects(options: ReferenceOptions) -> Objects:
    if options.objects is None:
        for key in ("columns", "bins"):
            if getattr(options, key) != ReferenceOptions.model_fields[key].default:
                raise BadInput(f"world.{key} applies to a table, but there is none. Set world.objects.")
        return generate_objects(options.attributes)
    if options.attributes != _SHAPES:
        raise BadInput("world.attributes and world.objects are both set. Remove one of them.")
    file = options.objects
    return read_objects(file.name, file.content, columns=options.columns, bins=options.bins)


def _check_pools(options: ReferenceOptions, held_out: Array) -> None:
    total, held, wanted = len(held_out), int(held_out.sum()), options.candidates
    if wanted > total:
        raise BadInput(
            f"world.candidates is {wanted}, but there are only {total} objects. Lower world.candidates, or add objects."
        )
    if wanted > total - held:
        raise BadInput(
            f"world.candidates is {wanted}, but world.held_out leaves only {total - held} of {total} objects "
            "for training. Lower one of the two."
        )
    if options.held_out > 0 and wanted > held:
        raise BadInput(
            f"world.held_out is {options.held_out}, which sets aside {held} of {total} objects (every value must "
            f"stay in training), and a held-out scene needs world.candidates = {wanted} of them. "
            "Set world.held_out = 0, or add objects" + (", raise it, or lower world.candidates." if held else ".")
        )
