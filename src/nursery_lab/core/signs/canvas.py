"""Square pictures of ink and paper, row by row: any at all, or those of a font that nobody has seen."""

import re
from functools import cache
from hashlib import sha256
from itertools import count

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import NOTHING
from nursery_lab.core.signs.likeness import likeness
from nursery_lab.core.signs.medium import Medium

_HEADINGS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_PEN_MOVES = 6
_MOST_ALIKE = 0.5


class Canvas(Medium):
    def __init__(self, side: int) -> None:
        self.side, self.width, self.choices = side, side * side, (side * side, 2)
        self.runs = side, side
        self.notation = f"{side} rows from the top, with / between; each has {side} cells, # for ink and . for paper"

    def blank(self, count: int) -> Array:
        return np.zeros((count, self.width), bool)

    def fits(self, cells: Array) -> Array:
        return np.asarray(((cells == 0) | (cells == 1)).all(1))

    def normal(self, cells: Array) -> Array:
        return np.asarray(cells > 0)

    def make(self, chosen: Array) -> Array:
        return np.asarray(chosen > 0)

    def trace(self, forms: Array) -> Array:
        return np.where(self.is_blank(forms)[:, None], NOTHING, forms.astype(np.int64))

    def percept(self, forms: Array) -> Array:
        return forms.astype(np.float32)

    def text(self, form: Array) -> str:
        return "/".join("".join(".#"[cell] for cell in row) for row in form.astype(int).reshape(self.side, -1).tolist())

    def parse(self, text: str) -> Array | None:
        rows = re.split(r"[/\s]+", text.strip())
        if len(rows) != self.side or any(len(row) != self.side or row.strip(".#") for row in rows):
            return None
        return np.array([cell == "#" for row in rows for cell in row])


class Font(Canvas):
    """A drawing counts as the glyph from which it differs in the fewest cells."""

    def __init__(self, side: int, glyphs: int, font: int) -> None:
        super().__init__(side)
        self.glyphs, self.choices, self.runs = _designed(side, glyphs, font), (1, glyphs), (1, side)

    def normal(self, cells: Array) -> Array:
        return self.make(self.trace(cells > 0))

    def make(self, chosen: Array) -> Array:
        return np.asarray(self.glyphs[chosen[:, 0]] & (chosen >= 0))

    def trace(self, forms: Array) -> Array:
        agreeing = (2 * self.percept(forms) - 1) @ self.percept(self.glyphs).T
        return np.where(self.is_blank(forms), NOTHING, agreeing.argmax(1))[:, None]


@cache
def _designed(side: int, glyphs: int, font: int) -> Array:
    """They come from SHA-256 and not from a library's generator, so that a stored run keeps its font."""
    found = np.zeros((0, side * side), bool)
    for attempt in count():
        glyph = _scrawl(side, sha256(f"glyph {font} {attempt}".encode()).digest())
        if glyph.sum() >= 2 * side - 2 and (likeness(glyph, found) < _MOST_ALIKE).all():
            found = np.concatenate([found, glyph])
        if len(found) == glyphs:
            break
    return found


def _scrawl(side: int, dice: bytes) -> Array:
    """(1, cells): a pen's path of a few straight moves, which stop at the edge."""
    ink, y, x = np.zeros((side, side), bool), dice[0] % side, dice[1] % side
    for move in range(1, _PEN_MOVES + 1):
        down, right = _HEADINGS[dice[2 * move] % len(_HEADINGS)]
        for _ in range(2 + dice[2 * move + 1] % (side - 2)):
            if 0 <= y + down < side and 0 <= x + right < side:
                y, x = y + down, x + right
                ink[y, x] = True
    return ink.reshape(1, -1)
