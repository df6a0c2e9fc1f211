"""What the code offers is named on the page where a reader would look for it."""

import tomllib
from typing import get_args

import pytest
from docs_rig import PAGES, names_in
from rig import ROOT

from nursery_lab.analysis.result import Result
from nursery_lab.cli import app
from nursery_lab.core import kinds
from nursery_lab.core.play import Reason
from nursery_lab.lab.api import prepare
from nursery_lab.learners.neural.options import NeuralOptions
from nursery_lab.learners.player.learner import PlayerOptions


def settings():
    resolved = prepare("shapes", None, None, {})[0].resolved
    return {*resolved, *(key for table in resolved.values() if isinstance(table, dict) for key in table)}


def packages():
    return {file.parent.name for file in (ROOT / "src" / "nursery_lab").glob("*/__init__.py")}


def extras():
    return tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


OFFERED = {
    "commands": (lambda: [command.name for command in app.registered_commands], ["running.md"]),
    "extras": (extras, ["running.md"]),
    "settings": (settings, PAGES),
    "result fields": (lambda: Result.__struct_fields__, ["running.md"]),
    "learners": (lambda: kinds.built_in("learners"), ["learners.md"]),
    "neural options": (
        lambda: NeuralOptions.model_fields | PlayerOptions.model_fields,
        ["learners.md", "curriculum.md"],
    ),
    "refusals": (lambda: get_args(Reason), ["learners.md"]),
    "packages": (packages, ["architecture.md"]),
}


@pytest.mark.parametrize("what", OFFERED)
def test_the_manual_names_all(what):
    offered, pages = OFFERED[what]
    names = set(offered())
    assert names
    assert names - names_in(*pages) == set()
