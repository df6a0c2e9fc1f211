"""How many of each condition's runs reached each verdict."""

from math import ceil

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from nursery_lab.report.text import track, words
from nursery_lab.studies.report.cells import verdicts_seen
from nursery_lab.studies.report.figures import canvas, rows
from nursery_lab.studies.report.figures.labels import condition_labels, fitted, width
from nursery_lab.studies.statistics.summary import Summary

_NONE = "no verdict, or left out"
_FILLS = {
    "no_communication": canvas.VERMILION,
    "unheard_signals": canvas.ORANGE,
    "one_way_code": canvas.YELLOW,
    "two_codes": canvas.SKY,
    "shared_code": canvas.BLUE,
    "compositional_language": canvas.INK,
    "inconclusive": canvas.RAIL,
    _NONE: "white",
}
_DARK = (canvas.VERMILION, canvas.BLUE, canvas.INK)


def verdicts_figure(names: list[str], summary: Summary) -> Figure:
    labels = condition_labels(summary.conditions, rows.LABEL_INCHES, rows.LABEL_LINES)
    conditions = [summary.conditions[name] for name in names]
    counts = [one.verdicts | {_NONE: one.planned - sum(one.verdicts.values())} for one in conditions]
    shown = [verdict for verdict in (*verdicts_seen(summary), _NONE) if any(own.get(verdict) for own in counts)]
    sides = [rows.Row(labels[name], track(one.track)) for name, one in zip(names, conditions, strict=True)]
    figure, axes = rows.row_figure(sides, "runs", key_lines=ceil(len(shown) / 2))
    most = max(1, *(one.planned for one in conditions))
    axes.set_xlim(-0.004 * most, 1.004 * most)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 5, 10]))
    inches, thickness = axes.get_position().width * canvas.COLUMN / most, min(0.64, 0.2 + 0.1 * len(names))
    for index, own in enumerate(counts):
        start = 0
        for verdict in filter(own.get, shown):
            runs, fill = own[verdict], _FILLS.get(verdict, canvas.PURPLE)
            axes.barh(index, runs, thickness, start, color=fill, edgecolor=canvas.SOFT, linewidth=0.4)
            if runs * inches > width(str(runs)):
                colour = "white" if fill in _DARK else canvas.INK
                axes.text(start + runs / 2, index, str(runs), ha="center", va="center_baseline", color=colour, size=6.5)
            start += runs
    key: list[tuple[Artist, str]] = [
        (Patch(facecolor=_FILLS.get(one, canvas.PURPLE), edgecolor=canvas.SOFT, linewidth=0.4), fitted(words(one), 1.4))
        for one in shown
    ]
    if key:
        canvas.key(figure, key, 2)
    return figure
