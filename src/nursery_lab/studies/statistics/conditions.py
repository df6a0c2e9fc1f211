"""Each condition's estimates, with an account of every run that was planned for it."""

from collections import Counter
from typing import Any

import msgspec
import numpy as np

from nursery_lab.studies.outcomes import RunOutcome, StudyOutcome
from nursery_lab.studies.statistics.bounds import Bounds, bounds_of, is_yes_or_no
from nursery_lab.studies.statistics.methods import Gaffke, Sign
from nursery_lab.studies.statistics.samples import Sample, Samples

_HAVE_CHANCE = ("success.", "training.mean", "training.final", "dictionary.spoken")


class Mean(msgspec.Struct, frozen=True, kw_only=True):
    """A measure's mean and median over seeds, with their intervals. An end that nothing sets is `None`.

    chance: what random moves would give, if the measure is a success.
    """

    mean: float
    low: float | None
    high: float | None
    sd: float | None
    seeds: int
    method: str
    median: float
    median_low: float | None
    median_high: float | None
    chance: float | None = None


class LeftOut(msgspec.Struct, frozen=True):
    seed: int
    disposition: str
    reason: str | None
    folder: str | None


class ConditionSummary(msgspec.Struct, frozen=True, kw_only=True):
    """planned, counted: runs; or in a check study its cases, and those that came out as expected.

    left_out: runs that were played and do not count. Those not yet played are only in `dispositions`.
    """

    settings: dict[str, Any]
    track: str | None
    isolation: tuple[str, ...]
    planned: int
    counted: int
    dispositions: dict[str, int]
    left_out: tuple[LeftOut, ...]
    verdicts: dict[str, int]
    chance: float | None
    measures: dict[str, Mean]


def summarise_conditions(outcome: StudyOutcome, samples: Samples) -> dict[str, ConditionSummary]:
    names = sorted({name for run in outcome.runs for name in run.measures})
    return {name: _summarise(outcome, name, sample, names) for name, sample in samples.items()}


def _summarise(outcome: StudyOutcome, name: str, sample: Sample, measures: list[str]) -> ConditionSummary:
    about = (rule for rule in outcome.rules if rule.bounds and name in (*rule.subjects([name]), rule.against))
    stated = {rule.measure or outcome.primary: rule.bounds for rule in about}
    cases = [row.ok for row in outcome.checks if row.condition == name]
    return ConditionSummary(
        settings=outcome.conditions.get(name, {}),
        track=sample.track,
        isolation=tuple(sorted({run.isolation for run in sample.counted if run.isolation})),
        planned=len(sample.runs) or len(cases),
        counted=len(sample.counted) or sum(cases),
        dispositions=dict(Counter(sorted(run.disposition for run in sample.runs))),
        left_out=tuple(
            _left_out(run, sample) for run in sample.runs if not sample.counts(run) and run.disposition != "pending"
        ),
        verdicts=dict(Counter(sorted(run.verdict for run in sample.counted if run.verdict))),
        chance=sample.mean_chance(),
        measures={
            measure: _mean(measure, sample, bounds_of(measure, stated.get(measure)), 1 - outcome.alpha)
            for measure in measures
            if sample.values(measure)
        },
    )


def _left_out(run: RunOutcome, sample: Sample) -> LeftOut:
    reason = run.reason
    if run.disposition == "valid":
        reason = f"its track is {run.track or 'unknown'}, and that of the condition's other runs is {sample.track}"
    return LeftOut(run.seed, run.disposition, reason, run.folder)


def _mean(measure: str, sample: Sample, bounds: Bounds, level: float) -> Mean:
    values = list(sample.values(measure).values())
    array, bounds = np.array(values), bounds.holding(values)
    mean = values[0] if len(set(values)) == 1 else float(array.mean())
    (low, high), (median_low, median_high) = (method(array, bounds).interval(level) for method in (Gaffke, Sign))
    return Mean(
        mean=mean,
        low=low,
        high=high,
        sd=float((array - mean).std(ddof=1)) if len(array) > 1 else None,
        seeds=len(array),
        method="binomial" if is_yes_or_no(measure) else "gaffke",
        median=float(np.median(array)),
        median_low=median_low,
        median_high=median_high,
        chance=sample.mean_chance(measure) if measure.startswith(_HAVE_CHANCE) else None,
    )
