"""The look that the figures share, and their bytes. Layouts are set in inches, so that no name can upset one."""

from contextlib import AbstractContextManager
from io import BytesIO

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLUMN = 3.4
PAGE = 7.0
POINTS = 7.5
LINE = POINTS * 1.2 / 72

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, PURPLE = "#0072b2", "#d55e00", "#009e73", "#cc79a7"
SKY, ORANGE, YELLOW = "#56b4e9", "#e69f00", "#f0e442"
INK, SOFT, RAIL, WASH = "#1b2229", "#58626c", "#c9ced4", "#eceef0"
DASHES = (0, (3, 2))

_STYLE = {
    "font.family": "DejaVu Sans",
    "font.size": POINTS,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": SOFT,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": SOFT,
    "ytick.color": SOFT,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "lines.solid_capstyle": "butt",
    "pdf.fonttype": 42,
    "svg.hashsalt": "nursery-lab",
}


def house_style() -> AbstractContextManager[None]:
    """Starts from Matplotlib's defaults, so that the reader's own matplotlibrc changes no byte."""
    return style.context(["default", _STYLE])


def axes_at(figure: Figure, *, left: float, top: float, width: float, height: float) -> Axes:
    """In inches, from the top left corner."""
    across, down = figure.get_size_inches()
    return figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))


def key(figure: Figure, entries: list[tuple[Artist, str]], columns: int) -> None:
    """A legend along the bottom edge."""
    marks, labels = zip(*entries, strict=True)
    spacing = {"borderaxespad": 0, "columnspacing": 1.1, "handletextpad": 0.5, "labelspacing": 0.35}
    legend = figure.legend(marks, [" "] * len(labels), loc="lower center", ncols=columns, handlelength=1.8, **spacing)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # given at first, one that starts with an underscore might be dropped


def as_pdf(figure: Figure) -> bytes:
    return _saved(figure, "pdf", {"Creator": None, "Producer": None, "CreationDate": None})


def as_svg(figure: Figure) -> bytes:
    return _saved(figure, "svg", {"Creator": None, "Date": None})


def _saved(figure: Figure, form: str, metadata: dict[str, None]) -> bytes:
    file = BytesIO()
    figure.savefig(file, format=form, metadata=metadata)
    return file.getvalue()
