"""Reads a study file, or a shipped study, and works out the settings of each condition."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import Field

from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import File, Options, parse, suggestion
from nursery_lab.lab.anchoring_options import AnchorOptions
from nursery_lab.lab.settings import Settings, presets, read_settings
from nursery_lab.records.study_entries import MOST_CONDITIONS, MOST_NAME, MOST_RUNS, Check, Stage
from nursery_lab.studies import model_conditions
from nursery_lab.studies.programme import QUESTIONS
from nursery_lab.studies.rules import Rule

SOLE_CONDITION = "base"

_SHIPPED = Path(__file__).with_name("shipped")
_MOST_DEPTH = 8
_NOT_FOR_CHECKS = ("primary", "alpha", "rule", "needs_model")
_NOT_FOR_FIXED_CHECKS = ("experiment", "set", "conditions", "grid")


class Full(Options):
    seeds: int | None = Field(None, ge=1, le=MOST_RUNS)
    set: dict[str, Any] = {}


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
    needs_model: list[str] = []
    rule: list[dict[str, Any]] = Field([], max_length=100)
    full: dict[str, Any] = {}
    anchor: dict[str, Any] = {}
    set: dict[str, Any] = {}


@dataclass(frozen=True)
class Draft:
    """A study as the user gave it. Its experiments are not yet checked.

    shared: the file's settings for every condition. typed: those of the command line. All are by dotted key.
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

    def settings(self, condition: str) -> Settings:
        return self._settings(condition, self.shared | self.typed)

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
        for settings, home in ((self.conditions[condition], self.home), (self.typed, Path()), (self.shared, self.home)):
            if key in settings:
                return home
        return experiment.home

    def design(self) -> str:
        """A digest of what is tested and how it is judged: not of the title, the stage, the seeds or the model."""
        file, rules = self.file, [rule.model_dump(exclude_defaults=True) for rule in self.rules]
        common = model_conditions.without_the_server(self.shared | self.typed)
        conditions = {name: self._settings(name, common).values for name in self.conditions}
        whole = json.dumps([file.check, file.primary, file.alpha, rules, conditions], sort_keys=True, default=repr)
        return sha256(whole.encode()).hexdigest()


def open_file(home: Path, key: str, path: str) -> File:
    return Settings("", {}, home, ()).open(key, path)


def shipped() -> dict[str, Path]:
    return {file.stem: file for file in sorted(_SHIPPED.glob("*.toml"))}


def read_study(
    study: str | Path, *, seeds: int | None = None, full: bool = False, settings: Mapping[str, Any] | None = None
) -> Draft:
    path = _find(study)
    values = read_settings(path, {}).values
    try:
        return _draft(path, values, seeds, full, _flat(settings or {}))
    except BadInput as error:
        raise BadInput(f"{study}: {error}") from None


def _find(study: str | Path) -> Path:
    path, known = Path(study), shipped()
    if path.is_file() or path.suffix or not isinstance(study, str):
        return path
    for name, file in known.items():
        if name.lower() == study.lower():
            return file
    if study.upper() in QUESTIONS:
        raise BadInput(f"{study} is not available in this version. The shipped studies are: {', '.join(known)}.")
    if path.is_dir():
        raise BadInput(f"{study} is a folder. Give a study's file; or, to go on with one, use `nursery resume`.")
    if not path.exists():
        raise BadInput(f"{study} is neither a file nor a shipped study. {suggestion(path.name, known)}")
    return path


