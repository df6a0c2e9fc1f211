"""Straight strokes between the points of a square grid. Each is four cells, x y x y; an unused one is `NOTHING`."""

import re
from functools import cache
from itertools import combinations

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import NOTHING
from nursery_lab.core.signs.medium import Medium

_STROKE = re.compile(r"([0-9]),([0-9])-([0-9]),([0-9])")
_PEN = 0.5  # of the distance between points: how far from a stroke its ink fades out


class Lattice(Medium):
    """A normal form keeps what is on the paper, and nothing of how it got there.

    So a stroke has no direction, strokes have no order, one of no length is none, and two that run into each other
    along a line are one.
    """

    def __init__(self, grid: int, strokes: int) -> None:
        self.grid, self.strokes, self.width, self.choices = grid, strokes, 4 * strokes, (2 * strokes, grid * grid)
        self.runs = strokes, 2 * grid - 1
        self.notation = (
            f"up to {strokes} strokes, with spaces between; each is x,y-x,y, with numbers from 0 to {grid - 1}"
        )

    def fits(self, cells: Array) -> Array:
        strokes = cells.reshape(len(cells), self.strokes, 4)
        return np.asarray((((strokes >= 0) & (strokes < self.grid)).all(2) | (strokes == NOTHING).all(2)).all(1))

    def normal(self, cells: Array) -> Array:
        return self.make(self.trace(cells))

    def make(self, chosen: Array) -> Array:
        # Points are numbered row by row, so along any line their numbers are in order.
        ends, points = np.sort(chosen.reshape(len(chosen), self.strokes, 2)), self.grid**2
        ends[ends[..., 0] == ends[..., 1]] = NOTHING
        lines = np.where(ends[..., 0] < 0, NOTHING, lines_through(self.grid)[ends[..., 0], ends[..., 1]])
        for _ in range(self.strokes - 1):
            for one, other in combinations(range(self.strokes), 2):
                if not (along := (lines[:, one] == lines[:, other]) & (lines[:, one] >= 0)).any():
                    continue
                pair = ends[:, (one, other)]
                joined = along & (pair[..., 0].max(1) <= pair[..., 1].min(1))
                ends[joined, one] = np.stack([pair.min((1, 2)), pair.max((1, 2))], axis=1)[joined]
                ends[joined, other], lines[joined, other] = NOTHING, NOTHING
        order = np.where(lines < 0, points**2, ends[..., 0] * points + ends[..., 1]).argsort(1)
        ends = np.take_along_axis(ends, order[..., None], 1)[..., None]
        cells = np.where(ends < 0, NOTHING, np.concatenate([ends % self.grid, ends // self.grid], axis=-1))
        return cells.reshape(len(chosen), self.width).astype(np.int8)

    def trace(self, forms: Array) -> Array:
        x, y = forms[:, 0::2].astype(np.int64), forms[:, 1::2].astype(np.int64)
        return np.where(x < 0, NOTHING, y * self.grid + x)

    def percept(self, forms: Array) -> Array:
        ends = self.trace(forms)
        return np.asarray((_inked(self.grid)[ends[:, 0::2], ends[:, 1::2]] * (ends[:, 0::2, None] >= 0)).max(1))

    def text(self, form: Array) -> str:
        return " ".join("{},{}-{},{}".format(*stroke) for stroke in form.reshape(-1, 4).tolist() if stroke[0] >= 0)

    def parse(self, text: str) -> Array | None:
        strokes = [_STROKE.fullmatch(word) for word in re.sub(r"\s*([,-])\s*", r"\1", text).split()]
        if not (0 < len(strokes) <= self.strokes and all(strokes)):
            return None
        cells: Array = self.blank(1)[0]
        cells[: 4 * len(strokes)] = [int(number) for stroke in strokes if stroke for number in stroke.groups()]
        return cells


def _points(grid: int) -> Array:
    return np.stack(np.divmod(np.arange(grid * grid), grid), axis=1)


@cache
def lines_through(grid: int) -> Array:
    """(points, points): a number for the line through each pair whose first point comes before its second."""
    start = _points(grid)[:, None]
    step = _points(grid) - start
    step //= np.maximum(np.gcd(step[..., :1], step[..., 1:]), 1)
    offset = step[..., :1] * start[..., 1:] - step[..., 1:] * start[..., :1]
    keys = np.concatenate([step, offset], axis=-1).reshape(-1, 3)
    return np.unique(keys, axis=0, return_inverse=True)[1].reshape(grid * grid, -1)


@cache
def _inked(grid: int) -> Array:
    """(points, points, pixels): each stroke alone, on pixels half as far apart as the points."""
    start, pixels = _points(grid)[:, None, None], _points(2 * grid - 1) / 2
    step = _points(grid)[:, None] - start
    along = ((pixels - start) * step).sum(-1, keepdims=True) / np.maximum((step**2).sum(-1, keepdims=True), 1)
    distance = np.linalg.norm(pixels - start - along.clip(0, 1) * step, axis=-1)
    return np.asarray((1 - (distance / _PEN) ** 2).clip(0), np.float32)
