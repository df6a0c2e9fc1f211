"""A study's estimates, claims and decision."""

from collections import Counter
from typing import Literal

import msgspec

from nursery_lab.analysis.wording import counted
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.rules import Status
from nursery_lab.studies.statistics.claims import Claim, judge
from nursery_lab.studies.statistics.conditions import ConditionSummary, summarise_conditions
from nursery_lab.studies.statistics.published import Published, compare
from nursery_lab.studies.statistics.replication import Replication, account, replications
from nursery_lab.studies.statistics.samples import samples_of
from nursery_lab.studies.statistics.t_tests import by_t_tests

Decision = Literal["supported", "not_supported", "inconclusive"]

_MOST_NAMED = 2


class Registered(msgspec.Struct, frozen=True):
    """What the method that an earlier release registered gave: the decision, and each claim's status in order."""

    method: str
    decision: Decision | None
    claims: tuple[Status, ...]


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """There is no decision where there is no rule, or the study is unfinished."""

    conditions: dict[str, ConditionSummary]
    claims: tuple[Claim, ...]
    decision: Decision | None
    sentence: str
    replications: tuple[Replication, ...] = ()
    registered: Registered | None = None
    published: tuple[Published, ...] = ()


def summarise(outcome: StudyOutcome) -> Summary:
    samples = samples_of(outcome)
    conditions = summarise_conditions(outcome, samples)
    pending = sum(run.disposition == "pending" for run in outcome.runs)
    finished = outcome.sealed and not pending
    claims = judge(outcome, samples, finished) if outcome.runs else ()
    repeated = replications(outcome, claims, finished)
    decision: Decision | None = None
    if not finished:
        rest = f", with {pending:,} of {counted(len(outcome.runs), 'run')} still to play" if pending else ""
        sentence = f"There is no decision: the study is unfinished{rest}."
    elif outcome.checks:
        decision, sentence = _by_cases(outcome)
    elif repeated:
        decision, sentence = _by_replication(repeated)
    elif claims:
        decision, sentence = _by_claims(claims)
    else:
        sentence = f"There is no decision: the study {'states no claim' if outcome.runs else 'holds no runs'}."
    sentence += _losses(conditions, claims, decision)
    sentence += _absences(outcome)
    summary = Summary(
        conditions=conditions,
        claims=claims,
        decision=decision,
        sentence=sentence,
        replications=repeated,
        published=compare(outcome, samples, conditions, claims),
    )
    return _beside_the_registered(outcome, summary) if outcome.logged_for_t and claims and finished else summary


def _beside_the_registered(outcome: StudyOutcome, summary: Summary) -> Summary:
    statuses = by_t_tests(outcome)
    pairs = list(zip(summary.claims, statuses, strict=True))
    then = tuple(msgspec.structs.replace(claim, status=status) for claim, status in pairs)
    decision = (_by_replication(replications(outcome, then, True)) if outcome.repeats else _by_claims(then))[0]
    sentence = (
        f"{summary.sentence} It was registered with t tests, which support too much where a few seeds fail, and has "
        f"been judged again. The registered method gave: {(decision or 'no decision').replace('_', ' ')}."
    )
    claims = tuple(
        msgspec.structs.replace(claim, notes=(*claim.notes, f"By the registered method it was {status}."))
        for claim, status in pairs
    )
    registered = Registered("t", decision, statuses)
    return msgspec.structs.replace(summary, claims=claims, sentence=sentence, registered=registered)


def _by_cases(outcome: StudyOutcome) -> tuple[Decision, str]:
    cases = len(outcome.checks)
    if wrong := sum(not row.ok for row in outcome.checks):
        return (
            "not_supported",
            f"The hypothesis is not supported: {_part(wrong, cases, 'case')} did not go as expected.",
        )
    return "supported", f"The hypothesis is supported: {_part(cases, cases, 'case')} went as expected."


def _by_claims(claims: tuple[Claim, ...]) -> tuple[Decision, str]:
    statuses = Counter(claim.status for claim in claims)
    if wrong := statuses["contradicted"]:
        which = _part(wrong, len(claims), "claim")
        return "not_supported", f"The hypothesis is not supported: the seeds contradict {which}."
    if unsettled := statuses["inconclusive"]:
        which = _part(unsettled, len(claims), "claim")
        if unsettled == sum(claim.fragile for claim in claims):
            return "inconclusive", f"The study is inconclusive: missing results could have overturned {which}."
        if unsettled == len(claims) > 1:  # "do not settle both" would suggest that they settle one
            which = "either of its claims" if unsettled == 2 else f"any of its {unsettled:,} claims"
        return "inconclusive", f"The study is inconclusive: the seeds do not settle {which}."
    return "supported", f"The hypothesis is supported: the seeds bear out {_part(len(claims), len(claims), 'claim')}."


def _by_replication(found: tuple[Replication, ...]) -> tuple[Decision | None, str]:
    results = {one.result for one in found} - {"no_finding"}
    if "reversed" in results:
        return "not_supported", f"The findings do not all replicate: {account(found)}."
    if results == {"replicated"}:
        return "supported", f"The findings replicate: {account(found)}."
    if results <= {"no_original"}:
        return None, f"There is no decision: {account(found)}."
    return "inconclusive", f"The replication is inconclusive: {account(found)}."


def _part(some: int, whole: int, noun: str) -> str:
    if some < whole:
        return f"{some:,} of its {whole:,} {noun}s"
    return {1: f"its one {noun}", 2: f"both its {noun}s"}.get(whole, f"all {whole:,} of its {noun}s")


def _absences(outcome: StudyOutcome) -> str:
    told = [f" The condition {name} was not run: {why}." for name, why in outcome.not_run.items()]
    return "".join(told) if len(told) <= _MOST_NAMED else f" {len(told):,} conditions were not run."


def _losses(conditions: dict[str, ConditionSummary], claims: tuple[Claim, ...], decision: Decision | None) -> str:
    kinds = Counter(sorted(run.disposition for one in conditions.values() for run in one.left_out))
    if kinds:
        planned, lost = sum(one.planned for one in conditions.values()), kinds.total()
        which = ", ".join(f"{n:,} {'on another track' if kind == 'valid' else kind}" for kind, n in kinds.items())
        account = f" {lost:,} of {counted(planned, 'run')} {'was' if lost == 1 else 'were'} left out ({which})"
    elif decision and any(claim.lost for claim in claims):
        account = " Some valid runs gave no value for a claim"
    else:
        return ""
    holds = decision in ("supported", "not_supported")
    return account + ("; the decision holds even at the worst for what is missing." if holds else ".")
