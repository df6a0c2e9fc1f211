"""Which runs count, and what each seed gave."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from nursery_lab.studies.outcomes import RunOutcome, StudyOutcome


@dataclass(frozen=True)
class Sample:
    """One condition's planned runs, in order of seed."""

    runs: tuple[RunOutcome, ...]

    @cached_property
    def track(self) -> str | None:
        """Should a condition's runs differ in track, only those of the commonest are summarised."""
        valid = [run for run in self.runs if run.disposition == "valid"]
        tracks = Counter(run.track for run in valid or self.runs if run.track)
        return tracks.most_common(1)[0][0] if tracks else None

    @cached_property
    def counted(self) -> tuple[RunOutcome, ...]:
        return tuple(run for run in self.runs if self.counts(run))

    def counts(self, run: RunOutcome) -> bool:
        return run.disposition == "valid" and run.track == self.track

    def values(self, measure: str) -> dict[int, float]:
        """By seed, where the run counts and the measure is defined."""
        values = {run.seed: run.measures.get(measure, math.nan) for run in self.counted}
        return {seed: float(value) for seed, value in values.items() if math.isfinite(value)}

    def chances(self, measure: str) -> dict[int, float]:
        return {run.seed: chance for run in self.runs if (chance := run.chance_of(measure)) is not None}

    def mean_chance(self, measure: str = "success.seen") -> float | None:
        chances = [chance for run in self.counted if (chance := run.chance_of(measure)) is not None]
        if len(set(chances)) > 1:
            return math.fsum(chances) / len(chances)
        return chances[0] if chances else None


Samples = dict[str, Sample]


def samples_of(outcome: StudyOutcome) -> Samples:
    """In the plan's order, followed by any condition that only a run or a case names."""
    runs: dict[str, list[RunOutcome]] = {name: [] for name in outcome.conditions}
    for run in outcome.runs:
        runs.setdefault(run.condition, []).append(run)
    for row in outcome.checks:
        runs.setdefault(row.condition, [])
    return {name: Sample(tuple(sorted(own, key=lambda run: run.seed))) for name, own in runs.items()}
