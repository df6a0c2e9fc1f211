"""What the code offers is named on the page where a reader would look for it."""

import re
import tomllib
from typing import get_args

import pytest
import typer
from docs_rig import PAGES, names_in
from rig import ROOT

from nursery_lab import Carrier, Learner, World
from nursery_lab.analysis.result import Result
from nursery_lab.cli import app
from nursery_lab.core import kinds
from nursery_lab.core.play import Reason
from nursery_lab.export import tables as frames
from nursery_lab.learners.policy.options import NeuralOptions
from nursery_lab.learners.policy.torch_learner import TorchOptions
from nursery_lab.runs.api import prepare


def settings():
    resolved = prepare("shapes", None, None, {})[0].resolved
    return {*resolved, *(key for table in resolved.values() if isinstance(table, dict) for key in table)}


def kinds_and_their_settings(group, base):
    for kind in kinds.built_in(group):
        yield kind
        yield from kinds.find(group, kind, base, "kind").Options.model_fields


def packages():
    return {file.parent.name for file in (ROOT / "src" / "nursery_lab").glob("*/__init__.py")}


def extras():
    return tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


OFFERED = {
    "commands": (lambda: [command.name for command in app.registered_commands], ["running.md"]),
    "extras": (extras, ["running.md"]),
    "settings": (settings, PAGES),
    "worlds": (lambda: kinds_and_their_settings("worlds", World), PAGES),
    "carriers": (lambda: kinds_and_their_settings("channel", Carrier), PAGES),
    "learners' settings": (lambda: kinds_and_their_settings("learners", Learner), PAGES),
    "tables": (frames.names, ["export.md"]),
    "result fields": (lambda: Result.__struct_fields__, ["running.md"]),
    "learners": (lambda: kinds.built_in("learners"), ["learners.md"]),
    "neural options": (
        lambda: NeuralOptions.model_fields | TorchOptions.model_fields,
        ["learners.md", "mechanisms.md", "egg.md"],
    ),
    "refusals": (lambda: get_args(Reason), ["learners.md"]),
    "packages": (packages, ["development.md"]),
}


@pytest.mark.parametrize("what", OFFERED)
def test_the_manual_names_all(what):
    offered, pages = OFFERED[what]
    names = set(offered())
    assert names
    assert names - names_in(*pages) == set()


def test_the_manual_names_every_flag():
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts if flag[:2] == "--"}
    assert "--json" in flags
    assert (
        flags - {flag for page in PAGES.values() for flag in re.findall(r"--[\w-]+", page.read_text("utf-8"))} == set()
    )
