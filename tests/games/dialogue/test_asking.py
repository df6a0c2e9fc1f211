import pytest
from rig import SMALL

import nursery_lab

TESTS = {"schedule.probes": ["seen", "ambiguous", "ambiguous.mute_back", "clear"], "schedule.test_episodes": 600}


def repair(folder, kind):
    return nursery_lab.run("repair", out=folder, settings=SMALL | TESTS | {"learner.kind": kind}).result


def test_a_pair_that_names_what_it_lacks_asks(tmp_path):
    result = repair(tmp_path, "oracle")
    assert result.findings["asks"].status == "pass"
    assert result.readings["asking"].measures["question"] > 0.9


def test_a_checksum_needs_its_back_channel_and_mends_every_scene_but_asks_nothing(tmp_path):
    result = repair(tmp_path, "checksum")
    assert result.readings["contrasts"].measures["ambiguous.success"] == 1
    assert (result.findings["repairs"].status, result.findings["asks"].status) == ("pass", "fail")
    assert result.readings["asking"].measures == {"doubt": 0, "question": 0, "answer": 0}


def test_answers_that_vary_at_random_do_not_depend_on_the_question(tmp_path):
    result = repair(tmp_path, "random")
    assert result.findings["asks"].status == "fail"
    assert result.readings["asking"].measures["answer"] == pytest.approx(0, abs=0.15)
