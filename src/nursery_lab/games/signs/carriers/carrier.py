"""What the carriers of signs share. A message is one form, and the blank form is the empty message."""

from abc import abstractmethod
from typing import Generic, TypeVar

import numpy as np

from nursery_lab import Carrier, Edited, Ruling
from nursery_lab.toolkit import Array, EditName, Medium, Reason

M = TypeVar("M", bound=Medium)

OF_ANY_SIGN: tuple[EditName, ...] = ("random", "substitute")


class Signs(Carrier, Generic[M]):
    game = "signs"
    readings = ("signs",)
    tuning = {
        "architecture": "mlp", "learning_rate": 0.01, "weight_decay": 0.0, "imitation": 0.3, "speaker_entropy": 0.1,
        "final_entropy": -0.3, "anneal_rounds": 300, "listener_entropy": 0.1, "self_prediction": 0.0,
        "recognition": 0.0,
    }  # fmt: skip

    def __init__(self, medium: M, limits: dict[str, int], noise: float) -> None:
        self.medium, self.limits, self._noise, self.noisy = medium, limits, noise, noise > 0

    @abstractmethod
    def as_cells(self, attempt: Array) -> Array | Reason:
        """An attempt with a row for each episode as (episodes, width), or what is wrong with its shape."""

    @abstractmethod
    def altered(self, name: EditName, sent: Array, lent: Array, rng: np.random.Generator) -> Array:
        """One of its own edits. `lent` has each episode's donor's form."""

    @abstractmethod
    def disturbed(self, sent: Array, chance: float, rng: np.random.Generator) -> Array:
        """With each cell a little off, at that chance."""

    def empty(self, episodes: int) -> Array:
        return self.medium.blank(episodes)

    def rule(self, attempt: Array, episodes: int) -> Ruling:
        """Fractions are rounded, so that nothing travels in them."""
        shaped = attempt.ndim > 1 and len(attempt) == episodes
        cells = self.as_cells(attempt.astype(np.float64)) if shaped else "wrong_shape"
        if isinstance(cells, str):
            return Ruling(self.empty(episodes), {cells: np.ones(episodes, bool)})
        cells = np.floor(cells + 0.5)
        fits = self.medium.fits(cells)
        public = self.medium.normal(np.where(fits[:, None], cells, self.empty(episodes)).astype(np.int64))
        return Ruling(public, {} if fits.all() else {"out_of_range": ~fits})

    def edit(self, name: EditName, sent: Array, donor: Array, rng: np.random.Generator) -> Edited:
        if name == "random":
            return Edited(self.medium.random(len(sent), rng))
        if name == "substitute":  # a sign has no parts that the lab knows of, so it is replaced whole
            return Edited(sent[donor], {"position": np.zeros(len(sent), np.int8), "donor": donor})
        return Edited(self.altered(name, sent, sent[donor], rng), {"donor": donor} if name == "splice" else {})

    def distort(self, sent: Array, rng: np.random.Generator) -> Array:
        """Silence stays silent."""
        return np.where(self.medium.is_blank(sent)[:, None], sent, self.disturbed(sent, self._noise, rng))


def padded(cells: Array, empty: Array) -> Array | Reason:
    """For a form that may stop early: (episodes, up to width) cells, filled out from the (1, width) empty message."""
    if cells.shape[1] > empty.shape[1]:
        return "too_long"
    return np.concatenate([cells, empty[:, cells.shape[1] :].repeat(len(cells), 0)], axis=1)


def nudged(cells: Array, struck: Array, size: int, rng: np.random.Generator) -> Array:
    """Each cell that is struck and in use goes one up or down, turning back at 0 and at `size`."""
    step = rng.choice([-1, 1], size=cells.shape)
    step = np.where((cells + step < 0) | (cells + step >= size), -step, step)
    return np.where(struck & (cells >= 0), cells + step, cells)


def one_of(present: Array, rng: np.random.Generator) -> Array:
    """From (episodes, parts) booleans, one that is true in each row that has any."""
    chosen = (rng.random(present.shape) + present).argmax(1)
    return np.asarray(present & (np.arange(present.shape[1]) == chosen[:, None]))
