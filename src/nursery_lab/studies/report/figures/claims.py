"""Each claim's differences by seed, against the range in which the claim is true."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from nursery_lab.studies.report.cells import percent
from nursery_lab.studies.report.figures import canvas, rows
from nursery_lab.studies.report.figures.labels import condition_labels, stand_ins
from nursery_lab.studies.report.measure_words import in_words
from nursery_lab.studies.statistics.claims import Claim
from nursery_lab.studies.statistics.comparisons import compare, is_paired
from nursery_lab.studies.statistics.samples import Samples

_TRUE = "#dcedf8"


def claims_figure(claims: list[Claim], samples: Samples) -> Figure:
    """`claims` are all of one measure, and all of the mean or all of the median."""
    labels = condition_labels(samples, rows.LABEL_INCHES, rows.LABEL_LINES)
    others = [_other(claim, samples) for claim in claims]
    alike = len(set(others)) == 1
    sides = [
        rows.Row(labels.get(claim.condition, "?"), claim.status if alike else f"against {other}: {claim.status}")
        for claim, other in zip(claims, others, strict=True)
    ]
    measure, less = in_words(claims[0].measure), "less that in" if is_paired(claims[0].against) else "less"
    axis = f"{measure}, {less} {others[0]}" if alike else f"difference in {measure}"
    figure, axes = rows.row_figure(sides, axis, key_lines=1)
    for index, claim in enumerate(claims):
        differences = compare(samples, claim.condition, claim.measure, claim.against).differences
        rows.dots(axes, differences, [index + height for height in rows.heights(range(len(differences))).values()])
        if claim.difference is not None:
            rows.estimate(axes, index, claim.difference, claim.low, claim.high)
        axes.update_datalim([(edge, index) for true in _true(claim, 0, 0) for edge in true])
    axes.axvline(0, color=canvas.SOFT, linewidth=0.6, zorder=1)
    _shade(axes, claims)
    levels = " or ".join(percent(level) for level in sorted({claim.level for claim in claims}))
    key = [(rows.dot_key(), "seed"), (rows.estimate_key(), f"{claims[0].of}, {levels} interval")]
    canvas.key(figure, [*key, (Patch(color=_TRUE), "claimed")], 3)
    return figure


def _other(claim: Claim, samples: Samples) -> str:
    against = claim.against
    if not isinstance(against, str):
        return f"{against:g}"
    return stand_ins(samples).get(against, against) if is_paired(against) else against


def _shade(axes: Axes, claims: list[Claim]) -> None:
    axes.autoscale_view(scaley=False)
    left, right = axes.set_xlim(axes.get_xlim())
    for index, claim in enumerate(claims):
        spans = [(start, end - start) for start, end in _true(claim, left, right)]
        axes.broken_barh(spans, (index - 0.46, 0.92), color=_TRUE, linewidth=0, zorder=0)


def _true(claim: Claim, left: float, right: float) -> list[tuple[float, float]]:
    below, above = (left, -claim.margin), (claim.margin, right)
    inside = (-claim.margin, claim.margin)
    return {"greater": [above], "less": [below], "differs": [below, above], "equivalent": [inside]}[claim.test]
