"""Checks every condition and rule of a draft, and resolves it into the plan that is signed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec

from nursery_lab.core import frames
from nursery_lab.core.errors import Aborted, BadInput
from nursery_lab.core.options import File
from nursery_lab.evidence.limits import PIECE_BYTES
from nursery_lab.lab.anchoring import check_anchoring
from nursery_lab.lab.experiment import Experiment, build_experiment
from nursery_lab.lab.seating import choose_isolation, seat_maker, seated, start_learners
from nursery_lab.lab.secrets import refuse_secrets
from nursery_lab.lab.settings import Settings
from nursery_lab.records.study_entries import Condition, Plan, seeds_of
from nursery_lab.studies.borrowing import left_out
from nursery_lab.studies.comparisons import comparison_warnings, setting_of
from nursery_lab.studies.draft import Draft
from nursery_lab.studies.executors.jobs import rebuild
from nursery_lab.studies.model_conditions import seats_a_model, testable
from nursery_lab.studies.originals import cite_originals
from nursery_lab.studies.rule_checks import check_measures, check_rules

_MOST_PLAN_BYTES = PIECE_BYTES - 2**16


@dataclass(frozen=True)
class Planned:
    """`blobs` are the input files, by their SHA-256."""

    plan: Plan
    blobs: dict[str, bytes]


def plan_study(draft: Draft, folder: Path) -> Planned:
    """Raises `BadInput`. It writes no study; `folder` is only kept from the learners' sight."""
    check_rules(draft)
    check_anchoring(draft.anchor)
    seed, warnings = seeds_of(draft.file.stage, 1)[0], list(_overridden(draft))
    resolver = _Resolver(draft, seed, folder)
    played = _played(draft)
    rules = testable(draft.rules, played, draft.not_run)
    for name in played:  # all the quick checks come before the first slow one
        with _naming(draft, name):
            built = resolver.build(name)
            warnings += check_measures(draft, name, built)
            if built.coupling:
                warnings.append(f"{name} has weaker isolation: one host fills both seats, with {built.coupling}.")
    conditions = {}
    for name in played:
        with _naming(draft, name):
            conditions[name] = resolver.resolve(name)
    if draft.borrowed:
        cited = cite_originals(draft, conditions)
        rules, warnings = [*cited.rules], [*cited.warnings, *left_out(draft), *warnings]
    file = draft.file
    plan = Plan(
        name=draft.name,
        title=file.title or draft.name,
        hypothesis=file.hypothesis,
        stage=file.stage,
        seeds=draft.seeds,
        primary="" if file.check or draft.borrowed else file.primary,
        alpha=file.alpha,
        rules=[rule.model_dump(mode="json") for rule in rules],
        conditions=conditions,
        check=file.check,
        anchor=draft.anchor.model_dump(mode="json"),
        design=draft.design(),
        warnings=[*warnings, *([] if file.check else comparison_warnings(conditions, rules))],
        not_run=draft.not_run,
    )
    if len(stored := msgspec.json.encode(plan)) > _MOST_PLAN_BYTES:
        raise BadInput(f"The plan is larger than the limit of {PIECE_BYTES >> 20} MB. Use fewer conditions.")
    return Planned(msgspec.json.decode(stored, type=Plan), resolver.blobs)


def _played(draft: Draft) -> list[str]:
    for name in draft.file.needs_model:
        if not seats_a_model(draft.settings(name).values):
            raise BadInput(f'{draft.name}: needs_model names {name}, which seats none. Give it learner.kind = "llm".')
    if not (played := [name for name in draft.conditions if name not in draft.not_run]):
        raise BadInput(f"{draft.name}: every condition needs a model. Give one, as --set learner.profile=mine.toml.")
    return played


@contextmanager
def _naming(draft: Draft, name: str) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        where = f", condition {name}" if len(draft.conditions) > 1 else ""
        raise BadInput(f"{draft.name}{where}: {error}") from None


def _open_file(home: Path, key: str, path: str) -> File:
    return Settings("", {}, home, ()).open(key, path)


class _Resolver:
    """Opens each file once, and tries each distinct seating once."""

    def __init__(self, draft: Draft, seed: int, folder: Path) -> None:
        self._draft, self._seed, self._folder = draft, seed, folder
        self._open = cache(_open_file)
        self._loaded: dict[str, dict[str, frames.Loaded]] = {}
        self.blobs: dict[str, bytes] = {}

    def build(self, name: str) -> Experiment:
        given = self._draft.settings(name)

        def opener(key: str, path: str) -> File:
            return self._open(self._draft.home_of(name, key, given), key, path)

        return build_experiment(given.values | {"seed": self._seed}, opener)

    def resolve(self, name: str) -> Condition:
        if self._draft.file.check not in (None, "hygiene"):
            return Condition({}, {}, {})
        built = self.build(name)
        check_anchoring(built.anchor)
        resolved = built.with_learners(self._seat(built))
        refuse_secrets(resolved)
        # Runs are built from the resolved settings, which name their files under keys of their own.
        used = rebuild(resolved, {key: file.content for key, file in built.files.items()}).files
        files = {key: sha256(file.content).hexdigest() for key, file in used.items()}
        self.blobs |= {files[key]: file.content for key, file in used.items()}
        experiment = {key: value for key, value in resolved.items() if key != "seed"}
        return Condition({key: setting_of(experiment, key) for key in self._draft.conditions[name]}, experiment, files)

    def _seat(self, built: Experiment) -> dict[str, frames.Loaded]:
        """Only a learner's own code knows its options, and whether it can play this game."""
        seating = sha256(repr((built.loads, built.setup("a"), built.isolation)).encode()).hexdigest()
        make_seat = seat_maker(choose_isolation(built.isolation), built, self._folder)
        if seating not in self._loaded:
            with seated(built, make_seat) as (seats, self._loaded[seating]), suppress(Aborted):
                if not self._draft.file.check:  # an audit plays stand-ins
                    start_learners(seats)
        return self._loaded[seating]


def _overridden(draft: Draft) -> Iterator[str]:
    for key in draft.typed:
        if own := [name for name, settings in draft.conditions.items() if key in settings]:
            yield f"--set {key} does not reach the conditions that set it themselves: {', '.join(own):.200}."
