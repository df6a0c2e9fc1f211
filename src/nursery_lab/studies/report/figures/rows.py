"""The layout of a figure with one labelled row for each condition or claim."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from nursery_lab.core.arrays import Array
from nursery_lab.studies.report.figures import canvas
from nursery_lab.studies.report.figures.labels import fitted, width

LABEL_INCHES = 1.45
LABEL_LINES = 3
_SMALL = 6.5
_GAP = 0.09


@dataclass(frozen=True)
class Row:
    """`remark` stands in grey under the label."""

    label: str
    remark: str


def row_figure(rows: Sequence[Row], axis: str, key_lines: int) -> tuple[Figure, Axes]:
    """Row `i` is centred on y = i, from the top."""
    scale = _SMALL / canvas.POINTS
    remarks = [fitted(row.remark, LABEL_INCHES / scale, 2) for row in rows]
    left = max(*(width(row.label) for row in rows), *(width(remark) * scale for remark in remarks)) + _GAP + 0.05
    lines = [(row.label.count("\n") + 1, remark.count("\n") + 1) for row, remark in zip(rows, remarks, strict=True)]
    pitch = max(max(map(sum, lines)) * canvas.LINE + 0.07, min(0.7, 1.7 / len(rows)))
    across = canvas.COLUMN - left - 0.12
    axis = fitted(axis, across + 0.1, 2)
    below = 0.3 + (axis.count("\n") + 1 + key_lines * 1.15) * canvas.LINE
    figure = Figure(figsize=(canvas.COLUMN, 0.04 + pitch * len(rows) + below))
    axes = canvas.axes_at(figure, left=left, top=0.04, width=across, height=pitch * len(rows))
    axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[], xlabel=axis)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.spines["left"].set_visible(False)
    for index, (row, remark, (above, under)) in enumerate(zip(rows, remarks, lines, strict=True)):
        place = (-_GAP / across, index + (above - under) / 2 * canvas.LINE / pitch)
        axes.text(*place, row.label, ha="right", va="bottom", transform=axes.get_yaxis_transform())
        grey = {"color": canvas.SOFT, "fontsize": _SMALL, "transform": axes.get_yaxis_transform()}
        axes.text(place[0], place[1] + 0.02 / pitch, remark, grey, ha="right", va="top")
    return figure, axes


def heights(seeds: Iterable[int]) -> dict[int, float]:
    """Each seed keeps one height within every row, so that a pair can be found."""
    ordered = sorted(set(seeds))
    offsets = np.linspace(-0.34, 0.08, len(ordered)) if len(ordered) > 1 else [-0.13] * len(ordered)
    return dict(zip(ordered, map(float, offsets), strict=True))


def dots(axes: Axes, values: Sequence[float] | Array, places: Sequence[float], colour: str = canvas.BLUE) -> None:
    size = 3.2 if len(values) <= 30 else 2.2
    axes.plot(values, places, "o", color=colour, markersize=size, markeredgewidth=0, alpha=0.65, zorder=3)


def estimate(axes: Axes, row: int, mean: float, low: float | None, high: float | None) -> None:
    place = row + 0.27
    if low is not None and high is not None:
        axes.plot([low, high], [place, place], color=canvas.INK, linewidth=1.1, zorder=4)
    axes.plot([mean], [place], "D", color=canvas.INK, markersize=3, markeredgewidth=0, zorder=4)


def rails(axes: Axes, rows: int) -> None:
    for index in range(1, rows):
        axes.axhline(index - 0.5, color=canvas.WASH, linewidth=0.6, zorder=0)


def dot_key() -> Artist:
    return Line2D([], [], color=canvas.BLUE, marker="o", markersize=3.2, markeredgewidth=0, linestyle="")


def estimate_key() -> Artist:
    return Line2D([], [], color=canvas.INK, marker="D", markersize=3, markeredgewidth=0, linewidth=1.1)


def dashed_key() -> Artist:
    return Line2D([], [], color=canvas.SOFT, linestyle=canvas.DASHES, linewidth=0.8)
