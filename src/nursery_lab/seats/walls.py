"""What a sandbox holds: the system's libraries, this Python and its packages, all read-only, and nothing else."""

import os
import site
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import all_suffixes
from pathlib import Path

from nursery_lab.core.errors import BadInput

COMPILED = "/compiled"

_PACKAGE = Path(__file__).parents[1]
_SYSTEM = ("/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/sys/devices/system/cpu", "/nix/store")
_OF_A_PREFIX = ("bin", "lib", "lib64", "pyvenv.cfg")  # never the whole: projects live in /usr/src and beside venvs
_SCRATCH_BYTES = 512 * 2**20


def import_path() -> list[str]:
    """Where the lab's Python finds packages, apart from its own folders and the running script's."""
    given = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *_editable()]
    return list(dict.fromkeys([str(_PACKAGE.parent), *(str(Path(entry).resolve()) for entry in given if entry)]))


def _site_folders() -> list[str]:
    return [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]


def _editable() -> Iterator[str]:
    for folder in _site_folders():
        for listing in sorted(Path(folder).glob("*.pth")):
            yield from (line for line in listing.read_text(errors="replace").splitlines() if line in sys.path)


def _importable(folder: Path) -> Iterator[Path]:
    """A folder on the import path may be a whole project, with its runs and data. Only its code is shown."""
    for child in sorted(folder.iterdir()) if folder.is_dir() else ():
        if child.name.endswith((*all_suffixes(), ".dist-info")) or os.path.exists(child / "__init__.py"):  # noqa: PTH110
            yield child


def _interpreter() -> Iterator[Path]:
    """Each link on the way to the real program."""
    path = Path(sys.executable)
    while path.is_symlink():
        path = path.parent / path.readlink()
        yield from (path.parent.parent / part for part in _OF_A_PREFIX)


@cache
def _shown() -> tuple[Path, ...]:
    prefixes = ("/usr", "/usr/local", sys.base_prefix, os.path.realpath(sys.base_prefix), sys.prefix)
    wanted = [*map(Path, (*_SYSTEM, *_site_folders())), _PACKAGE, *_interpreter()]
    wanted += [Path(prefix, part) for prefix in prefixes for part in _OF_A_PREFIX]
    wanted += [child for folder in import_path() for child in _importable(Path(folder))]
    found = {Path(os.path.normpath(path)) for path in wanted if os.path.exists(path)}  # noqa: PTH110
    return tuple(sorted(path for path in found if found.isdisjoint(path.parents)))


def walls(hidden: Iterable[Path], compiled: Path | None) -> list[str]:
    """Bubblewrap's arguments. `hidden` are the operator's files and folders, wherever they lie."""
    arguments = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "seat"]
    arguments += ["--proc", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):
        arguments += ["--size", str(_SCRATCH_BYTES), "--tmpfs", scratch]
    for path in _shown():
        arguments += ["--ro-bind", str(path), str(path)]
    if compiled:
        arguments += ["--ro-bind-try", str(compiled), COMPILED]
    for secret in (path.resolve() for path in hidden):
        for path in _shown():
            if not secret.is_relative_to(path.resolve()):
                continue
            if not secret.is_file():
                raise BadInput(f"{secret} lies inside {path}, which sandboxed learners can read. Put it elsewhere.")
            arguments += ["--ro-bind", "/dev/null", str(path / secret.relative_to(path.resolve()))]
    return [*arguments, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp"]
