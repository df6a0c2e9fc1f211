"""A programme's findings as one page for a reader outside the field, and as lines for the terminal."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from nursery_lab.core.errors import BadInput
from nursery_lab.report.page import environment
from nursery_lab.runs.report import REPORT
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.programme.findings import Answer, Outcomes, Programme
from nursery_lab.studies.report import cells
from nursery_lab.studies.report.figures import canvas
from nursery_lab.studies.report.figures.gallery import figures
from nursery_lab.studies.report.inline_svg import Drawing, inline
from nursery_lab.studies.statistics.summary import Summary

_ANSWERS = {"supported": "Yes", "contradicted": "No", "inconclusive": "Not settled"}
_AGAIN = {
    "replicated": "replicated",
    "reversed": "reversed on new seeds",
    "not_replicated": "not replicated: new seeds left it open",
    "no_finding": "nothing to replicate",
    "no_original": "not repeated",
    "not_repeated": "not repeated",
}


def write_report(folder: Path, programme: Programme, outcomes: Outcomes) -> None:
    with canvas.house_style():
        drawings = {place: _figure(f"figure{number}", *both) for number, (place, both) in enumerate(outcomes.items())}
    page = environment("nursery_lab.studies.report").get_template("programme.html")
    text = page.render(
        programme=programme, tally=tally(programme), drawings=drawings, inline=inline, answers=_ANSWERS, again=_AGAIN
    )
    try:
        (folder / REPORT).unlink(missing_ok=True)
        (folder / REPORT).write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise BadInput(f"The report cannot be written to {folder}: {error.strerror}. Clear the way.") from None


def _figure(name: str, outcome: StudyOutcome, summary: Summary) -> Drawing | None:
    for kind, caption, figure in figures(outcome, summary) if outcome.runs and not outcome.repeats else ():
        return Drawing(kind, name, caption, b"", canvas.as_svg(figure), wide=False)
    return None


def tally(programme: Programme) -> str:
    answers = [answer for one in programme.experiments for answer in one.answers]
    statuses, again = Counter(one.status for one in answers), Counter(one.replication for one in answers)
    told = (
        f"Of {len(answers):,} claims, the seeds bore out {statuses['supported']:,}, contradicted "
        f"{statuses['contradicted']:,} and could not settle {statuses['inconclusive']:,}."
    )
    if tried := again["replicated"] + again["not_replicated"] + again["reversed"]:
        told += f" Of {tried:,} settled ones that were tried on new seeds, {again['replicated']:,} replicated."
    return told


def lines(programme: Programme) -> Iterator[str]:
    for one in programme.experiments:
        yield f"{cells.plain(one.name)}  {cells.plain(one.question)}"
        yield from (f"  {_line(answer)}" for answer in one.answers)
        yield from [f"  {cells.plain(one.sentence)}"] * (not one.answers or one.valid < one.planned)
    yield f"\n{tally(programme)}"


def _line(answer: Answer) -> str:
    figure = f"{cells.amount(answer.value)} against {cells.amount(answer.other)}"
    return f"{_ANSWERS[answer.status]}: {cells.plain(answer.says)} ({figure}; {_AGAIN[answer.replication]})"
