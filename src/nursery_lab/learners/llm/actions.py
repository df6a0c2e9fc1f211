"""A model's only actions. One schema is sent as the tool, put into words for the prompt, and checks the call."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nursery_lab.core.marks import mark_name
from nursery_lab.core.play import Verb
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
        yield f"- {name} ({field['description']}{optional}): {allowed(field)}"


def allowed(field: Schema) -> str:
    if names := field.get("enum"):
        return f"{names[0]} to {names[-1]}" if len(names) > _MOST_LISTED else ", ".join(names)
    match field["type"]:
        case "array":
            count = "exactly" if field["minItems"] == field["maxItems"] else "up to"
            return f"a list of {count} {field['maxItems']} from {allowed(field['items'])}"
        case "object":
            return " with ".join(f"{name} ({allowed(part)})" for name, part in field["properties"].items())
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
