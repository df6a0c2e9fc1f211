"""General code names no game, and games use only what an outsider may."""

import ast
import re
import subprocess
import sys

import pytest
from docs_rig import names_in
from rig import ROOT

from nursery_lab import Analysis, Game, toolkit
from nursery_lab.core import games

PACKAGE = ROOT / "src" / "nursery_lab"
# Those of the second line are words that general code uses in other senses.
ORDINARY = {
    "reference", "reconstruction", "leaky",  # the default game's worlds that take a user's objects
    "bytes", "displays", "glyphs", "place", "plain", "roles", "sequence", "strokes", "tones", "transcript",
}  # fmt: skip


def names_of_games():
    for game in (game for game in games.games() if game.built_in and game is not games.GENERAL):
        yield game.package.rpartition(".")[2]
        yield from (*game.worlds, *game.carriers, *game.learners, *game.analyses)
        yield from (name for analysis in game.analyses.values() for name in analysis.tables)


def naming(text, python=True):
    """The imports of a game; and the strings that are, or that hold as a key, one of its names."""
    names = "|".join(set(names_of_games()) - ORDINARY)
    if not python:
        return re.findall(rf"""["'#](?:{names})["']""", text)
    nodes = list(ast.walk(ast.parse(text)))
    modules = [f"{node.module}.{one.name}" for node in nodes if isinstance(node, ast.ImportFrom) for one in node.names]
    modules += [one.name for node in nodes if isinstance(node, ast.Import) for one in node.names]
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    keys = [string for string in strings if " " not in string and not string.startswith("core.signs")]
    found = [key for key in keys if re.search(rf"(?<![\w-])({names})(?![\w-])|\bgames\.\w+\.", key)]
    return found + [module for module in modules if module.startswith("nursery_lab.games")]


@pytest.mark.slow
def test_no_general_module_names_a_game():
    files = [file for file in PACKAGE.rglob("*") if file.suffix in (".py", ".html", ".js")]
    general = [file for file in files if not file.is_relative_to(PACKAGE / "games")]
    found = {file.name: named for file in general if (named := naming(file.read_text(), file.suffix == ".py"))}
    assert {name for name in found.pop("toolkit.py") if "games.reference.world" not in name} == set()  # a base world
    assert set(found.pop("repertoire.py")) == {"signs"}  # the name of an array in stored snapshots
    assert found == {}


@pytest.mark.parametrize(
    "planted",
    [
        'if "cipher" in readings: pass',
        "from nursery_lab.games.affect import world",
        "from nursery_lab import games",
        r'SHARES = r"readings\.(drift|negotiation)\.x"',
        'PLACE = "games.dialogue.actions:Place"',
    ],
)
def test_a_planted_name_is_found(planted):
    assert naming(planted)
    assert naming('{% if "signs" in readings %}', python=False)
    assert not naming('"""A cipher is decided."""\nkind = "decipher"')


def test_every_place_that_a_game_declares_exists():
    for game in games.games():
        places = [*game.worlds.values(), *game.carriers.values(), game.notices]
        places += [place for kinds in game.variants.values() for place in kinds.values()]
        for one in game.analyses.values():
            places += [one.read, one.check, one.instance, *one.tables.values()]
            assert all((game.folder / path).is_file() for path in (one.section, one.style) if path)
        assert all(game.load(place) for place in places if place)


def test_declarations_load_nothing_of_their_games():
    program = "import sys, nursery_lab.toolkit, nursery_lab.core.games as g; g.games(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "nursery_lab.games.cipher" in loaded
    assert [name for name in loaded if name == "numpy" or re.match(r"nursery_lab\.games\.\w+\.", name)] == []


def test_the_toolkit_holds_only_what_games_use_and_the_manual_names_it_all():
    nodes = [node for file in (PACKAGE / "games").rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module == toolkit.__name__]
    assert {one.name for node in imports for one in node.names} == set(toolkit.__all__)
    assert all(hasattr(toolkit, name) for name in toolkit.__all__)
    offered = {*toolkit.__all__, *Game.__dataclass_fields__, *Analysis.__dataclass_fields__}
    assert offered - names_in("games.md") == set()
