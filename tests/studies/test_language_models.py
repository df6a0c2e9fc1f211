import json

import pytest
from llm_rig import competent, llm_settings
from model_rig import model_server
from rig import nursery, set_flags
from studies.study_rig import small_study

pytestmark = pytest.mark.slow


def test_e10_tells_a_pair_with_memory_from_the_same_pair_without(tmp_path):
    small = {"schedule.rounds": 16, "schedule.batch": 1, "schedule.probes": ["seen"], "schedule.test_episodes": 40}
    with model_server(competent) as server:
        settings = llm_settings(server, **small)
        dry = nursery("study", "E10", "--seeds", 3, "--dry-run", "--json", *set_flags(settings))
        assert server.requests == []
        done = small_study("E10", tmp_path / "out", seeds=3, settings=settings)
    assert "at most 192 model calls" in json.loads(dry.stdout)["conditions"]["memory"]["note"]
    assert (done.result.ok, {run.track for run in done.result.runs}) == (True, {"pretrained"})
    success = {"memory": [], "no_memory": []}
    for run in done.result.runs:
        success[run.condition].append(run.measures["success.seen"])
    assert (min(success["memory"]) > 0.7, max(success["no_memory"]) < 0.45) == (True, True), success
