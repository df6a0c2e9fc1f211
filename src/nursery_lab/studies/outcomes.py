"""What a study's verified evidence holds, in the form that its statistics and report read."""

from typing import Any

import msgspec

from nursery_lab.studies.papers import Paper
from nursery_lab.studies.rules import Repeat, Rule


class RunOutcome(msgspec.Struct, frozen=True, kw_only=True):
    """One planned run, reduced to a few numbers, so that a large study still fits in memory.

    disposition: the run's own; or `failed` if it left no folder, or `pending` if it has not been played.
    folder: relative to the study's.
    chance, exact_chance: in the game's scenes, and among all objects.
    measures: by name, such as `success.held_out`. One that is undefined for this run is absent.
    curve: rounds played, and training success there. Empty for a run with no training.
    """

    condition: str
    seed: int
    disposition: str
    reason: str | None = None
    folder: str | None = None
    track: str | None = None
    isolation: str | None = None
    verdict: str | None = None
    chance: float | None = None
    exact_chance: float | None = None
    measures: dict[str, float] = {}
    curve: tuple[tuple[int, float], ...] = ()

    def chance_of(self, measure: str) -> float | None:
        return self.exact_chance if "_exact" in measure or measure == "dictionary.spoken" else self.chance


class CheckRow(msgspec.Struct, frozen=True):
    """One case of a study that tests the lab itself, such as one kind of tampering."""

    condition: str
    expected: str
    observed: str
    ok: bool
    seed: int | None = None


class StudyOutcome(msgspec.Struct, frozen=True, kw_only=True):
    """A study has `runs`, or else `checks`.

    conditions: in the plan's order, each with the settings that set it apart, by dotted key.
    stage: `pilot`, `confirmatory` or `replication`.
    amendments, warnings: sentences. notices: those of the warnings that every output must carry.
    not_run: the conditions that the plan left out, and why.
    unqualified: which of E00 to E03 had not passed on this version when the study was registered.
    record: the study's standard record (origin, key, operator, times, software, checkpoint, ...), by label.
    logged_for_t: if it was registered to be judged by t tests, its runs as the log has them.
    """

    name: str
    title: str
    hypothesis: str
    stage: str
    primary: str
    rules: tuple[Rule, ...]
    alpha: float
    conditions: dict[str, dict[str, Any]]
    sealed: bool
    runs: tuple[RunOutcome, ...] = ()
    checks: tuple[CheckRow, ...] = ()
    amendments: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()
    unqualified: tuple[str, ...] = ()
    record: dict[str, str] = {}
    not_run: dict[str, str] = {}
    logged_for_t: tuple[RunOutcome, ...] = ()
    paper: Paper | None = None

    @property
    def repeats(self) -> tuple[Repeat, ...]:
        """A replication's rules. Any other study has none."""
        return tuple(rule for rule in self.rules if isinstance(rule, Repeat))

    def primary_of(self, condition: str) -> str:
        """In a replication, each condition keeps the primary measure of its own study."""
        own = (rule.measure for rule in self.repeats if condition in (*rule.subjects(()), rule.against))
        return next(own, None) or self.primary

    def featured(self) -> dict[str, list[str]]:
        """The primary measure, then those that a rule names, each with the conditions that it is shown for."""
        names = list(dict.fromkeys([*self.conditions, *(run.condition for run in self.runs)]))
        if self.repeats:
            pairs = [(str(rule.measure), name) for rule in self.repeats for name in (*rule.subjects(()), rule.against)]
            return {measure: [name for name in names if (measure, name) in pairs] for measure, _ in pairs}
        return dict.fromkeys([self.primary, *(rule.measure for rule in self.rules if rule.measure)], names)
