"""A study's summary, for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from nursery_lab.records.study_entries import MOST_NAME
from nursery_lab.report.columns import aligned
from nursery_lab.report.text import clip, track
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.report import cells
from nursery_lab.studies.report.cells import NOTHING, amount, case, p_value, percent, plain, repeated, span, standing
from nursery_lab.studies.statistics.summary import Summary

T = TypeVar("T")

_MOST = 24
_MOST_FAULTS = 8


def lines(outcome: StudyOutcome, summary: Summary) -> Iterable[str]:
    parts = [
        [f"{plain(outcome.title or outcome.name)} ({plain(outcome.stage)})", *_hypothesis(outcome)],
        list(_cases(outcome) if outcome.checks else _conditions(outcome, summary)),
        list(_replications(summary) if summary.replications else _claims(summary)),
        list(_published(summary)),
        [*_left_out(summary), *_notices(outcome)],
        [plain(summary.sentence)],
    ]
    # ASCII signs, since the terminal may have no others.
    text = "\n\n".join("\n".join(part) for part in parts if part)
    return text.replace("\N{MINUS SIGN}", "-").replace(NOTHING, "-").split("\n")


def _hypothesis(outcome: StudyOutcome) -> list[str]:
    return [f"Hypothesis: {plain(outcome.hypothesis)}"] if outcome.hypothesis else []


def _conditions(outcome: StudyOutcome, summary: Summary) -> Iterator[str]:
    heading = outcome.primary or "its study's measure"
    rows = [["condition", "track", "runs", heading, f"{percent(1 - outcome.alpha)} interval", "chance"]]
    for name, one in list(summary.conditions.items())[:_MOST]:
        mean = one.measures.get(outcome.primary_of(name))
        estimate = [amount(mean.mean), span(mean.low, mean.high)] if mean else [NOTHING, NOTHING]
        rows.append(
            [
                name,
                track(one.track) or NOTHING,
                f"{one.counted} of {one.planned}",
                *estimate,
                amount(mean.chance if mean else None),
            ]
        )
    rows += [[name, NOTHING, "not run", NOTHING, NOTHING, NOTHING] for name in list(outcome.not_run)[:_MOST]]
    yield from _aligned(rows)
    yield from _more(list(summary.conditions), _MOST, "conditions")


def _cases(outcome: StudyOutcome) -> Iterator[str]:
    wrong = [row for row in outcome.checks if not row.ok]
    yield f"As expected: {len(outcome.checks) - len(wrong):,} of {len(outcome.checks):,} cases."
    for row in wrong[:_MOST]:
        yield plain(f"Not as expected: {case(row)}: expected {row.expected}; observed {row.observed}")
    yield from _more(wrong, _MOST, "cases")


def _claims(summary: Summary) -> Iterator[str]:
    claims = summary.claims
    if len(claims) > _MOST:
        claims = tuple(sorted(claims, key=lambda claim: claim.status == "supported"))
    for claim in claims[:_MOST]:
        interval = f" ({percent(claim.level)} interval {span(claim.low, claim.high)})" * cells.has_interval(claim)
        test = ", no seeds" if claim.method == "none" else f", adjusted p {p_value(claim.p_adjusted)}"
        yield f"{standing(claim)}: {plain(claim.statement)}"
        yield f"  {claim.of} difference {amount(claim.difference)}{interval}{test}"
    yield from _more(claims, _MOST, "claims")


def _published(summary: Summary) -> Iterator[str]:
    for one in summary.published:
        yield plain(f"{({True: 'agrees', False: 'disagrees', None: 'not settled'})[one.agrees]}: {one.claim}")
        yield from ("  " + plain(line) for line in (f"published: {one.paper}", f"ours: {one.ours}"))


def _replications(summary: Summary) -> Iterator[str]:
    """All of them, so that no failure is cut off."""
    for one, claim in zip(summary.replications, summary.claims, strict=True):
        was = f"{one.original.status}, difference {amount(one.original.difference)}" if one.original else one.lacking
        yield plain(f"{repeated(one)}: {one.statement}")
        yield "  " + plain(f"original: {was}; fresh seeds: {standing(claim)}, difference {amount(claim.difference)}")


def _left_out(summary: Summary) -> Iterator[str]:
    runs = [(name, run) for name, one in summary.conditions.items() for run in one.left_out]
    for name, run in runs[:_MOST_FAULTS]:
        reason = clip(run.reason or "no reason was recorded", 160)
        yield plain(f"Left out: {clip(name, MOST_NAME)}, seed {run.seed}, {run.disposition}: {reason}")
    yield from _more(runs, _MOST_FAULTS, "runs left out")


def _notices(outcome: StudyOutcome) -> Iterator[str]:
    if outcome.unqualified:
        yield plain(cells.untested(outcome.unqualified))
    for label, sentences, what in (("", outcome.amendments, "amendments"), ("Warning: ", outcome.warnings, "warnings")):
        yield from (label + plain(sentence) for sentence in sentences[:_MOST_FAULTS])
        yield from _more(sentences, _MOST_FAULTS, what)


def _more(items: Sequence[T], most: int, what: str) -> Iterator[str]:
    if len(items) > most:
        yield f"The report has {len(items) - most:,} more {what}."


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    # A grid's names may differ only at their ends, so the first column is kept whole.
    rows = [[clip(plain(name), MOST_NAME), *(clip(plain(cell), 48) for cell in rest)] for name, *rest in rows]
    yield from aligned(rows)
