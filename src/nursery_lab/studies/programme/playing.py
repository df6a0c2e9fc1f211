"""Plays a list of studies into one folder, and takes it up again wherever it stopped."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from nursery_lab.core.errors import BadInput, Interrupted
from nursery_lab.core.extras import require
from nursery_lab.evidence.lock import FolderInUse, locked
from nursery_lab.records.manifest_verification import is_manifest
from nursery_lab.records.study_manifest import ORDERS, STUDIES
from nursery_lab.records.study_verification import is_study, verify_log
from nursery_lab.runs.control.request import Request
from nursery_lab.runs.play import choose_folder
from nursery_lab.runs.secrets import refuse_credentials
from nursery_lab.studies import lifecycle, model_conditions
from nursery_lab.studies.draft import Draft
from nursery_lab.studies.experiments import NEED_A_MODEL, QUALIFYING, QUESTIONS
from nursery_lab.studies.lifecycle import Means
from nursery_lab.studies.manifest import folder_stem, sign_in_place
from nursery_lab.studies.programme.clock import Clock
from nursery_lab.studies.programme.findings import Programme, read_programme
from nursery_lab.studies.programme.report import write_report
from nursery_lab.studies.reading import read_outcome
from nursery_lab.studies.statistics.summary import summarise
from nursery_lab.studies.study_file import read_study

_DEFAULT_MODEL = {"learner.profile": "local"}


class _Orders(msgspec.Struct, frozen=True):
    """What was asked, and in which folder its paths begin. It is removed once the manifest is signed."""

    studies: Sequence[str]
    full: bool
    settings: dict[str, Any]
    within: str


def is_unfinished(folder: Path) -> bool:
    return (folder / ORDERS).is_file()


def begin(
    studies: Sequence[str], out: Path | None, full: bool, settings: Mapping[str, Any], asked: Request, means: Means
) -> Programme:
    orders = _Orders(studies or list(QUESTIONS), full, dict(settings), str(Path.cwd()))
    if out and is_unfinished(out):
        raise BadInput(f"{out} holds a programme that is unfinished. To go on with it: nursery resume {out}")
    folder = choose_folder(out, "programme")
    refuse_credentials(orders.settings)
    _drafts(orders)
    try:
        (folder / STUDIES).mkdir(parents=True)
        (folder / ORDERS).write_bytes(msgspec.json.encode(orders))
    except OSError as error:
        raise BadInput(f"{folder} cannot be written: {error.strerror}. Choose another with --out.") from None
    return go_on(folder, asked, means)


def go_on(given: Path, asked: Request, means: Means) -> Programme:
    """One that is finished is left as it is."""
    if not is_unfinished(given):
        return report(given)
    folder, reason = given.resolve(), None
    with _held(folder) as orders:
        try:
            if not is_manifest(folder):
                _play(folder, _drafts(orders), asked, means)
                sign_in_place(folder)
            (folder / ORDERS).unlink()
        except Interrupted as stop:
            reason = str(stop)
    return report(given, reason)


def report(folder: Path, reason: str | None = None, *, runs: bool = False) -> Programme:
    """With `runs`, every run's evidence is checked too."""
    found, outcomes = read_programme(folder, reason, runs=runs)
    write_report(folder, found, outcomes)
    return found


@contextmanager
def _held(folder: Path) -> Iterator[_Orders]:
    try:
        orders = msgspec.json.decode((folder / ORDERS).read_bytes(), type=_Orders)
    except (OSError, msgspec.DecodeError) as error:
        raise BadInput(f"{folder / ORDERS} cannot be read ({error}). Resume each study in it alone.") from None
    try:
        with locked(folder), chdir(orders.within if Path(orders.within).is_dir() else os.curdir):
            yield orders
    except FolderInUse:
        raise BadInput(f"{folder} is being written by another process. Wait for it, or stop it first.") from None


def _drafts(orders: _Orders) -> list[Draft]:
    drafts = [_draft(name, orders) for name in orders.studies]
    stems = [folder_stem(draft.name) for draft in drafts]
    for twice in (stem for stem in stems if stems.count(stem) > 1):
        raise BadInput(f"Two of the studies are called {twice}. Give each once, under a name of its own.")
    return drafts


def _draft(name: str, orders: _Orders) -> Draft:
    """The tests of the instrument are played as shipped, and a model's settings reach only the studies with one."""
    draft = read_study(name)
    full = orders.full and bool(draft.file.full)
    if draft.name in QUALIFYING or draft.file.check:
        return read_study(name, full=full)
    settings = orders.settings if _models(draft) else model_conditions.without_model_settings(orders.settings)
    draft = read_study(name, full=full, settings=settings)
    if draft.name in NEED_A_MODEL and not any(model_conditions.names_a_model(one) for one in _models(draft)):
        require("local", "transformers", f"Unless you give --set learner.profile=mine.toml, {draft.name}")
        return read_study(name, full=full, settings=_DEFAULT_MODEL | settings)
    return draft


def _models(draft: Draft) -> list[Mapping[str, Any]]:
    return list(filter(model_conditions.seats_a_model, (draft.settings(name).values for name in draft.conditions)))


def _play(folder: Path, drafts: list[Draft], asked: Request, means: Means) -> None:
    places = [_place(folder, draft) for draft in drafts]
    clock = Clock(drafts, [_played(place) for place in places])
    for number, (draft, place) in enumerate(zip(drafts, places, strict=True)):
        if is_study(place) and verify_log(place)[0].sealed:
            continue

        here = _following(means, clock, f"{draft.name} ({number + 1} of {len(drafts)}", number)
        here.tell("checking its originals, and making its plan" if draft.borrowed else "making its plan")
        study = lifecycle.go_on(place, asked, here) if is_study(place) else lifecycle.begin(draft, place, here)
        if not study.result.sealed:
            raise Interrupted(f"{draft.name} is unfinished: {study.result.reason}")
        here.tell(study.result.sentence)
        if draft.name in QUALIFYING and study.result.decision != "supported":
            raise Interrupted(f"the instrument did not pass {draft.name}, so nothing is built on it")


def _following(means: Means, clock: Clock, opening: str, study: int) -> Means:
    return replace(
        means, tell=lambda line: means.tell(f"{opening}, {clock.left()})  {line}"), count=partial(clock.count, study)
    )


def _place(folder: Path, draft: Draft) -> Path:
    """A test of the instrument that failed stays on record, and is tried again beside it."""
    stem = folder_stem(draft.name)
    places = (folder / STUDIES / (stem if number == 1 else f"{stem}.{number}") for number in count(1))
    return next(place for place in places if not (draft.name in QUALIFYING and _failed(place)))


def _failed(place: Path) -> bool:
    if not is_study(place):
        return False
    found, log = verify_log(place)
    return found.ok and found.sealed and summarise(read_outcome(log, found)).decision != "supported"


def _played(place: Path) -> int:
    return len(verify_log(place)[1].results) if is_study(place) else 0
