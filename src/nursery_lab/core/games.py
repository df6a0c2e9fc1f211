"""Finds the games: those installed under an entry point, and those in the folders that `NURSERY_GAMES` names.

A stored run only ever chooses among these, by name. Nothing in its folder can add one.
"""

import logging
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Literal

from nursery_lab.core.causes import describe
from nursery_lab.core.errors import BadInput
from nursery_lab.core.game import Analysis, Game

FOLDERS = "NURSERY_GAMES"
HOW_TO_ADD = f"install its game, or name the game's folder in {FOLDERS}"

_log = logging.getLogger("nursery_lab")

GENERAL = Game(
    "nursery_lab",
    carriers={"tokens": "carriers.tokens:Tokens", "prose": "carriers.prose:Prose"},
    learners={
        "neural": "learners.policy.neural:Neural",
        "linear": "learners.policy.neural:Linear",
        "transformer": "learners.policy.neural:Transformer",
        "frozen": "learners.policy.mechanisms:Frozen",
        "episodic": "learners.policy.mechanisms:Episodic",
        "rewarded": "learners.policy.mechanisms:Rewarded",
        "intrinsic": "learners.policy.mechanisms:Intrinsic",
        "self_supervised": "learners.policy.mechanisms:SelfSupervised",
        "joint": "learners.policy.joint:Joint",
        "llm": "learners.llm.learner:Llm",
        "human": "learners.llm.learner:Human",
        "urn": "learners.urn:Urn",
        "random": "learners.random:Random",
        "oracle": "learners.oracle:Oracle",
        "fixed": "learners.fixed:Fixed",
        "planted": "learners.planted:Planted",
    },
    analyses={
        "contrasts": Analysis(
            "analysis.readings.contrasts:read",
            measures={"success": "share", "spoiled": "share", "fall": "difference"},
            section="report/templates/readings/contrasts.html",
        ),
        "drift": Analysis(
            "analysis.readings.drift:read",
            findings=("stable",),
            measures={
                **dict.fromkeys(("changes", "first_change"), "amount"),
                **dict.fromkeys(("kept", "early_scenes", "early_messages"), "share"),
                **dict.fromkeys(("terms_changed", "recorded", "false_alarms"), "share"),
                "ledger_skill": "difference",
            },
            section="report/templates/readings/drift.html",
            style="report/templates/readings/drift.css",
        ),
        "population": Analysis(
            "analysis.readings.population:read",
            findings=("one_code",),
            measures={"dialects": "amount", **dict.fromkeys(("largest", "success", "to_committed"), "share")},
            section="report/templates/readings/population.html",
        ),
        "generations": Analysis(
            "analysis.readings.generations:read",
            measures={
                **dict.fromkeys(("first_success", "last_success", "kept"), "share"),
                **dict.fromkeys(("first_topsim", "last_topsim"), "difference"),
                "topsim_gain": "any",
            },
            section="report/templates/readings/generations.html",
            style="report/templates/readings/generations.css",
        ),
        "teaching": Analysis(
            "analysis.readings.generations:read_teaching",
            measures={"teachability": "share", "last_success": "share", "episodes_to_learn": "amount"},
        ),
        "partners": Analysis(
            "analysis.readings.partners:read",
            measures=dict.fromkeys(("before", "at_once", "adapted", "kept"), "share"),
            section="report/templates/readings/partners.html",
        ),
    },
    studies="studies/shipped",
)
"""What the lab offers to every game."""


def games() -> tuple[Game, ...]:
    """No two of them offer the same name."""
    return _with_folders(_named_folders())


def analyses(names: Iterable[str] | None = None) -> dict[str, tuple[Game, Analysis]]:
    """Those of `names` that are to be had, in that order; or else all."""
    every = {name: (game, analysis) for game in games() for name, analysis in game.analyses.items()}
    return every if names is None else {name: every[name] for name in names if name in every}


def analysis_of_forms(readings: Iterable[str]) -> str | None:
    """The one by which a carrier says that its messages are drawn forms."""
    return next((name for name, (_, analysis) in analyses(readings).items() if analysis.forms), None)


