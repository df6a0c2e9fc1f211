"""Classes that exist only in this Python process, such as those of a notebook. No code is ever loaded for one."""

import dis
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from hashlib import sha256
from itertools import count
from logging import Logger
from types import CodeType, FunctionType, MethodType, ModuleType

from pydantic import BaseModel

from nursery_lab.core.errors import BadInput

# With no second colon and no slash, so that a stored kind cannot pass for a live one and then be read as a file's.
_KIND = re.compile(r"<live>:(?P<name>\w+)(?:@(?P<digest>[0-9a-f]{12}))?(?:-\d+)?")
_BOOKKEEPING = re.compile(r"__\w+__|_abc_\w+|model_config")

_held: dict[str, type] = {}


def is_live(kind: object) -> bool:
    return bool(_KIND.fullmatch(str(kind)))


def hold(given: type, name: str | None = None) -> str:
    """The kind under which `find` gives this class from now on."""
    stem = "<live>:" + (name or re.sub(r"\W", "_", given.__name__) + "@" + fingerprint(given))
    kinds = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(kind for kind in kinds if _held.setdefault(kind, given) is given)


@contextmanager
def holding(given: type, name: str) -> Iterator[str]:
    kind = hold(given, name)
    try:
        yield kind
    finally:
        del _held[kind]


def find(kind: str, key: str) -> type:
    """After a restart, the class of that name in `__main__` will do, if it is as it was."""
    named = _KIND.fullmatch(kind)
    assert named
    if kind in _held:
        return _held[kind]
    again = vars(sys.modules["__main__"]).get(named["name"])
    if isinstance(again, type) and fingerprint(again) == named["digest"]:
        return again
    raise BadInput(
        f"{key} is the class {named['name']:.80}, which was given from a notebook or script, and "
        f"{'has changed since' if again else 'is not defined here'}. Define it as it was, with the values that it "
        "reads, and go on from Python. A run of a class that is saved in a file needs only its folder."
    )


def fingerprint(given: type) -> str:
    """Of a class's code, and of all that the code reads from the class's module, as they are now."""
    return sha256(repr(_outline(given, given.__module__, {})).encode()).hexdigest()[:12]


def _outline(value: object, home: str, met: dict[int, object]) -> object:
    """Plain values, alike for two copies of one module. What belongs to another module is only named."""
    if isinstance(value, str | bytes | int | float | complex | None):
        return repr(value)
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, set | frozenset):
        return sorted(repr(_outline(item, home, {})) for item in value)
    if not isinstance(value, tuple):
        if id(value) in met:
            return list(met).index(id(value))
        met[id(value)] = value  # kept, so that no other takes its id
    parts = _parts(value, home)
    return _pickled(value) if parts is None else [_outline(part, home, met) for part in parts]


def _parts(value: object, home: str) -> list[object] | None:
    match value:
        case list() | tuple():
            return list(value)
        case dict():
            return list(value.items())
        case CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case FunctionType() if value.__module__ == home or value.__closure__:  # a decorator's wrapper has a closure
            names = _names(value.__code__) if value.__module__ == home else ()
            read = [(name, value.__globals__[name]) for name in names if name in value.__globals__]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *_enclosed(value), *read]
        case classmethod() | staticmethod():
            return [value.__func__]
        case MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget, value.fset]
        case cached_property():
            return [value.func]
        case partial():
            return [value.func, value.args, value.keywords]
        case Logger():
            return []
        case type() if value.__module__ == home:
            own = [pair for pair in vars(value).items() if _is_authored(*pair)]
            fields = value.model_fields.items() if issubclass(value, BaseModel) else ()
            return [value.__name__, *value.__bases__, *own, *((name, one.default) for name, one in fields)]
    if getattr(wrapped := getattr(value, "__wrapped__", None), "__module__", None) == home:  # cached, or compiled
        return [wrapped]
    return [type(value), vars(value)] if type(value).__module__ == home and hasattr(value, "__dict__") else None


def _is_authored(name: str, value: object) -> bool:
    return isinstance(value, FunctionType) or not _BOOKKEEPING.fullmatch(name)


def _names(code: CodeType) -> Iterator[str]:
    yield from (one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _enclosed(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # not yet assigned
            continue


def _pickled(value: object) -> str:
    """Nothing is ever unpickled. What cannot be pickled is like nothing else."""
    try:
        return sha256(pickle.dumps(value)).hexdigest()
    except Exception:
        return object.__repr__(value)
