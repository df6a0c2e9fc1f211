"""Each condition's estimates, with an account of every run that was planned for it."""

from collections import Counter
from typing import Any

import msgspec
import numpy as np

from nursery_lab.studies.outcomes import RunOutcome, StudyOutcome
from nursery_lab.studies.statistics.kinds import limits
from nursery_lab.studies.statistics.methods import Binomial, for_amounts
from nursery_lab.studies.statistics.samples import Sample, Samples, yes_or_no


class Mean(msgspec.Struct, frozen=True, kw_only=True):
    """A measure's mean over seeds, and its interval where the seeds are enough for one."""

    mean: float
    low: float | None
    high: float | None
    sd: float | None
    seeds: int
    method: str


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
    kinds = {name: yes_or_no(samples, name) for name in names}
    return {name: _summarise(outcome, name, sample, kinds) for name, sample in samples.items()}


def _summarise(outcome: StudyOutcome, name: str, sample: Sample, kinds: dict[str, bool]) -> ConditionSummary:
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
            measure: _mean(measure, list(values.values()), binary, 1 - outcome.alpha)
            for measure, binary in kinds.items()
            if (values := sample.values(measure))
        },
    )


def _left_out(run: RunOutcome, sample: Sample) -> LeftOut:
    reason = run.reason
    if run.disposition == "valid":
        reason = f"its track is {run.track or 'unknown'}, and that of the condition's other runs is {sample.track}"
    return LeftOut(run.seed, run.disposition, reason, run.folder)


def _mean(measure: str, values: list[float], binary: bool, level: float) -> Mean:
    array = np.array(values)
    method = Binomial(int(array.sum()), len(array)) if binary else for_amounts(array)
    mean = values[0] if len(set(values)) == 1 else float(array.mean())
    low, high = method.interval(level)
    if low is not None and high is not None:
        least, most = limits(measure, values) or (low, high)
        low, high = max(low, least), min(high, most)
    sd = float((array - mean).std(ddof=1)) if len(array) > 1 else None
    return Mean(mean=mean, low=low, high=high, sd=sd, seeds=len(array), method=method.name)