def slip_in(error: BaseException) -> str | None:
    """The error in a sentence, with the last line that it passed in a game that is not built in; if it passed one."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        for game in games():
            if game.built_in or not (file := Path(frame.filename)).is_relative_to(game.folder):
                continue
            if "site-packages" not in (place := file.relative_to(game.folder.parent)).parts:
                what = f"{type(error).__name__}: {error}"[:500].rstrip(".")
                return f"{place}, line {frame.lineno}: {what}."
    return None


def files(folder: Literal["presets", "studies"]) -> dict[str, Path]:
    found = {name: file for game in games() for name, file in game.files(folder).items()}
    return dict(sorted(found.items(), key=lambda item: item[1].name))


def folders_with_learners() -> list[Path]:
    """The named folders that a seat may need."""
    return [folder for folder in _named_folders() if _from_folder(folder).learners]


def _named_folders() -> tuple[Path, ...]:
    named = filter(None, os.environ.get(FOLDERS, "").split(os.pathsep))
    return tuple(dict.fromkeys(Path(folder).expanduser().resolve() for folder in named))


@cache
def _with_folders(folders: tuple[Path, ...]) -> tuple[Game, ...]:
    found = list(_installed())
    for folder in folders:
        if all(game.folder.resolve() != folder for game in found):
            found.append(_admitted(_from_folder(folder), found, f"{FOLDERS}: {folder}"))
    return tuple(found)


@cache
def _installed() -> tuple[Game, ...]:
    """Another's game that is broken is left out, so that it costs no run that does not need it."""
    from importlib.metadata import entry_points  # slow to import, and seldom needed

    points = entry_points(group="nursery_lab.games")
    own = [point for point in points if point.module.partition(".")[0] == GENERAL.package]
    if not own:
        raise BadInput("Nursery Lab's games are not registered, as after the update of a checkout. Install it again.")
    found = [GENERAL, *(point.load() for point in own)]
    for point in sorted((point for point in points if point not in own), key=lambda point: point.name):
        try:
            found.append(_admitted(point.load(), found, point.value))
        except (Exception, SystemExit) as error:
            _log.warning("The installed game %s is left out: %s", point.name, describe(error))
    return tuple(found)


@cache
def _from_folder(folder: Path) -> Game:
    """Under a name of its own, so that a folder called `random` or `json` hides nothing."""
    name, file = f"nursery_game_{sha256(bytes(folder)).hexdigest()[:12]}", folder / "__init__.py"
    spec = spec_from_file_location(name, file, submodule_search_locations=[str(folder)])
    if not (spec and spec.loader and os.path.isfile(file)):  # noqa: PTH113 (it never raises)
        raise BadInput(f"{FOLDERS} names {folder}, which has no __init__.py. Name the folder of a game.")
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise BadInput(f"{FOLDERS}: {file} could not be loaded: {describe(error)}") from None
    if not isinstance(game := getattr(module, "GAME", None), Game) or game.package != name:
        raise BadInput(f"{FOLDERS}: {file} declares no game. Write GAME = Game(__name__, ...) in it.")
    return game


def _admitted(game: object, others: Iterable[Game], where: str) -> Game:
    """A name that two games offered could give a run the rules of one and the analysis of the other."""
    if not isinstance(game, Game):
        raise BadInput(f"{where} is not a nursery_lab.Game. Name the GAME of a package.")
    taken = {(what, name.lower()) for other in others for what, name in _offers(other)}
    for what, name in _offers(game):
        if (what, name.lower()) in taken:
            raise BadInput(f"{where} has the {what} {name!r}, and that name is taken. Give it another.")
    return game


def _offers(game: Game) -> Iterator[tuple[str, str]]:
    offered: dict[str, Iterable[str]] = {
        "world": game.worlds,
        "carrier": game.carriers,
        "learner": game.learners,
        "analysis": game.analyses,
        "table": [name for analysis in game.analyses.values() for name in analysis.tables],
        "preset": game.files("presets"),
        "study": game.files("studies"),
    }
    return ((what, name) for what, names in offered.items() for name in names)
