"""The rule for "replicated": the fresh seeds settle a claim the same way as the original's did, for or against."""

from collections import Counter
from typing import Literal

import msgspec

from nursery_lab.analysis.wording import counted
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.rules import Original, Repeat, Status
from nursery_lab.studies.statistics.claims import Claim

Result = Literal["replicated", "reversed", "not_replicated", "no_finding", "no_original"]

_ACCOUNT: dict[Result, str] = {
    "replicated": "replicated",
    "reversed": "reversed",
    "not_replicated": "not replicated, as the fresh seeds leave {} open",
    "no_finding": "left open by {}",
    "no_original": "with no original to compare with",
}


class Replication(msgspec.Struct, frozen=True, kw_only=True):
    """What became of one claim. `original` is as the plan has it, and `lacking` says why there is none.

    result: `None` while the study is unfinished.
    """

    study: str
    statement: str
    status: Status
    result: Result | None
    original: Original | None
    lacking: str | None

    @property
    def failed_again(self) -> bool:
        return (self.result, self.status) == ("replicated", "contradicted")


def replications(outcome: StudyOutcome, claims: tuple[Claim, ...], finished: bool) -> tuple[Replication, ...]:
    return tuple(_replication(*pair, finished) for pair in zip(outcome.repeats, claims, strict=False))


def _replication(rule: Repeat, claim: Claim, finished: bool) -> Replication:
    return Replication(
        study=rule.study,
        statement=claim.statement,
        status=claim.status,
        result=result_of(rule.original, claim.status) if finished else None,
        original=rule.original,
        lacking=rule.lacking,
    )


def result_of(original: Original | None, now: Status) -> Result:
    if original is None:
        return "no_original"
    if original.status == "inconclusive":
        return "no_finding"
    if now == "inconclusive":
        return "not_replicated"
    return "replicated" if now == original.status else "reversed"


def account(found: tuple[Replication, ...]) -> str:
    """Every claim is counted, as in: of 3 claims, 2 replicated; 1 reversed."""
    counts = Counter(one.result for one in found)
    parts = []
    for result, words in _ACCOUNT.items():
        if number := counts[result]:
            them = ("it", "them") if result == "not_replicated" else ("its original", "their originals")
            parts.append(f"{number:,} {words.format(them[number > 1])}")
    if failures := sum(one.failed_again for one in found):
        parts[0] += f" ({failures:,} as {'a failure' if failures == 1 else 'failures'})"
    return f"of {counted(len(found), 'claim')}, {'; '.join(parts)}"
