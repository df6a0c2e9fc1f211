"""`egg_values.jsonl` holds small languages, with the values that EGG at commit 54eb11c gives for them."""

import json
from pathlib import Path

import numpy as np
import pytest

from nursery_lab.metrics.disentanglement import bosdis, posdis
from nursery_lab.metrics.topsim import topsim
from nursery_lab.metrics.usage import entropy_bits

LANGUAGES = [json.loads(line) for line in Path(__file__).with_name("egg_values.jsonl").read_text().splitlines()]
METRICS = {"topsim": topsim, "posdis": posdis, "bosdis": bosdis, "entropy_bits": lambda _, said: entropy_bits(said)}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language["name"])
def test_the_value_is_eggs(language, metric):
    score = METRICS[metric](np.array(language["meanings"]), np.array(language["messages"]))
    if language[metric] is None:
        assert (score.value, score.reason) == (None, "every message is the same")
    else:
        assert score.value == pytest.approx(language[metric], abs=1e-5)
