"""A seccomp filter for what namespaces leave shared.

Both sandboxes see the same read-only libraries. A lock on one of those files, a watch on it, or a question about
whether it is in memory would let two learners signal through it. So would the kernel's keyrings.
"""

import errno
import platform
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    """Numbers from the kernel's `audit.h` and system-call tables."""

    audit: int
    fcntl: int
    flock: int
    denied: tuple[int, ...]  # inotify_add_watch, fanotify_init, mincore, add_key, request_key, keyctl


_MACHINES = {
    "x86_64": _Machine(0xC000003E, 72, 73, (254, 300, 27, 248, 249, 250)),
    "aarch64": _Machine(0xC00000B7, 25, 32, (27, 262, 232, 217, 218, 219)),
}
_DENIED_EVERYWHERE = (425, 451)  # io_uring_setup, which makes calls that no filter sees; cachestat
_X32 = 0x40000000
_TAKE_LOCK = (6, 7, 37, 38)  # F_SETLK, F_SETLKW, and their open-file forms
_LOOK = (5, 36, 1024, 1026)  # F_GETLK, F_OFD_GETLK, F_SETLEASE, F_NOTIFY

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _SECOND_ARGUMENT = 0, 4, 24  # offsets in `struct seccomp_data`
_ALLOW = 0x7FFF0000
_PRETEND = 0x00050000  # "error 0": a library that locks its own private files goes on working
_DENY = _PRETEND | errno.EPERM


def _instruction(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("<HBBI", code, if_true, if_false, value)


def _answer(values: tuple[int, ...], result: int) -> list[bytes]:
    return [_instruction(_IF_EQUAL, value, 0, 1) + _instruction(_RETURN, result) for value in values]


def seccomp_filter() -> bytes | None:
    """Classic BPF for this processor; `None` where its numbers are not known."""
    if (machine := _MACHINES.get(platform.machine())) is None:
        return None
    return b"".join(
        [
            _instruction(_LOAD, _ARCHITECTURE),
            _instruction(_IF_EQUAL, machine.audit, 1, 0),
            _instruction(_RETURN, _DENY),
            _instruction(_LOAD, _NUMBER),
            _instruction(_IF_AT_LEAST, _X32, 0, 1),
            _instruction(_RETURN, _DENY),
            *_answer((*machine.denied, *_DENIED_EVERYWHERE), _DENY),
            *_answer((machine.flock,), _PRETEND),
            _instruction(_IF_EQUAL, machine.fcntl, 1, 0),
            _instruction(_RETURN, _ALLOW),
            _instruction(_LOAD, _SECOND_ARGUMENT),
            *_answer(_TAKE_LOCK, _PRETEND),
            *_answer(_LOOK, _DENY),
            _instruction(_RETURN, _ALLOW),
        ]
    )
