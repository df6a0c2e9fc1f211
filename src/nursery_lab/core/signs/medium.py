"""What signs are made in. A form is one row of `width` cells, and arrays of them are (forms, width)."""

from abc import ABC, abstractmethod

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import Term
from nursery_lab.core.play import NOTHING
from nursery_lab.core.signs.likeness import WHOLE

_LARGEST_CELL = 127


class Medium(ABC):
    width: int
    choices: tuple[int, int]
    """A maker decides on so many parts, each among so many options."""

    runs: tuple[int, int]
    """A network that takes one thing at a time makes a form in so many runs of parts, and takes it in in so many."""

    notation: str
    """How `text` writes a form, in words."""

    def blank(self, count: int) -> Array:
        return np.full((count, self.width), NOTHING, np.int8)

    def is_blank(self, forms: Array) -> Array:
        return np.asarray((forms == self.blank(1)).all(1))

    def random(self, count: int, rng: np.random.Generator) -> Array:
        parts, options = self.choices
        return self.make(rng.integers(options, size=(count, parts)))

    def are_normal(self, messages: Array) -> bool:
        """Of any array: whether it is forms, each just as the gateway would have left it."""
        blank = self.blank(1)
        shaped = (messages.dtype, messages.shape[1:]) == (blank.dtype, blank.shape[1:]) and self.fits(messages).all()
        return bool(shaped and (self.normal(messages) == messages).all())

    def form_of(self, term: Term) -> Array | None:
        """The (width,) cells of the form that a term is about, if it is about one."""
        if term.position != WHOLE or len(term.marks) != self.width or max(map(abs, term.marks)) > _LARGEST_CELL:
            return None
        cells = np.array([term.marks])
        return cells[0].astype(self.blank(0).dtype) if self.fits(cells)[0] else None

    @abstractmethod
    def fits(self, cells: Array) -> Array:
        """(forms,) booleans: whether each row of whole numbers is within bounds."""

    @abstractmethod
    def normal(self, cells: Array) -> Array:
        """Of rows that fit: the one way to write all that look or sound the same."""

    @abstractmethod
    def make(self, chosen: Array) -> Array:
        """(forms, parts) choices to normal forms."""

    @abstractmethod
    def trace(self, forms: Array) -> Array:
        """The choices that would make them, with `NOTHING` for a part that has left no trace."""

    @abstractmethod
    def percept(self, forms: Array) -> Array:
        """(forms, size) from 0 to 1: how they look or sound. Likeness is judged on this."""

    @abstractmethod
    def text(self, form: Array) -> str:
        """One form, on one line."""

    @abstractmethod
    def parse(self, text: str) -> Array | None:
        """The (width,) cells that a text writes, or `None` unless it keeps to the notation."""
