"""Finds calls that a server left in the text, in each model family's own markup.

The search never goes back: after a failure it goes on from the fault. Every pattern is bounded or possessive.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from nursery_lab.models.calls import ARGUMENT_KEYS, Call, is_named, properties_of, types_of
from nursery_lab.models.literals import Cursor, Unreadable, put, whole
from nursery_lab.models.requests import Tool

MOST_CANDIDATES = 5000

_BAR = "[|\N{FULLWIDTH VERTICAL LINE}]"
_GAP = r"\s{0,40}+"
_NAME = r"(?P<name>[\w.:/-]{1,100}+)"
_SPACE_OF_TAG = rf"(?:{_BAR}DSML{_BAR} ?|\w{{1,20}}[:_])?"
_TOKEN = rf"<{_BAR}[^<>\s]{{1,40}}>"

# A name, and then the arguments as one literal.
_HEADERS = (
    ("deepseek", rf"<{_BAR}tool▁call▁begin{_BAR}>(?:function{_TOKEN})?{_GAP}{_NAME}{_GAP}(?:{_TOKEN})?"),
    ("kimi", rf"<\|tool_call_begin\|>{_GAP}{_NAME}{_GAP}<\|tool_call_argument_begin\|>"),
    ("mistral", rf"\[TOOL_CALLS\]{_GAP}{_NAME}(?:\[CALL_ID\]\w{{1,40}})?(?:\[ARGS\]|(?={_GAP}\{{))"),
    (
        "harmony",
        rf"(?:(?:assistant)?(?:commentary|analysis) |assistant |\b)to=(?P<name>[\w.-]{{1,100}}+)"
        rf"(?:{_GAP}(?:{_TOKEN}|commentary|analysis|json|code)){{0,6}}(?={_GAP}\{{)",
    ),
    ("gemma", r"\bcall:(?P<name>[\w.:-]{1,100}+)(?=\{)"),
    ("function_tag", rf"<function={_NAME}>?(?={_GAP}\{{)"),
    ("tool_call_tags", rf"<tool_call>{_GAP}{_NAME}(?={_GAP}\{{)"),
    ("react", rf"^Action: ?{_NAME}{_GAP}Action Input:"),
)
_BEFORE_LITERAL = re.compile(rf"{_GAP}(?:```(?:json)?)?")

# A name, and then each argument between tags of its own.
_TAGGED = (
    ("function_xml", rf"<function(?:=| name=)[\"']?{_NAME}[\"']?>"),
    ("invoke_xml", rf"<{_SPACE_OF_TAG}invoke name=[\"']{_NAME}[\"']>"),
    ("arg_key_xml", rf"<{_SPACE_OF_TAG}tool_call>{_GAP}{_NAME}(?={_GAP}<{_SPACE_OF_TAG}arg_key>|{_GAP}</tool_call>)"),
)
_PARAMETER = re.compile(
    rf"{_GAP}(?:<{_SPACE_OF_TAG}param(?:eter)?(?:=| name=)[\"']?([^<>\"']{{1,100}})[\"']?[^<>]{{0,40}}>"
    rf"|<{_SPACE_OF_TAG}arg_key>([^<>]{{1,100}})</{_SPACE_OF_TAG}arg_key>{_GAP}<{_SPACE_OF_TAG}arg_value>"
    r"|<(?!function|invoke|tool_call)(\w{1,100})>)"
)
_END_OF_VALUE = re.compile(
    rf"</{_SPACE_OF_TAG}(?:param(?:eter)?|arg_value)>|(?=<parameter=|</function>)|</(\w{{1,100}})>"
)
_END_OF_CALL = re.compile(rf"{_GAP}</[^<>]{{1,100}}>")

# What may stand just before a JSON or Python call, and shows that the model meant it as one.
_MARKERS = (
    ("mistral", r"\[TOOL_CALLS\]"),
    ("python_tag", r"<\|python_(?:tag|start)\|>"),
    ("tool_code", r"```tool_(?:code|call)s?(?:\s+print\()?"),
    ("tool_call_tags", r"<[^<>\s/]{0,12}(?:tool|function)[_▁]?(?:call|use|s\b)[^<>\s]{0,20}>(?:\s*```\w*)?"),
    ("vendor_marker", r"<\|(?:START_ACTION|action_start|plugin|tools_prefix)\|>|functools|\[TOOL_REQUEST\]"),
)
_MARKER = re.compile("(?:" + "|".join(f"(?P<{form}>{text})" for form, text in _MARKERS) + r")\s*\[?\s*\Z", re.I)
_FENCE = re.compile(r"```\w*\s*\[?\s*\Z")
_NO_VALUES = re.compile(r"[^\W\d]{0,40}+(?:,[\w, ]{1,80}+|\.\.\.)?\)")  # the tool is spoken of, as in emit(symbols)
_NAME_KEYS = ("name", "tool_name", "tool", "function", "function_name", "action", "recipient_name")
_LOOKS_LIKE_A_CALL = re.compile(r"\{\s*[\"']?(?:name|tool_name|tool_calls|function|arguments)[\"']?\s*:")


@dataclass(frozen=True)
class Found:
    call: Call
    start: int
    end: int
    marked: bool
    """Whether it is in a model's markup for calls, rather than plain JSON or Python."""


