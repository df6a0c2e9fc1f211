"""Settings that give a world, carrier or learner as a Python class, and not by its name."""

import ast
import inspect
import linecache
import logging
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from textwrap import dedent
from typing import Any

from nursery_lab.core import kinds, live
from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import File
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.secrets import refuse_credentials_in
from nursery_lab.seats.sandbox import can_import

_CHOOSER = re.compile(r"world\.kind|channel\.carrier|learner\.(\w+\.)?kind")

_log = logging.getLogger("nursery_lab")


class GivenClasses:
    """In `settings`, a class is `file.py:Class` if running that file gives the same class, and is otherwise live."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._sources: dict[str, File] = {}
        self._in_process: str | None = None
        self.settings: dict[str, Any] = self._named(settings, "")

    def _named(self, value: Any, key: str) -> Any:
        if isinstance(value, Mapping):
            return {name: self._named(item, f"{key}.{name}".lstrip(".")) for name, item in value.items()}
        if not _CHOOSER.fullmatch(key) or isinstance(value, str | Path):
            return value
        if not isinstance(value, type):
            raise BadInput(f"{key} is a {type(value).__name__}, but it should be a name in quotes, or a class itself.")
        if (obstacle := _why_not_a_file(value)) is None:
            return f"{inspect.getfile(value)}:{value.__name__}"
        if source := "\n\n".join(filter(None, map(_source, _lineage(value)))):
            self._sources[key] = File(f"The class {value.__name__}", source.encode())
            refuse_credentials_in(self._sources[key])
        if key.startswith("learner."):
            self._in_process = f"{key} is the class {value.__name__}, which can run only in this process: {obstacle}"
        return live.hold(value)

    def isolated(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        """The experiment's values, with the isolation that the classes allow. One that is named is never lowered."""
        if self._in_process is None:
            return values
        cure = "Save it, with all that it needs, in one file"
        if (wanted := values.get("isolation", "auto")) in ("process", "sandbox"):
            raise BadInput(f'isolation is "{wanted}", but {self._in_process}. {cure}; or set isolation = "inline".')
        if values.get("replay") == "solo":
            raise BadInput(f'replay is "solo", but {self._in_process}. {cure}; or set replay = true.')
        if wanted != "auto":
            return values
        _log.warning('%s. So the isolation is "inline". %s, to get more.', self._in_process, cure)
        return {**values, "isolation": "inline"}

    def recorded(self, experiment: Experiment) -> Experiment:
        """With the source of each live class, for a reader. It is never run."""
        return replace(experiment, files=experiment.files | self._sources)


def _why_not_a_file(given: type) -> str | None:
    module = sys.modules.get(given.__module__)
    path = Path(getattr(module, "__file__", None) or "")
    spec = getattr(module, "__spec__", None)
    being_run = given.__module__ == "__main__" or spec is None or getattr(spec, "_initializing", False)
    if being_run or path.suffix != ".py" or not path.is_file():
        return "it was defined in a notebook, or in the script that is running"
    if getattr(module, given.__name__, None) is not given:
        return f"it is not at the top level of {path.name} as that was last imported"
    try:
        source = path.read_bytes()
        for name in _imports(source):
            if not name or not can_import(name):
                return f"{path.name} imports {name or 'from its own package'}, which a seat cannot"
        afresh = getattr(kinds.run_file(path.name, source), given.__name__)
    except Exception as error:
        return f"{path.name} raises {type(error).__name__} when it is run by itself"
    if live.fingerprint(afresh) != live.fingerprint(given):
        return f"it, or something that it reads, is not as {path.name} makes it"
    return None


def _imports(source: bytes) -> Iterator[str]:
    """Top-level packages. A relative import has no name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "" if node.level else str(node.module).partition(".")[0]


def _lineage(given: type) -> list[type]:
    return [one for one in reversed(given.__mro__) if one.__module__ == given.__module__]


def _source(given: type) -> str:
    """`inspect` finds no class of a notebook, but the code of a method knows its cell."""
    for member in vars(given).values():
        if inspect.isfunction(method := inspect.unwrap(member) if inspect.isfunction(member) else None):
            lines = linecache.getlines(method.__code__.co_filename)
            for start in reversed(range(min(method.__code__.co_firstlineno, len(lines)))):
                if re.match(rf"\s*class {re.escape(given.__name__)}\b", lines[start]):
                    return dedent("".join(inspect.getblock(lines[start:])))
    try:
        return dedent(inspect.getsource(given))
    except (OSError, TypeError):
        return ""
