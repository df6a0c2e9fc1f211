"""One tool, its call in several spellings, and ways to read a reply to it."""

import json

from model_rig import reply_body

from nursery_lab.models.replies import read_reply
from nursery_lab.models.requests import Tool

APIS = ("chat", "responses", "anthropic")
SCHEMA = {
    "type": "object",
    "properties": {
        "symbols": {"type": "array", "items": {"type": "string"}},
        "gloss": {"type": "string"},
        "claims": {"type": "array", "items": {"$ref": "#/$defs/Claim"}},
    },
    "required": ["symbols"],
    "$defs": {"Claim": {"type": "object", "properties": {"weight": {"anyOf": [{"type": "number"}, {"type": "null"}]}}}},
}
EMIT = Tool("emit", "", SCHEMA)
WANTED = {"symbols": ["S03", "S11"]}
LIST = '["S03", "S11"]'
ARGS = json.dumps(WANTED)
CALL = json.dumps({"name": "emit", "arguments": WANTED})
TAGGED = f"<tool_call>{CALL}</tool_call>"
INVOKE = f'<invoke name="emit">\n<parameter name="symbols">{LIST}</parameter>\n</invoke>'
PYTHON = f"emit(symbols={LIST})"


def wide(text):
    return text.replace("|", "\N{FULLWIDTH VERTICAL LINE}")


def read(api="chat", strict=False, **parts):
    return read_body(reply_body(api, **parts), api, strict=strict)


def read_body(body, api="chat", status=200, strict=False):
    raw = body if isinstance(body, bytes) else json.dumps(body).encode()
    return read_reply(api, status, raw, EMIT, strict=strict)


def message(finish="stop", **fields):
    return {"choices": [{"message": fields, "finish_reason": finish}]}