def _draft(path: Path, values: dict[str, Any], seeds: int | None, full: bool, typed: dict[str, Any]) -> Draft:
    if not values:
        raise BadInput("it is empty. Give at least a hypothesis or a number of seeds; docs/studies.md has an example.")
    file = parse(StudyFile, values, "")
    larger = parse(Full, file.full, "full")
    if full and "full" not in values:
        raise BadInput("--full was given, but there is no [full] table. Add one, or use --seeds and --set.")
    _check_fit(file, {*values, *(["set"] if typed or larger.set else [])})
    count = seeds if seeds is not None else larger.seeds if full and larger.seeds else file.seeds
    count = parse(StudyFile, {"seeds": count}, "").seeds
    conditions = _conditions(file)
    if count * len(conditions) > MOST_RUNS:
        raise BadInput(f"it has {count * len(conditions):,} runs, and the limit is {MOST_RUNS:,}. Split it.")
    for name in (name for name in file.needs_model if name not in conditions):
        raise BadInput(f"needs_model names {name!r:.60}, which is not a condition. {suggestion(name, conditions)}")
    shared = _flat(file.set) | (_flat(larger.set) if full else {})
    if any("seed" in settings for settings in (shared, typed, *conditions.values())):
        raise BadInput("seed cannot be set, since every condition plays the same seeds. Give their number as seeds.")
    return Draft(
        name=path.stem.encode(errors="replace").decode(),
        file=file,
        seeds=count,
        rules=tuple(parse(Rule, rule, f"rule[{n}]") for n, rule in enumerate(file.rule)),
        anchor=parse(AnchorOptions, file.anchor, "anchor"),
        home=path.parent,
        shared=shared,
        typed=typed,
        conditions=conditions,
    )


def _check_fit(file: StudyFile, given: set[str]) -> None:
    unfit = (*_NOT_FOR_CHECKS, *(() if file.check == "hygiene" else _NOT_FOR_FIXED_CHECKS)) if file.check else ()
    for key in unfit:
        if key in given:
            raise BadInput(f'a study with check = "{file.check}" has no use for {key}. Remove it.')


def _conditions(file: StudyFile) -> dict[str, dict[str, Any]]:
    if file.conditions and file.grid:
        raise BadInput("it has both [conditions] and [grid]. Keep one.")
    conditions = _grid(_flat(file.grid)) if file.grid else {name: _flat(own) for name, own in file.conditions.items()}
    _check_count(len(conditions))
    for name in conditions:
        if not (name.strip() and name.isprintable() and len(name) <= MOST_NAME) or name == "chance":
            raise BadInput(
                f"{name!r:.60} cannot name a condition. Under [conditions], give it one line of at most {MOST_NAME} "
                'characters, other than "chance".'
            )
    return conditions or {SOLE_CONDITION: {}}


def _grid(axes: dict[str, Any]) -> dict[str, dict[str, Any]]:
    for key, values in axes.items():
        if not (isinstance(values, list) and values):
            raise BadInput(f"grid.{key} is {values!r:.60}, but it should list the values to try, in square brackets.")
    _check_count(math.prod(map(len, axes.values())))
    conditions = {}
    for values in product(*axes.values()):
        settings = dict(zip(axes, values, strict=True))
        name = ", ".join(f"{key}={_label(value)}" for key, value in settings.items())
        if name in conditions:
            raise BadInput(f"the grid has {name} twice. Remove a value, or name the two under [conditions].")
        conditions[name] = settings
    return conditions


def _label(value: object) -> str:
    """A file goes by its name alone, since the name of a condition is published."""
    return value.replace("\\", "/").rstrip("/").rpartition("/")[2] if isinstance(value, str) else json.dumps(value)


def _check_count(conditions: int) -> None:
    if conditions > MOST_CONDITIONS:
        raise BadInput(f"it has {conditions:,} conditions, and the limit is {MOST_CONDITIONS:,}. Split it.")


def _flat(table: Mapping[str, Any], within: str = "") -> dict[str, Any]:
    """Nested and dotted keys mean the same."""
    if within.count(".") > _MOST_DEPTH:
        raise BadInput(f"{within:.60} is nested more deeply than any setting. Remove it.")
    flat: dict[str, Any] = {}
    for key, value in table.items():
        found = _flat(value, f"{within}{key}.") if isinstance(value, Mapping) else {within + key: value}
        for twice in found.keys() & flat.keys():
            raise BadInput(f"{twice} is set twice in one table. Keep one.")
        flat |= found
    return flat
