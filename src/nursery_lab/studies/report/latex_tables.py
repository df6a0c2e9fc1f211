"""A study's tables as LaTeX, each a bare booktabs `tabular` for a paper to put in its own float."""

import re
from collections.abc import Iterable, Sequence

from nursery_lab.report.text import clip, track, words
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.report import cells
from nursery_lab.studies.report.cells import NOTHING, amount, percent, span, verdicts_seen
from nursery_lab.studies.statistics.summary import Summary

_ESCAPES = {sign: "\\" + sign for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    # At the start of a row these would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "\N{MINUS SIGN}": "$-$",
    "\N{EM DASH}": "---",
    "\N{HORIZONTAL ELLIPSIS}": r"\dots{}",
    "\N{REPLACEMENT CHARACTER}": "?",
}
_LONG = 28
_NEEDS = "% Needs \\usepackage{booktabs}. Names outside the Latin script need XeLaTeX or LuaLaTeX, and a font for them."


def escape(text: str) -> str:
    escaped = clip(cells.plain(text), 300).translate(str.maketrans(_ESCAPES | {"-": "-{}"}))
    return re.sub(r"-\{\}(?!-)", "-", escaped)


def tabulars(outcome: StudyOutcome, summary: Summary) -> dict[str, str]:
    if outcome.checks:
        return {"cases": _cases(outcome)}
    tables = {"conditions": _conditions(outcome, summary)}
    if summary.claims:
        tables["claims"] = _claims(summary)
    if summary.replications:
        tables["replications"] = _replications(summary)
    if verdicts_seen(summary):
        tables["verdicts"] = _verdicts(summary)
    return tables


def _conditions(outcome: StudyOutcome, summary: Summary) -> str:
    rows = []
    for measure, names in outcome.featured().items():
        for name in names:
            one = summary.conditions[name]
            mean = one.measures.get(measure)
            estimate = [amount(mean.mean), span(mean.low, mean.high)] if mean else [NOTHING, NOTHING]
            rows.append(
                [measure, name, track(one.track) or NOTHING, f"{mean.seeds if mean else 0}/{one.planned}", *estimate]
            )
    head = ["Measure", "Condition", "Track", "Seeds", "Mean", f"{percent(1 - outcome.alpha)} interval"]
    return _tabular("lllrrr", head, rows)


def _claims(summary: Summary) -> str:
    rows = [
        [
            claim.statement,
            f"{claim.seeds}/{claim.seeds + len(claim.lost)}",
            amount(claim.difference),
            f"{span(claim.low, claim.high)} ({percent(claim.level)})" if cells.has_interval(claim) else NOTHING,
            cells.METHODS[claim.method],
            cells.p_value(claim.p_adjusted),
            claim.status,
        ]
        for claim in summary.claims
    ]
    return _tabular("lrrrlrl", ["Claim", "Seeds", "Diff.", "Interval", "Test", "Holm p", "Result"], rows)


def _replications(summary: Summary) -> str:
    rows = []
    for one, claim in zip(summary.replications, summary.claims, strict=True):
        was = f"{amount(one.original.difference)}, {one.original.status}" if one.original else "none"
        rows.append([one.statement, was, f"{amount(claim.difference)}, {claim.status}", cells.repeated(one)])
    return _tabular("llll", ["Claim", "Original", "Fresh seeds", "Result"], rows)


def _verdicts(summary: Summary) -> str:
    rows = [
        [name, track(one.track) or NOTHING, words(verdict), f"{one.verdicts[verdict]}/{one.planned}"]
        for name, one in summary.conditions.items()
        for verdict in verdicts_seen(summary)
        if verdict in one.verdicts
    ]
    return _tabular("lllr", ["Condition", "Track", "Verdict", "Runs"], rows)


def _cases(outcome: StudyOutcome) -> str:
    rows = [[cells.case(row), row.expected, row.observed, "yes" if row.ok else "no"] for row in outcome.checks]
    return _tabular("llll", ["Case", "Expected", "Observed", "As expected"], rows)


def _tabular(alignments: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A column of long text becomes a paragraph, so that the table keeps to the page."""
    long = [any(len(row[index]) > _LONG for row in rows) for index in range(len(head))]
    columns = "".join(r"p{0.22\linewidth}" if wraps else kind for kind, wraps in zip(alignments, long, strict=True))

    def line(row: Iterable[str]) -> str:
        starts = (r"\raggedright " if wraps else "" for wraps in long)
        return " & ".join(start + escape(cell) for start, cell in zip(starts, row, strict=True)) + r" \tabularnewline"

    body = [r"\toprule", line(head), r"\midrule", *map(line, rows), r"\bottomrule"]
    return "\n".join([_NEEDS, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}", ""])
