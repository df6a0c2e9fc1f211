"""Undoes the wrapping that models and servers put round a call's name and arguments. No value is corrected."""

import re
from dataclasses import dataclass
from typing import Any

from nursery_lab.models.literals import MOST_DEPTH, Cursor, Unreadable, checked, whole
from nursery_lab.models.requests import Tool

ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "params", "action_input", "tool_input")

_PREFIX = r"(?:to=)?(?:[\w-]+[.:/])*(?:\w+__)?"
_SUFFIX = r"(?:[:_]\d+)?(?:\(\))?(?:[ .]?(?:json|commentary|analysis)|\.call)*(?:\s*[<\[].*)?"
_PADDING = re.compile(r"(?:\s|```\w{0,20}|<[^<>\s]{1,40}>)*+")
_LEAKED_MARKUP = re.compile(r"[<>\n]")
_MOST_ENCODINGS = 3


@dataclass(frozen=True)
class Call:
    """A call as it was written. `fault` says why it could not be read."""

    name: str
    arguments: Any
    forms: tuple[str, ...]
    fault: str = ""


class Several(Exception):
    """One call's arguments hold those of several."""


def is_named(name: str, tool: Tool) -> bool:
    """Whether this is the tool's name, perhaps with a namespace, an index or leaked markup."""
    pattern = _PREFIX + re.escape(tool.name) + _SUFFIX
    return len(name) < 200 and bool(re.fullmatch(pattern, name.strip(" \t\r\n\"'`"), re.A | re.I | re.S))


def properties_of(tool: Tool) -> dict[str, Any]:
    found = tool.schema.get("properties")
    return found if isinstance(found, dict) else {}


def unwrap(call: Call, tool: Tool) -> tuple[dict[str, Any], list[str]]:
    """The arguments, and the recoveries that they needed. Raises Unreadable or Several."""
    if call.fault:
        raise Unreadable(call.fault)
    forms = [] if call.name == tool.name else ["decorated_name"]
    arguments = {} if call.arguments is None else call.arguments
    for times in range(_MOST_ENCODINGS):
        if isinstance(arguments, str):
            forms += ["encoded_twice"] * bool(times)
            arguments = _decode(arguments, forms)
    if isinstance(arguments, list) and arguments and all(isinstance(item, dict) for item in arguments):
        if len(arguments) > 1:
            raise Several
        arguments = arguments[0]
        forms.append("wrapped_arguments")
    if not isinstance(arguments, dict):
        raise Unreadable("its arguments have no names")
    arguments = _without_envelope(checked(arguments), tool, forms)
    restored = _restore(arguments, tool.schema, tool.schema, forms)
    return checked(restored), forms


def _decode(text: str, forms: list[str]) -> Any:
    cursor = Cursor(text)
    before = cursor.match(_PADDING)
    value = cursor.value() if cursor.peek() else {}
    after = cursor.match(_PADDING)
    if re.match(r",?\s*\{", text[cursor.at : cursor.at + 40]):
        raise Several
    if cursor.peek():
        raise Unreadable("more follows the end of its arguments")
    forms += ["loose_literals"] * cursor.loose
    forms += ["wrapped_arguments"] * any(padding and padding[0].strip() for padding in (before, after))
    return value


def _without_envelope(arguments: dict[str, Any], tool: Tool, forms: list[str]) -> dict[str, Any]:
    if arguments.keys() & properties_of(tool).keys():
        return arguments
    keys = [key for key in arguments if not (key == "name" and arguments[key] == tool.name)]
    if len(keys) == 1 and keys[0] in (*ARGUMENT_KEYS, "properties", tool.name):
        inner = arguments[keys[0]]
        inner = _decode(inner, forms) if isinstance(inner, str) else inner
        if isinstance(inner, dict):
            forms.append("wrapped_arguments")
            return inner
    return arguments


def _restore(value: Any, schema: Any, root: dict[str, Any], forms: list[str], depth: int = 0) -> Any:
    """Decodes a string that stands where the schema allows none, if it spells a value of a type that is allowed."""
    if depth > MOST_DEPTH:
        raise Unreadable(f"it nests more than {MOST_DEPTH} deep")
    branches = _branches(schema, root)
    if isinstance(value, str) and (types := _types(branches)) and "string" not in types:
        try:
            decoded = whole(value)
        except Unreadable:
            return value
        if not types & _TYPE_NAMES.get(type(decoded), set()):
            return value
        value = decoded
        forms.append("value_as_text")
    if isinstance(value, list):
        items = next((branch["items"] for branch in branches if "items" in branch), None)
        return [_restore(item, items, root, forms, depth + 1) for item in value]
    if isinstance(value, dict):
        known = {key: part for branch in branches for key, part in branch.get("properties", {}).items()}
        for key in value:
            if key not in known and _LEAKED_MARKUP.search(key):
                raise Unreadable(f"markup has leaked into the key {key!a:.60}")
        return {key: _restore(item, known.get(key), root, forms, depth + 1) for key, item in value.items()}
    return value


_TYPE_NAMES: dict[type, set[str]] = {
    list: {"array"},
    dict: {"object"},
    int: {"integer", "number"},
    float: {"number"},
    bool: {"boolean"},
    type(None): {"null"},
}


def types_of(key: str, tool: Tool) -> set[str]:
    """The JSON types that the tool allows for one argument; none if it does not say."""
    return _types(_branches(properties_of(tool).get(key), tool.schema))


def _types(branches: list[dict[str, Any]]) -> set[str]:
    named = [branch.get("type", "string") for branch in branches]
    return {kind for kinds in named for kind in (kinds if isinstance(kinds, list) else [kinds])}


def _branches(schema: Any, root: dict[str, Any], depth: int = 0) -> list[dict[str, Any]]:
    if not isinstance(schema, dict) or depth > 4:
        return []
    if isinstance(reference := schema.get("$ref"), str):
        return _branches(root.get("$defs", {}).get(reference.rpartition("/")[2]), root, depth + 1)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [branch for choice in choices for branch in _branches(choice, root, depth + 1)]
    return [schema]
