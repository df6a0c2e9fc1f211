import json
from pathlib import Path

import pytest

from nursery_lab.models.replies import read_reply
from nursery_lab.models.requests import Tool

EMIT = Tool("emit", "", {"type": "object", "properties": {"symbols": {"type": "array", "items": {"type": "string"}}}})
CASES = [json.loads(line) for line in Path(__file__).with_name("model-replies.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("strict", [False, True])
def test_each_sample_reply_is_read_as_expected(case, strict):
    reading = read_reply("chat", case["http_status"], json.dumps(case["body"]).encode(), EMIT, strict=strict)
    if strict and case["name"] in ("pythonic_list_after_prose", "deepseek_markers_in_reasoning"):
        assert (reading.arguments, reading.whose) == (None, "model")
    elif call := case["expect"].get("call"):
        assert (reading.outcome, reading.name, reading.arguments) == ("call", call["name"], call["arguments"])
        assert (reading.forms == ("native",)) == (case["name"] in ("native", "lookalike_symbol"))
    else:
        assert (reading.outcome, reading.arguments) == (case["expect"]["failure"], None)
        assert reading.whose
        assert reading.diagnosis
