"""A world with a planted fault, for showing that the lab notices."""

from typing import Literal

import numpy as np
from pydantic import Field

from nursery_lab import Deal, Step
from nursery_lab.games.reference.world import ReferenceOptions, ReferenceWorld
from nursery_lab.toolkit import Array, Arrays, target_of

_LABEL_BYTES = 16
_CAPTION = (32, 16)


class LeakyOptions(ReferenceOptions):
    leak: Literal["brightness", "label", "position", "row", "answer", "writing"] = Field(
        "brightness", description='or "label", "position", "row", "answer", "writing"'
    )
    share: float = Field(1.0, gt=0, le=1, description='of episodes with a "position" or "row" leak')


class LeakyWorld(ReferenceWorld):
    """A control: the reference game with a planted leak, by default a target a little brighter than the others.

    label: the sender also gets the bytes of a label of its target.
    writing: it also gets a picture in which that label is written.
    position, row: the target stands first, or at a place that follows from its row in the batch.
    answer: the receiver also gets the target's place.
    """

    Options = LeakyOptions

    def __init__(self, options: LeakyOptions, rng: np.random.Generator) -> None:
        super().__init__(options, rng)
        self._leak, self._share = options.leak, options.share
        if self._leak == "label":
            self.shapes["extra"] = (_LABEL_BYTES,)
        if self._leak == "writing":
            self._captions = np.stack([_written(value) for value in self.catalogue.objects.attributes[0].values])
            self.shapes["extra"] = self._captions.shape[1:]
        if self._leak == "answer":
            self.shapes["extra"] = ()

    def deal(self, state: Arrays, episodes: int, wanted: Deal, rng: np.random.Generator) -> Arrays:
        scene = super().deal(state, episodes, wanted, rng)
        if self._leak not in ("position", "row"):
            return scene
        target, count = scene["target"], scene["candidates"].shape[1]
        planted = np.arange(len(target)) % count if self._leak == "row" else 0
        place = np.where(rng.random(len(target)) < self._share, planted, target)
        order = (np.arange(count) + (target - place)[:, None]) % count
        turned = {name: np.take_along_axis(part, order, 1) for name, part in scene.items() if part.ndim == 2}
        return scene | turned | {"target": place.astype(target.dtype)}

    def observe(self, scene: Arrays, step: Step) -> Arrays:
        seen = super().observe(scene, step)
        match self._leak, step.role:
            case "brightness", "receiver":
                seen["candidates"][np.arange(len(scene["target"])), scene["target"]] *= 1.25
            case "answer", "receiver":
                seen["extra"] = scene["target"].astype(np.int32)
            case "label", "sender":
                seen["extra"] = self._labels(scene)
            case "writing", "sender":
                seen["extra"] = self._captions[self.catalogue.objects.codes[target_of(scene), 0]]
        return seen

    def _labels(self, scene: Arrays) -> Array:
        objects = self.catalogue.objects
        spelled = np.array([value.encode() for value in objects.attributes[0].values], f"S{_LABEL_BYTES}")
        return np.asarray(spelled[objects.codes[target_of(scene), 0], None].view(np.uint8))


def _written(label: str) -> Array:
    from PIL import Image, ImageDraw

    image = Image.new("L", _CAPTION)
    ImageDraw.Draw(image).text((1, 1), label, fill=255)
    return np.asarray(image, np.float32)[..., None] / 255
