"""A learner in a process of its own, inside Linux namespaces set up by bubblewrap."""

import os
import re
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from nursery_lab.core import games
from nursery_lab.core.causes import scrub
from nursery_lab.core.errors import BadInput
from nursery_lab.seats.compiled import jax_settings
from nursery_lab.seats.process import KEEP_PAGES, ONE_THREAD, ProcessSeat
from nursery_lab.seats.syscalls import seccomp_filter

_CHECK = """
import os, socket, sys
import nursery_lab.seats.child
assert not os.path.exists(sys.argv[1]), "a file outside the sandbox is visible"
assert os.readlink("/proc/self/ns/net") != sys.argv[2], "the network is shared"
"""
_BY_APPARMOR = re.compile("RTM_NEWADDR|setting up uid map")
_APPARMOR_CURE = (
    "On Ubuntu 24.04 that is AppArmor, which lets it work once it has its profile: "
    "`sudo apt install apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)
_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


@contextmanager
def _enclosed(
    command: Sequence[str], hidden: Sequence[Path], compiled: Path | None = None
) -> Iterator[tuple[list[str], int, dict[str, str]]]:
    """The command inside bubblewrap, a descriptor to pass to it, and its whole environment."""
    environment = (
        ONE_THREAD
        | KEEP_PAGES
        | {
            "PATH": "/usr/bin:/bin",
            "HOME": "/tmp",
            "LANG": "C.UTF-8",
            "MALLOC_ARENA_MAX": "2",  # each arena reserves 64 MB of the address space that the memory cap counts
            "PYTHONPATH": os.pathsep.join(import_path()),
            "PYTHONUSERBASE": os.environ.get("PYTHONUSERBASE") or str(Path.home() / ".local"),
        }
    )
    with tempfile.TemporaryFile(buffering=0) as rules:
        rules.write(seccomp_filter() or b"")
        rules.seek(0)
        bwrap = [shutil.which("bwrap") or "bwrap", *walls(hidden, compiled), "--seccomp", str(rules.fileno())]
        yield [*bwrap, "--", *command], rules.fileno(), environment


@cache
def why_unavailable() -> str | None:
    """Start a real sandbox and look around in it. Returns what stands in the way, and the cure."""
    if sys.platform != "linux" or seccomp_filter() is None:
        return "a sandbox needs Linux on x86-64 or Arm64. Use a Linux machine, virtual machine or WSL 2"
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed. Install version 0.8 or later, as with `apt install bubblewrap`"
    with tempfile.NamedTemporaryFile() as outside:
        check = [sys.executable, "-P", "-c", _CHECK, outside.name, str(Path("/proc/self/ns/net").readlink())]
        try:
            with _enclosed(check, ()) as (command, rules, environment):
                ran = subprocess.run(
                    command,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    pass_fds=[rules],
                    env=environment,
                    timeout=60,
                )
            words = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2] if ran.returncode else None
        except (OSError, subprocess.TimeoutExpired) as error:
            words = type(error).__name__
    if words is None:
        return None
    cure = "It needs version 0.8 or later, and user namespaces allowed"
    if _BY_APPARMOR.search(words) or (_RESTRICTION.exists() and "namespace" in words):
        cure += f". {_APPARMOR_CURE}"
    return f"bubblewrap does not work here ({scrub(words)}). {cure}"


class SandboxSeat(ProcessSeat):
    def __init__(
        self, name: str, turn_seconds: float, memory_mb: int, hidden: Sequence[Path], compiled: Path | None = None
    ) -> None:
        self._memory_mb = memory_mb
        self._hidden = hidden
        self._compiled = compiled
        super().__init__(name, turn_seconds, jax_settings(COMPILED) if compiled else None)

    def _spawn(self, command: list[str], line: int, **options: Any) -> subprocess.Popen[bytes]:
        with _enclosed([*command, str(self._memory_mb)], self._hidden, self._compiled) as (
            enclosed,
            rules,
            environment,
        ):
            # A pipe of its own: a terminal or log file that both seats held would be a route between them.
            options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            process = subprocess.Popen(enclosed, pass_fds=[line, rules], env=environment | self._settings, **options)
        self._relay = threading.Thread(target=_pass_on, args=(process.stdout,), daemon=True)
        self._relay.start()
        return process

    def _status(self) -> int:
        status = super()._status()
        return 128 - status if 128 < status <= 128 + signal.SIGRTMAX else status  # as bubblewrap reports a signal

    def close(self) -> None:
        super().close()
        self._relay.join(5)  # the pipe closes when the last process in the sandbox has gone


def _pass_on(printed: IO[bytes]) -> None:
    with printed:
        while chunk := os.read(printed.fileno(), 2**16):
            with suppress(OSError):
                os.write(2, chunk)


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


def _code(package: Path) -> Iterator[Path]:
    yield from sorted(file for file in package.glob("*.py") if file.is_file())
    for inner in sorted(package.glob("*/__init__.py")):
        yield from _code(inner.parent)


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


def can_import(package: str) -> bool:
    """Whether a seat finds this top-level package, if the lab does."""
    spec = find_spec(package)
    places = [*(spec.submodule_search_locations or ()), *([spec.origin] if spec.has_location else ())] if spec else []
    return all(any(Path(place).is_relative_to(shown) for shown in _shown()) for place in filter(None, places))


def walls(hidden: Iterable[Path], compiled: Path | None) -> list[str]:
    """Bubblewrap's arguments. `hidden` are the operator's files and folders, wherever they lie."""
    arguments = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "seat"]
    arguments += ["--proc", "/proc", "--dev", "/dev"]
    for scratch in ("/tmp", "/dev/shm"):
        arguments += ["--size", str(_SCRATCH_BYTES), "--tmpfs", scratch]
    for path in _shown():
        arguments += ["--ro-bind", str(path), str(path)]
    for folder in games.folders_with_learners():  # only the code, since runs and data may lie beside it
        for file in _code(folder):
            arguments += ["--ro-bind", str(file), str(file)]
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
