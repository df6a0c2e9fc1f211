"""Judges each claim of a study's rule, with Holm's correction over them all."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from nursery_lab.metrics.intervals import Estimate
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.rules import Rule, Status
from nursery_lab.studies.statistics import wording
from nursery_lab.studies.statistics.comparisons import Comparison, compare
from nursery_lab.studies.statistics.effects import effect_size, seeds_needed
from nursery_lab.studies.statistics.holm import holm
from nursery_lab.studies.statistics.methods import Method, Student
from nursery_lab.studies.statistics.samples import Samples


class SeedsNeeded(msgspec.Struct, frozen=True):
    """For a new study with this spread between seeds, at `alpha`, the strictest step of Holm's correction.

    basis: `observed_effect`, if the true difference is the one seen here; `stated_margin`, to show equivalence
        within the margin if the true difference is zero.
    """

    basis: Literal["observed_effect", "stated_margin"]
    alpha: float
    power_80: int | None
    power_90: int | None


class Claim(msgspec.Struct, frozen=True, kw_only=True):
    """difference: the mean, over `seeds`, of the condition's value less what it is held against.

    level: that of `low`, `high` and `effect`, chosen to match the test before Holm's correction.
    p, p_adjusted: for the claim. p_opposite_adjusted: for its being false.
    lost: planned seeds that gave no value, or no pair.
    fragile: the seeds that count would settle it, but the lost ones could have changed that.
    """

    statement: str
    condition: str
    measure: str
    test: str
    against: float | str
    margin: float
    status: Status
    fragile: bool
    method: str
    seeds: int
    lost: tuple[int, ...]
    difference: float | None
    low: float | None
    high: float | None
    level: float
    effect: Estimate | None
    p: float
    p_adjusted: float
    p_opposite_adjusted: float
    seeds_needed: SeedsNeeded | None
    notes: tuple[str, ...]


class _Question(NamedTuple):
    rule: Rule
    condition: str
    measure: str
    comparison: Comparison


class _PValues(NamedTuple):
    claim: float
    opposite: float


def judge(outcome: StudyOutcome, samples: Samples, finished: bool) -> tuple[Claim, ...]:
    """No claim of an unfinished study is settled: stopping once it looks good would void the error rates."""
    questions = list(_questions(outcome, samples))
    seen = [_p_values(one.rule, one.comparison.method()) for one in questions]
    worst = [_worst(one, p) if finished else p for one, p in zip(questions, seen, strict=True)]
    claims = []
    for question, p, adjusted, at_worst in zip(questions, seen, _adjust(seen), _adjust(worst), strict=True):
        status = _status(at_worst, outcome.alpha) if finished else "inconclusive"
        leaning = _status(adjusted, outcome.alpha) if finished else status
        rule, condition, measure, comparison = question
        method, differences = comparison.method(), comparison.differences
        level = 1 - outcome.alpha if rule.test == "differs" else max(1 - 2 * outcome.alpha, 0.5)
        low, high = method.interval(level)
        notes = [*wording.caveats(rule, comparison, outcome.alpha), *wording.tracks(samples, condition, rule.against)]
        claims.append(
            Claim(
                statement=wording.statement(rule, condition, measure),
                condition=condition,
                measure=measure,
                test=rule.test,
                against=rule.against,
                margin=rule.margin,
                status=status,
                fragile=leaning != status,
                method=method.name,
                seeds=len(differences),
                lost=comparison.lost,
                difference=float(differences.mean()) if len(differences) else None,
                low=low,
                high=high,
                level=level,
                effect=effect_size(method, level) if isinstance(method, Student) else None,
                p=p.claim,
                p_adjusted=adjusted.claim,
                p_opposite_adjusted=adjusted.opposite,
                seeds_needed=_seeds_needed(rule, method, outcome.alpha / len(questions)),
                notes=(wording.fragile(leaning), *notes) if leaning != status else tuple(notes),
            )
        )
    return tuple(claims)


def _questions(outcome: StudyOutcome, samples: Samples) -> Iterator[_Question]:
    for rule in outcome.rules:
        measure = rule.measure or outcome.primary
        for condition in rule.subjects(samples):
            yield _Question(rule, condition, measure, compare(samples, condition, measure, rule.against))


def _p_values(rule: Rule, method: Method) -> _PValues:
    margin = rule.margin
    if rule.test == "greater":
        return _PValues(method.above(margin), method.below(margin))
    if rule.test == "less":
        return _PValues(method.below(-margin), method.above(-margin))
    outside = min(1.0, 2 * min(method.above(margin), method.below(-margin)))
    inside = max(method.above(-margin), method.below(margin)) if margin else 1.0
    return _PValues(inside, outside) if rule.test == "equivalent" else _PValues(outside, inside)


def _worst(question: _Question, seen: _PValues) -> _PValues:
    """The greatest p-values among those seen and those that the lost seeds could have led to."""
    if not question.comparison.lost:
        return seen
    methods = list(question.comparison.completions())
    possible = [seen, *(_p_values(question.rule, method) for method in methods)]
    worst = _PValues(*map(max, zip(*possible, strict=True)))
    if question.rule.test in ("greater", "less"):
        return worst
    # Extremes that differ on opposite sides have values between them that do not differ at all.
    margin = question.rule.margin
    outside = 2 * min(max(one.above(margin) for one in methods), max(one.below(-margin) for one in methods))
    if question.rule.test == "differs":
        return worst._replace(claim=max(worst.claim, min(outside, 1.0)))
    return worst._replace(opposite=max(worst.opposite, min(outside, 1.0)))


def _adjust(family: list[_PValues]) -> list[_PValues]:
    return list(map(_PValues, holm([p.claim for p in family]), holm([p.opposite for p in family])))


def _status(p: _PValues, alpha: float) -> Status:
    if p.claim <= alpha:
        return "supported"
    return "contradicted" if p.opposite <= alpha else "inconclusive"


def _seeds_needed(rule: Rule, method: Method, alpha: float) -> SeedsNeeded | None:
    if not isinstance(method, Student):
        return None
    if rule.test == "equivalent":
        # Each of the two one-sided tests is allowed half of the misses.
        needed = [seeds_needed(rule.margin / method.sd, alpha, (1 + power) / 2) for power in (0.8, 0.9)]
        return SeedsNeeded("stated_margin", alpha, *needed) if rule.margin else None
    beyond = {"greater": method.mean, "less": -method.mean, "differs": abs(method.mean)}[rule.test] - rule.margin
    if beyond <= 0:
        return None
    tail = alpha / 2 if rule.test == "differs" else alpha
    needed = [seeds_needed(beyond / method.sd, tail, power) for power in (0.8, 0.9)]
    return SeedsNeeded("observed_effect", alpha, *needed)