def find_calls(text: str, tool: Tool) -> Iterator[Found]:
    """Everything that is written like a call, whole or broken, whether or not it was meant."""
    search, openers = _openers(tool.name)
    cursor = Cursor(text)
    for _ in range(MOST_CANDIDATES):
        if not (hit := search.search(text, cursor.at)):
            return
        form, opener = next((form, found) for form, pattern in openers if (found := pattern.match(text, hit.start())))
        cursor = Cursor(text, opener.end())
        if form == "json":
            yield from _json_calls(cursor, tool)
        elif form == "pythonic":
            yield from _python_call(cursor, opener, tool)
        else:
            yield _headed_call(cursor, opener, form, tool)
        cursor.at = max(cursor.at, hit.start() + 1)
    fault = f"the text has more than {MOST_CANDIDATES} things that start like a call"
    yield Found(Call(tool.name, None, (), fault), len(text), len(text), marked=True)


@lru_cache(maxsize=32)
def _openers(name: str) -> tuple[re.Pattern[str], list[tuple[str, re.Pattern[str]]]]:
    own = rf"(?P<name>(?:\w{{1,30}}\.)?{re.escape(name)})"
    openers = (
        *_HEADERS,
        *_TAGGED,
        ("name_as_tag", rf"<{own}>(?={_GAP}[<{{])"),
        ("name_then_json", rf"^(?:>>>)?{own}:?(?={_GAP}\{{)"),
        ("pythonic", rf"(?<![\w.]){own}\("),
        ("pythonic", rf"(?<![\w.])(?P<name>[\w.]{{1,100}}+)\((?={_GAP}\w{{1,100}}+ ?=)"),
        ("json", rf"(?=\{{{_GAP}(?:[\"']|\w{{1,100}}+ ?:))"),
    )
    search = "|".join(pattern.replace("?P<name>", "?:") for _, pattern in openers)
    return re.compile(search, re.M), [(form, re.compile(pattern, re.M)) for form, pattern in openers]


def _headed_call(cursor: Cursor, opener: re.Match[str], form: str, tool: Tool) -> Found:
    arguments, fault = None, ""
    try:
        if form in dict(_TAGGED) or form == "name_as_tag":
            arguments = _tagged_arguments(cursor, tool)
        else:
            cursor.match(_BEFORE_LITERAL)
            arguments = cursor.value()
    except Unreadable as error:
        fault = str(error)
    forms = (form, "loose_literals") if cursor.loose and form != "gemma" else (form,)
    return Found(Call(opener["name"], arguments, forms, fault), opener.start(), cursor.at, form != "name_then_json")


def _tagged_arguments(cursor: Cursor, tool: Tool) -> Any:
    arguments: dict[str, Any] = cursor.value() if cursor.peek() == "{" else {}
    while parameter := cursor.match(_PARAMETER):
        key = (parameter[1] or parameter[2] or parameter[3]).strip()
        ends = _END_OF_VALUE.finditer(cursor.text, cursor.at)
        end = next((end for end in ends if end[1] in (None, parameter[3])), None)
        cursor.at = end.end() if end else len(cursor.text)
        if not end:
            raise Unreadable(f"it ends inside {key!a}")
        value = cursor.text[parameter.end() : end.start()].strip()
        if "string" not in types_of(key, tool):
            with suppress(Unreadable):
                value = whole(value)
        put(arguments, key, value)
    if not cursor.match(_END_OF_CALL):
        raise Unreadable("its tags are not closed")
    return arguments


