"""A study as its file states it, and the settings that this gives each condition."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field

from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import Options
from nursery_lab.records.study_entries import MOST_RUNS, Check, Stage
from nursery_lab.runs.anchoring.options import AnchorOptions
from nursery_lab.runs.settings import Settings, presets, read_settings
from nursery_lab.studies import model_conditions
from nursery_lab.studies.papers import Paper
from nursery_lab.studies.rules import Repeat, Rule


class Full(Options):
    seeds: int | None = Field(None, ge=1, le=MOST_RUNS)
    set: dict[str, Any] = {}
    conditions: dict[str, dict[str, Any]] = {}


class StudyFile(Options):
    title: str = Field("", max_length=200)
    hypothesis: str = Field("", max_length=4000)
    experiment: str = "shapes"
    seeds: int = Field(5, ge=1, le=MOST_RUNS)
    stage: Stage = "confirmatory"
    primary: str = "success.seen"
    alpha: float = Field(0.05, gt=0, lt=0.5)
    check: Check | None = None
    conditions: dict[str, dict[str, Any]] = {}
    grid: dict[str, Any] = {}
    replicate: dict[str, list[str]] = {}
    repeat: Literal["primary", "all"] = "primary"
    needs_model: list[str] = []
    rule: list[dict[str, Any]] = Field([], max_length=100)
    paper: Paper | None = None
    full: dict[str, Any] = {}
    anchor: dict[str, Any] = {}
    set: dict[str, Any] = {}


class Borrowed(NamedTuple):
    """Another study's condition, by its name there."""

    study: "Draft"
    name: str


@dataclass(frozen=True)
class Draft:
    """A study as the user gave it. Its experiments are not yet checked.

    shared: the file's settings for every condition. typed: those of the command line. All are by dotted key.
    borrowed: in a replication, where each condition comes from.
    """

    name: str
    file: StudyFile
    seeds: int
    rules: tuple[Rule, ...]
    anchor: AnchorOptions
    home: Path
    shared: dict[str, Any]
    typed: dict[str, Any]
    conditions: dict[str, dict[str, Any]]
    borrowed: dict[str, Borrowed] = field(default_factory=dict)

    def settings(self, condition: str) -> Settings:
        return self._settings(condition, self.shared | self.typed)

    def as_pilot(self) -> "Draft":
        if self.borrowed:
            raise BadInput(f"{self.name} is a replication, whose originals are its pilot. Leave out --pilot.")
        return replace(self, file=self.file.model_copy(update={"stage": "pilot"}))

    def repeated(self) -> Iterator[tuple["Draft", list[Repeat]]]:
        """In a replication: each original, and the claims taken from it."""
        for name, original in {source.study.name: source.study for source in self.borrowed.values()}.items():
            yield original, [rule for rule in self.rules if isinstance(rule, Repeat) and rule.study == name]

    @cached_property
    def not_run(self) -> dict[str, str]:
        """The conditions that are left out, and why."""
        return {
            name: model_conditions.why_not_run(name, self.rules, self.conditions)
            for name in self.file.needs_model
            if not model_conditions.names_a_model(self.settings(name).values)
        }

    @cached_property
    def _seats_a_model(self) -> bool:
        common = self.shared | self.typed
        return any(model_conditions.seats_a_model(self._read(common | own).values) for own in self.conditions.values())

    def _settings(self, condition: str, common: dict[str, Any]) -> Settings:
        """Where some conditions seat a model, its settings do not trouble the others."""
        if source := self.borrowed.get(condition):
            return source.study._settings(source.name, source.study.shared | common)
        own, plain = self.conditions[condition], model_conditions.without_model_settings(common)
        whole = self._read(common | own)
        if plain == common or model_conditions.takes_model_settings(whole.values) or not self._seats_a_model:
            return whole
        return self._read(plain | own)

    def _read(self, settings: dict[str, Any]) -> Settings:
        beside = self.home / Path(self.file.experiment).expanduser()
        experiment = self.file.experiment if self.file.experiment in presets() and not beside.is_file() else beside
        if isinstance(experiment, str) and Path(experiment).is_file():  # it would be taken for the preset
            raise BadInput(f"experiment is the preset {experiment}, but there is a file of that name here. Rename it.")
        return read_settings(experiment, settings)

    def home_of(self, condition: str, key: str, experiment: Settings) -> Path:
        """A path is relative to wherever it was written."""
        if source := self.borrowed.get(condition):
            return source.study.home_of(source.name, key, experiment)
        for settings, home in ((self.conditions[condition], self.home), (self.typed, Path()), (self.shared, self.home)):
            if key in settings or (key.startswith("metrics.") and "metrics" in settings):
                return home
        return experiment.home

    def design(self) -> str:
        """A digest of what is tested and how it is judged: not of the title, the stage, the seeds or the model."""
        file, rules = self.file, [rule.model_dump(exclude_defaults=True, exclude={"says"}) for rule in self.rules]
        common = model_conditions.without_the_server(self.shared | self.typed)
        conditions = {name: self._settings(name, common).values for name in self.conditions}
        whole = json.dumps([file.check, file.primary, file.alpha, rules, conditions], sort_keys=True, default=repr)
        return sha256(whole.encode()).hexdigest()
