"""A dot for each seed, with each condition's mean and interval; or its median, where the claims are about that."""

from itertools import pairwise
from math import nan

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nursery_lab.report import text
from nursery_lab.studies.report.cells import percent
from nursery_lab.studies.report.figures import canvas, rows
from nursery_lab.studies.report.figures.labels import condition_labels
from nursery_lab.studies.report.measure_words import in_words
from nursery_lab.studies.statistics.samples import Samples
from nursery_lab.studies.statistics.summary import Summary

_MOST_THREADS = 160


def seeds_figure(names: list[str], samples: Samples, summary: Summary, measure: str, level: float) -> Figure:
    labels = condition_labels(samples, rows.LABEL_INCHES, rows.LABEL_LINES)
    values = [samples[name].values(measure) for name in names]
    sides = [
        rows.Row(labels[name], _remark(text.track(samples[name].track), len(own), len(samples[name].runs)))
        for name, own in zip(names, values, strict=True)
    ]
    figure, axes = rows.row_figure(sides, in_words(measure), key_lines=1)
    heights = rows.heights(seed for own in values for seed in own)
    of = "median" if {claim.of for claim in summary.claims if claim.measure == measure} == {"median"} else "mean"
    key = [(rows.dot_key(), "seed"), (rows.estimate_key(), f"{of}, {percent(level)} interval")]
    chances = [mean.chance if (mean := summary.conditions[name].measures.get(measure)) else None for name in names]
    for index, (name, own, chance) in enumerate(zip(names, values, chances, strict=True)):
        rows.dots(axes, list(own.values()), [index + heights[seed] for seed in own])
        if mean := summary.conditions[name].measures.get(measure):
            median = mean.median, mean.median_low, mean.median_high
            rows.estimate(axes, index, *(median if of == "median" else (mean.mean, mean.low, mean.high)))
        if chance is not None:
            axes.plot([chance] * 2, [index - 0.5, index + 0.5], color=canvas.SOFT, ls=canvas.DASHES, linewidth=0.8)
    if any(chance is not None for chance in chances):
        key.append((rows.dashed_key(), "chance"))
    rows.rails(axes, len(names))
    _threads(axes, values, heights)
    canvas.key(figure, key, len(key))
    return figure


def _remark(track: str | None, seeds: int, planned: int) -> str:
    count = f"n = {seeds}" + ("" if seeds == planned else f" of {planned}")
    return f"{track}, {count}" if track else count


def _threads(axes: Axes, values: list[dict[int, float]], heights: dict[int, float]) -> None:
    """Joins a seed's dots in neighbouring rows, while there are few enough to follow."""
    threads = [
        ((upper[seed], lower[seed], nan), (index + heights[seed], index + 1 + heights[seed], nan))
        for index, (upper, lower) in enumerate(pairwise(values))
        for seed in upper
        if seed in lower
    ]
    if 0 < len(threads) <= _MOST_THREADS:
        across, down = ([end for thread in threads for end in thread[side]] for side in (0, 1))
        axes.plot(across, down, color=canvas.RAIL, linewidth=0.35, zorder=1)
