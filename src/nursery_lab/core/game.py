"""What a game declares about itself. A declaration is only text, so reading it loads none of the game."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args

from nursery_lab.core.errors import BadInput

Scale = Literal["yes_or_no", "share", "difference", "amount", "any"]
"""What a measure can be: 0 or 1; from 0 to 1; from -1 to 1; 0 or more; or anything."""


@dataclass(frozen=True)
class Analysis:
    """An analysis that a run gets when its world or carrier names it in `readings`.

    read: a function of a `Record` and a `Trial` or `None`, which gives a `Reading` or `None`.
    findings, measures: those that a study's rule may name. A measure goes by the last part of its name.
    section, style: a Jinja template and a style sheet for the report. With no template, the report lists the lines.
    tables: for each, a function of a `Record` and the phases wanted, which gives a `Table`.
    check: a function of the world and the resolved settings, which raises `BadInput` before any play.
    instance: a function of a `Record`, called after `instance_after` rounds. It gives an id that no other run of the
        operator may have, in letters and digits; or `None`.
    forms: the carriers that name it send drawn forms, which the general findings then group by likeness.
    """

    read: str
    findings: tuple[str, ...] = ()
    measures: Mapping[str, Scale] = field(default_factory=dict)
    section: str | None = None
    style: str | None = None
    tables: Mapping[str, str] = field(default_factory=dict)
    check: str | None = None
    instance: str | None = None
    instance_after: int = 0
    forms: bool = False

    def __post_init__(self) -> None:
        scales = get_args(Scale)
        if not isinstance(self.measures, Mapping) or any(scale not in scales for scale in self.measures.values()):
            raise BadInput(f"An Analysis has measures={self.measures!r:.80}. Map each to one of: {', '.join(scales)}.")
        if isinstance(self.findings, str):
            raise BadInput(f'An Analysis has findings="{self.findings}". Give a tuple of names.')


@dataclass(frozen=True)
class Game:
    """The `GAME` in a package's `__init__.py`. Code is named as `module:name`, and files by path, within the package.

    package: its `__name__`.
    notices: a module whose `ALWAYS` are sentences that every output of a run with one of its analyses must carry, and
        of a study in one of its worlds. It may add to them with `of_run(manifest)`, and reword them with
        `of_study(joint)`, where `joint` are the conditions in which seats share gradients.
    variants: by a world's or carrier's `game`, the classes that stand for general kinds of learner in it.
    presets, studies: folders of TOML files, each known by its name.
    """

    package: str
    worlds: Mapping[str, str] = field(default_factory=dict)
    carriers: Mapping[str, str] = field(default_factory=dict)
    learners: Mapping[str, str] = field(default_factory=dict)
    analyses: Mapping[str, Analysis] = field(default_factory=dict)
    variants: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    notices: str | None = None
    presets: str = "presets"
    studies: str = "studies"

    @property
    def folder(self) -> Path:
        return Path(sys.modules[self.package].__path__[0])

    @property
    def built_in(self) -> bool:
        return self.package.partition(".")[0] == "nursery_lab"

    def files(self, folder: Literal["presets", "studies"]) -> dict[str, Path]:
        found = self.folder.joinpath(getattr(self, folder)).glob("*.toml")
        return {file.stem: file for file in found if not file.name.startswith(".")}

    def load(self, place: str) -> Any:
        """What `module:name` names; or, with no name, the module."""
        home, _, name = place.partition(":")
        module = import_module(f"{self.package}.{home}")
        return getattr(module, name) if name else module
