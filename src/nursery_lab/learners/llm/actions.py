"""A model's only actions. One schema is sent as the tool, put into words for the prompt, and checks the call."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jsonschema import Draft202012Validator

from nursery_lab.core.marks import mark_name
from nursery_lab.core.play import Reason, Verb
from nursery_lab.core.prose import flaw, one_line
from nursery_lab.models.reading import excerpt
from nursery_lab.models.requests import Tool

Schema = dict[str, Any]

_TOOLS: dict[Verb, tuple[str, str]] = {
    "speak": ("emit", "Send a message to your partner."),
    "display": ("display", "Show a display to your partner."),
    "act": ("select", "Make your choice."),
    "reflect": ("note", "Write in your private ledger."),
}
_MOST_TEXT = 160
_MOST_FEATURES = 16
_MOST_PARTS = 4
_MOST_LISTED = 4


@dataclass(frozen=True)
class Fault:
    """`notice` is for the model, and `detail` for the researcher."""

    reason: Reason
    notice: str
    detail: str


def tool_for(verb: Verb, limits: Mapping[str, int], choices: int, features: Sequence[str]) -> Tool:
    """`limits` are those of the channel that it sends on, or else listens to."""
    if "bytes" in limits:
        return _prose_tool(verb, limits["bytes"], choices)
    symbol = {"type": "string", "enum": [mark_name(mark) for mark in range(limits["symbols"])]}
    length, fields = limits["length"], {}
    if verb in ("speak", "display"):
        repeats = f", each at most {limits['max_repeats']} times" * (limits["max_repeats"] < length)
        fields["symbols"] = _list(f"what you send{repeats}", symbol, length, length)
    elif verb == "act":
        fields["choice"] = _choice(choices)
    if features:
        feature = {"type": "string", "enum": sorted(features)}
        meaning = _list("what the message stands for; none if unknown", feature, 0, min(len(features), _MOST_FEATURES))
        fields["features"] = meaning
    fields["confidence"] = {"description": "in that meaning", "type": "number", "minimum": 0, "maximum": 1}
    required = list(fields)
    for name, words in (("observed", "the evidence"), ("inferred", "your hypothesis")):
        fields[name] = {"description": words, "type": "string", "maxLength": _MOST_TEXT}
    if features and length > 1:
        position = {"type": "integer", "minimum": 1, "maximum": length}
        part = object_of({"position": position, "feature": feature}, ["position", "feature"])
        fields["parts"] = _list("what single positions stand for", part, 0, min(length, _MOST_PARTS))
    return Tool(*_TOOLS[verb], object_of(fields, required))


def _prose_tool(verb: Verb, most_bytes: int, choices: int) -> Tool:
    """Prose has no marks to make claims about."""
    if verb == "act":
        return Tool(*_TOOLS[verb], object_of({"choice": _choice(choices)}, ["choice"]))
    name, words = ("inferred", "your hypothesis") if verb == "reflect" else ("text", "what you send")
    return Tool(
        *_TOOLS[verb], object_of({name: {"description": words, "type": "string", "maxLength": most_bytes}}, [name])
    )


def _choice(choices: int) -> Schema:
    return {"description": "your choice", "type": "integer", "minimum": 1, "maximum": choices}


def _list(description: str, items: Schema, least: int, most: int) -> Schema:
    return {"description": description, "type": "array", "items": items, "minItems": least, "maxItems": most}


def object_of(fields: Mapping[str, Schema], required: list[str]) -> Schema:
    return {"type": "object", "properties": dict(fields), "required": required, "additionalProperties": False}


def in_words(tool: Tool) -> Iterator[str]:
    yield f"Your action: {tool.name}. {tool.description}"
    for name, field in tool.schema["properties"].items():
        optional = "" if name in tool.schema["required"] else ", optional"
        yield f"- {name} ({field['description']}{optional}): {_allowed(field)}"


def _allowed(field: Schema) -> str:
    if names := field.get("enum"):
        return f"{names[0]} to {names[-1]}" if len(names) > _MOST_LISTED else ", ".join(names)
    match field["type"]:
        case "array":
            count = "exactly" if field["minItems"] == field["maxItems"] else "up to"
            return f"a list of {count} {field['maxItems']} from {_allowed(field['items'])}"
        case "object":
            return " with ".join(f"{name} ({_allowed(part)})" for name, part in field["properties"].items())
        case "string":
            return f"up to {field['maxLength']} characters"
    return f"a {'whole ' * (field['type'] == 'integer')}number from {field['minimum']} to {field['maximum']}"


def largest(field: Schema) -> Any:
    """The longest value that a schema allows, give or take the words of its texts."""
    if "enum" in field:
        return field["enum"][-1]
    if field["type"] == "object":
        return {name: largest(part) for name, part in field["properties"].items()}
    if field["type"] == "array":
        return [largest(field["items"])] * field["maxItems"]
    return "word " * (field["maxLength"] // 5) if field["type"] == "string" else field["maximum"]


def fault_in(arguments: Mapping[str, Any], tool: Tool) -> Fault | None:
    """The first field at fault. Nothing is corrected: a look-alike symbol is simply not in the schema."""
    fields = tool.schema["properties"]
    for name, field in fields.items():
        missing = name not in arguments
        error = None if missing else next(Draft202012Validator(field).iter_errors(arguments[name]), None)
        if error or (missing and name in tool.schema["required"]):
            given = "missing" if missing else f"{excerpt(ascii(arguments[name]), 60)}"
            notice = f"{name} was {given}; it must be {_allowed(field)}"
            detail = f"{name}: {excerpt(ascii(error.message), 200) if error else 'missing'}"
            return Fault(_reason(name, error.validator if error else "required"), notice, detail)
    if extra := sorted(set(arguments) - set(fields)):
        return Fault("bad_note", f"give only {', '.join(fields)}", f"fields that it has not: {excerpt(ascii(extra))}")
    return None


def fault_in_move(tool: Tool, max_repeats: int, arguments: Mapping[str, Any]) -> Fault | None:
    """For a tool from `tool_for`: also what its schema cannot say."""
    text = tool.schema["properties"].get("text")
    if fault := (text and fault_in_text(arguments, text["maxLength"])) or fault_in(arguments, tool):
        return fault
    if math.isnan(arguments.get("confidence", 0)):
        return Fault("bad_note", "confidence must be a number from 0 to 1", "confidence: NaN")
    for symbol, copies in Counter(arguments.get("symbols", ())).most_common(1):
        if copies > max_repeats:
            words = f"{symbol} stands {copies} times, and the most is {max_repeats}"
            return Fault("too_repetitive", words, f"symbols: {words}")
    return None


def fault_in_text(arguments: Mapping[str, Any], most_bytes: int) -> Fault | None:
    """For the field `text`. It is never cut to fit."""
    text = arguments.get("text")
    if not (isinstance(text, str) and (line := one_line(text))):
        return Fault("no_move", "text must hold some words", f"text: {excerpt(ascii(text), 60)} holds no words")
    if (reason := flaw(line, most_bytes)) == "too_long":
        size = len(line.encode())
        words = f"text is too long; cut it to {len(line) * most_bytes // size} characters or fewer"
        return Fault(reason, words, f"text: {size:,} bytes, and the most is {most_bytes:,}")
    return reason and Fault(reason, "text must be plain words", "text: it holds a control character")


def _reason(name: str, broken: str) -> Reason:
    if name not in ("symbols", "choice"):
        return "no_note" if broken == "required" else "bad_note"
    if broken == "required":
        return "no_move"
    lengths: dict[str, Reason] = {"minItems": "too_short", "maxItems": "too_long"}
    return lengths.get(broken, "unknown_mark" if name == "symbols" else "unknown_choice")
