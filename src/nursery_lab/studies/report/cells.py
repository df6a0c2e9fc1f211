"""How estimates are written, the same in the terminal, the page and LaTeX."""

from collections.abc import Sequence
from typing import get_args

from nursery_lab.analysis.verdict import Verdict
from nursery_lab.records.study_entries import MOST_RUNS
from nursery_lab.report.text import number, printable, words
from nursery_lab.studies.experiments import QUALIFYING
from nursery_lab.studies.outcomes import CheckRow
from nursery_lab.studies.statistics.claims import Claim
from nursery_lab.studies.statistics.conditions import Mean
from nursery_lab.studies.statistics.power import SeedsNeeded
from nursery_lab.studies.statistics.replication import Replication
from nursery_lab.studies.statistics.summary import Summary

NOTHING = number(None)
METHODS = {
    "gaffke": "Gaffke",
    "sign": "sign",
    "binomial": "exact binomial",
    "paired_exact": "exact paired",
    "none": "none",
}
BASES = {"observed_effect": "at the observed effect", "stated_margin": "at the stated margin"}


def plain(text: object) -> str:
    """On one line, of bounded length, and with no controls."""
    return " ".join(str(printable(str(text))).split())


def amount(value: float | None) -> str:
    return number(value, 3)


def span(low: float | None, high: float | None) -> str:
    if low is None:
        return NOTHING if high is None else f"{amount(high)} or less"
    return f"{amount(low)} or more" if high is None else f"{amount(low)} to {amount(high)}"


def has_interval(one: Claim | Mean) -> bool:
    return (one.low, one.high) != (None, None)


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"


def seed_counts(needed: SeedsNeeded | None) -> str:
    if needed is None:
        return NOTHING
    return " / ".join(f"{seeds:,}" if seeds else f">{MOST_RUNS:,}" for seeds in (needed.power_80, needed.power_90))


def standing(claim: Claim) -> str:
    return claim.status + (" (missing results)" if claim.fragile else "")


def untested(lacking: Sequence[str]) -> str:
    return (
        f"The lab itself was not tested first: no pass of its checks {', '.join(lacking)} was on record for this "
        f"version. Run `nursery programme {' '.join(QUALIFYING)}`, which takes some minutes, and play the study again."
    )


def case(row: CheckRow) -> str:
    return row.condition if row.seed is None else f"{row.condition}, seed {row.seed}"


def repeated(replication: Replication) -> str:
    return "failure replicated" if replication.failed_again else words(replication.result or "unfinished")


def verdicts_seen(summary: Summary) -> list[str]:
    """From least language to most."""
    seen = {verdict for one in summary.conditions.values() for verdict in one.verdicts}
    return [verdict for verdict in get_args(Verdict) if verdict in seen] + sorted(seen - set(get_args(Verdict)))
