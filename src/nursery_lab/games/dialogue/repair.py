"""A game in which the receiver can ask."""

import numpy as np
from pydantic import Field

from nursery_lab import Deal, Options, Step
from nursery_lab.toolkit import Array, ChoiceWorld, Contrast, Edit, ObjectPool, Told, generate_objects


class RepairOptions(Options):
    attributes: int = Field(4, ge=2, le=6, description="of an object")
    values: int = Field(4, ge=2, le=6, description="of each attribute; there are as many candidates")
    ambiguous: float = Field(
        0.5, ge=0, le=1, description="share of scenes whose candidates differ in one attribute only"
    )
    back_symbols: int = Field(8, ge=1, le=1024, description="marks that the receiver can answer with")
    outcome: Told = Field(["reward"], description="what both seats are told after each episode")


def _contrast(scenes: str) -> Contrast:
    return Contrast(
        finding="repairs",
        scenes=scenes,
        deal=Deal(even=True, only=scenes),
        edit=Edit("mute", channel="back"),
        words=f"on {scenes} scenes with the back-channel muted",
        judged=scenes == "ambiguous",
    )


class RepairWorld(ChoiceWorld):
    """The sender speaks, the receiver answers on a back-channel, and the sender speaks again before the pick.

    In a clear scene any attribute picks the target out. In an ambiguous one only one does, and only the receiver can
    see which.
    """

    Options = RepairOptions
    game = "repair"
    readings = ("contrasts", "asking")
    rules = (
        *ChoiceWorld.rules,
        "Only the receiver sees the candidates, which may differ in just one feature. It can answer the first message "
        "on back, and the sender then sends again.",
    )
    contrasts = (_contrast("ambiguous"), _contrast("clear"))
    tuning = {
        "architecture": "mlp", "learning_rate": 0.008, "speaker_entropy": 0.15, "final_entropy": 0.0,
        "anneal_rounds": 1000, "informative": 0.3, "weight_decay": 0.1,
    }  # fmt: skip
    script = (
        Step("speak", "sender", ("receiver",)),
        Step("speak", "receiver", ("sender",), "back"),
        Step("speak", "sender", ("receiver",)),
        Step("act", "receiver"),
        Step("settle"),
    )

    def __init__(self, options: RepairOptions, rng: np.random.Generator) -> None:
        self._sizes, self._ambiguous = [options.values] * options.attributes, options.ambiguous
        self.channels = {"back": {"symbols": options.back_symbols, "length": 1}}
        self.set_up(ObjectPool(generate_objects(self._sizes), rng), options.values, options.outcome)

    def key(self) -> dict[str, Array]:
        return super().key() | {"codes": self.catalogue.objects.codes}

    def distractors(self, targets: Array, wanted: Deal, rng: np.random.Generator) -> Array:
        episodes, attributes, values = len(targets), len(self._sizes), self._sizes[0]
        share = {"ambiguous": 1.0, "clear": 0.0, None: self._ambiguous}[wanted.only]
        differs = np.arange(attributes) == rng.integers(attributes, size=(episodes, 1))
        differs |= rng.random((episodes, 1)) >= share
        shifts = np.zeros((attributes, episodes, values), np.int64)
        shifts[:, :, 1:] = rng.permuted(np.broadcast_to(np.arange(1, values), shifts[:, :, 1:].shape), axis=2)
        codes = self.catalogue.objects.codes[targets].T[:, :, None] + shifts * differs.T[:, :, None]
        return np.asarray(np.ravel_multi_index(tuple(codes), self._sizes, mode="wrap"))
