"""Learning curves: a few conditions on one pair of axes, or more in a panel each."""

from math import ceil

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from nursery_lab.report import text
from nursery_lab.studies.report.cells import percent
from nursery_lab.studies.report.figures import canvas
from nursery_lab.studies.report.figures.labels import condition_labels, fitted
from nursery_lab.studies.report.figures.rows import dashed_key
from nursery_lab.studies.statistics.curves import Band
from nursery_lab.studies.statistics.samples import Samples

_PENS = ((canvas.BLUE, "-"), (canvas.VERMILION, "--"), (canvas.GREEN, "-."), (canvas.PURPLE, ":"))
_LEFT = 0.47
_SUCCESS = "training success"


def curves_figure(bands: dict[str, Band], samples: Samples, level: float) -> Figure:
    one_chance = len({samples[name].mean_chance() for name in bands}) == 1
    return (_together if len(bands) <= len(_PENS) and one_chance else _apart)(bands, samples, level)


def _together(bands: dict[str, Band], samples: Samples, level: float) -> Figure:
    labels = condition_labels(samples, 1.75, 2)
    lines = sum(labels[name].count("\n") + 1.25 for name in bands) + 1.25
    figure = Figure(figsize=(canvas.COLUMN, 2.2 + lines * canvas.LINE * 0.95))
    axes = canvas.axes_at(figure, left=_LEFT, top=0.06, width=canvas.COLUMN - _LEFT - 0.12, height=1.7)
    key = [
        (_curve(axes, band, *pen), f"{labels[name]} ({_remark(text.track(samples[name].track), band)})")
        for (name, band), pen in zip(bands.items(), _PENS, strict=False)
    ]
    if _frame(axes, samples[next(iter(bands))].mean_chance(), max(band.rounds[-1] for band in bands.values())):
        key.append((dashed_key(), "chance"))
    axes.set(xlabel="round", ylabel=_SUCCESS)
    canvas.key(figure, key, 1)
    return figure


def _apart(bands: dict[str, Band], samples: Samples, level: float) -> Figure:
    columns, across = (2, canvas.COLUMN) if len(bands) <= 6 else (4, canvas.PAGE)
    pitch, height = (across - _LEFT) / columns, 0.8
    labels = condition_labels(samples, pitch - 0.1, 3)
    title = (max(labels[name].count("\n") for name in bands) + 2) * canvas.LINE + 0.08
    step, last = title + height + 0.24, max(band.rounds[-1] for band in bands.values())
    down = ceil(len(bands) / columns) * step + 0.36
    figure = Figure(figsize=(across, down))
    chances = False
    for index, (name, band) in enumerate(bands.items()):
        row, column = divmod(index, columns)
        left, top = _LEFT + column * pitch, row * step + title
        axes = canvas.axes_at(figure, left=left, top=top, width=pitch - 0.17, height=height)
        line = _curve(axes, band, *_PENS[0])
        chances |= _frame(axes, samples[name].mean_chance(), last)
        axes.set_yticks([0, 0.5, 1], None if column == 0 else [""] * 3)
        axes.text(0, 1.03 + canvas.LINE / height, labels[name], va="bottom", transform=axes.transAxes)
        remark = fitted(_remark(text.track(samples[name].track), band), pitch)
        axes.text(0, 1.03, remark, va="bottom", color=canvas.SOFT, fontsize=6.5, transform=axes.transAxes)
    figure.text(0.03 / across, 0.5 + 0.18 / down, _SUCCESS, rotation=90, va="center")
    figure.text(0.5 + (_LEFT - 0.17) / 2 / across, 0.26 / down, "round", ha="center")
    key = [(line, "mean"), (Patch(color=canvas.BLUE, alpha=0.22, linewidth=0), f"{percent(level)} interval")]
    canvas.key(figure, [*key, (dashed_key(), "chance")] if chances else key, 3)
    return figure


def _remark(track: str | None, band: Band) -> str:
    return fitted(f"{track}, n = {band.seeds}" if track else f"n = {band.seeds}", 1.4)


def _curve(axes: Axes, band: Band, colour: str, dashes: str) -> Artist:
    axes.fill_between(band.rounds, band.low, band.high, color=colour, alpha=0.22, linewidth=0)
    marker = "o" if len(band.rounds) == 1 else ""
    return axes.plot(band.rounds, band.mean, color=colour, ls=dashes, linewidth=1.1, marker=marker, markersize=3)[0]


def _frame(axes: Axes, chance: float | None, last: float) -> bool:
    """Returns whether there was a chance to draw."""
    axes.set(xlim=(0, max(last, 1) * 1.02), ylim=(-0.02, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    if last >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if chance is not None:
        axes.axhline(chance, color=canvas.SOFT, linestyle=canvas.DASHES, linewidth=0.8, zorder=1)
    return chance is not None