def _marker(text: str, start: int) -> str | None:
    found = _MARKER.search(text[max(0, start - 80) : start])
    return found.lastgroup if found else None


def _python_call(cursor: Cursor, opener: re.Match[str], tool: Tool) -> Iterator[Found]:
    name, start = opener["name"], opener.start()
    marker = _marker(cursor.text, start)
    listed = re.search(r"(?:\[|\),)\s*\Z", cursor.text[max(0, start - 40) : start])
    if not (marker or listed or is_named(name, tool)):
        return
    if not marker and properties_of(tool) and _NO_VALUES.match(cursor.text, cursor.at):
        return
    arguments: dict[str, Any] = {}
    fault = ""
    forms = [marker, "pythonic"] if marker else ["pythonic"]
    try:
        positional, arguments = cursor.call_arguments()
        keys = list(properties_of(tool))
        if len(positional) == 1 and not arguments and isinstance(positional[0], dict):
            arguments = positional[0]
        elif len(positional) > len(keys):
            raise Unreadable("its arguments have no names")
        elif positional:
            forms.append("positional")
            for key, value in zip(keys, positional, strict=False):
                put(arguments, key, value)
    except Unreadable as error:
        fault = str(error)
    if marker == "tool_code" and cursor.text.startswith(")", cursor.at):
        cursor.at += 1
    yield Found(Call(name, arguments, tuple(forms), fault), start, cursor.at, marked=bool(marker))


def _json_calls(cursor: Cursor, tool: Tool) -> Iterator[Found]:
    text, start = cursor.text, cursor.at
    marker = _marker(text, start)
    form = marker or ("fenced_json" if _FENCE.search(text[max(0, start - 80) : start]) else "json")
    try:
        value = cursor.value()
    except Unreadable as error:
        opening = text[start : start + 120]
        first_key = re.match(r"\{\s*[\"']?(\w*)", opening)
        if marker or _LOOKS_LIKE_A_CALL.match(opening) or (first_key and first_key[1] in properties_of(tool)):
            yield Found(Call(tool.name, None, (form,), str(error)), start, cursor.at, marked=bool(marker))
        return
    forms = (form, "loose_literals") if cursor.loose else (form,)
    calls = list(_enveloped(value, tool, forms))
    if marker and not calls:
        calls = [Call(tool.name, None, forms, "it names no tool")]
    yield from (Found(call, start, cursor.at, marked=bool(marker)) for call in calls)


def _enveloped(value: Any, tool: Tool, forms: tuple[str, ...]) -> Iterator[Call]:
    if isinstance(value, list):
        for item in value:
            yield from _enveloped(item, tool, forms)
    if not isinstance(value, dict) or not value:
        return
    known = properties_of(tool).keys()
    outer = {key: item for key, item in value.items() if key not in known}
    for key in ("tool_calls", "tool_call", "tool_uses", "function_call", "function"):
        if isinstance(outer.get(key), dict | list):
            yield from _enveloped(outer[key], tool, forms)
            return
    name_key = next((key for key in _NAME_KEYS if isinstance(value.get(key), str)), None)
    arguments_key = next((key for key in ARGUMENT_KEYS if key in outer), None)
    if name_key and arguments_key:
        arguments = value[arguments_key]
        # The tool's own declaration, repeated back, has the same keys as a call.
        if not (isinstance(arguments, dict) and arguments.get("type") == "object" and "properties" in arguments):
            yield Call(value[name_key], arguments, (*forms, *["encoded_twice"] * isinstance(arguments, str)))
    elif name_key in outer and is_named(value[name_key], tool) and "description" not in outer:
        rest = {key: item for key, item in value.items() if key != name_key}
        yield Call(value[name_key], rest, (*forms, "flat_call"))
    elif len(outer) == len(value) == 1 and is_named(name := next(iter(value)), tool):
        yield Call(name, value[name], (*forms, "name_as_key"))
    elif value.keys() & known and value.keys() >= set(tool.schema.get("required", ())):
        yield Call(tool.name, value, (*forms, "bare_arguments"))
