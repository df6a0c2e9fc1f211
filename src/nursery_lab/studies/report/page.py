"""A study's report, as one offline HTML page."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import quote

import msgspec

from nursery_lab.report.page import environment
from nursery_lab.runs.report import REPORT
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.report import cells
from nursery_lab.studies.report.cells import verdicts_seen
from nursery_lab.studies.report.inline_svg import Drawing, inline
from nursery_lab.studies.report.measure_words import in_words
from nursery_lab.studies.statistics.conditions import LeftOut
from nursery_lab.studies.statistics.samples import samples_of
from nursery_lab.studies.statistics.summary import Summary


def render(outcome: StudyOutcome, summary: Summary, drawings: Sequence[Drawing], tables: Sequence[str]) -> str:
    template = environment("nursery_lab.studies.report").get_template("study.html")
    return template.render(
        outcome=outcome,
        summary=summary,
        samples=samples_of(outcome),
        verdicts=verdicts_seen(summary),
        losses=_losses(summary),
        drawings=drawings,
        tables=tables,
        cells=cells,
        inline=inline,
        in_words=in_words,
        link=_link,
        linked=True,
        setting=_setting,
    )


def _losses(summary: Summary) -> dict[tuple[str, str, str | None], list[LeftOut]]:
    """By condition, disposition and reason."""
    groups: dict[tuple[str, str, str | None], list[LeftOut]] = {}
    for name, one in summary.conditions.items():
        for run in one.left_out:
            groups.setdefault((name, run.disposition, run.reason), []).append(run)
    return groups


def _link(folder: str | None) -> str | None:
    """To a run's own report, and never to a place outside the study."""
    if not folder or (path := PurePosixPath(folder)).is_absolute() or ".." in path.parts:
        return None
    return quote(f"{path}/{REPORT}", errors="replace")


def _setting(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=str).decode()
