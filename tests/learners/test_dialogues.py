import numpy as np
import pytest
from rig import entries, planted, small_run

import nursery_lab


@pytest.mark.slow
def test_a_pair_learns_to_place_things_and_its_ledgers_say_how(tmp_path):
    settings = {"isolation": "inline", "schedule.test_episodes": 400}
    result = nursery_lab.run("place", out=tmp_path, settings=settings).result
    assert min(way.value for way in result.success["seen"].values()) > 0.8
    assert (result.track, result.findings["listening"].status) == ("ungrounded", "pass")
    assert (result.findings["ledger_predicts"].status, result.findings["shared"].status) == ("pass", "pass")


@pytest.mark.parametrize("world", ["Affect", "Repair", "Negotiation", "Cipher"])
def test_it_plays_any_script_that_has_rewards(tmp_path, world):
    result = small_run(tmp_path, {"world.kind": planted(world, "worlds"), "learner.kind": "neural"}).result
    assert (result.disposition, result.refusals) == ("valid", {})


def test_it_can_end_a_message_early_but_never_too_early(tmp_path):
    settings = {"world.kind": "place", "learner.kind": "neural", "channel.min_length": 1, "channel.symbols": 2}
    assert small_run(tmp_path, settings | {"schedule.batch": 64}).result.refusals == {}
    lengths = np.concatenate([(one.array() >= 0).sum(1) for one in entries(tmp_path, "channel", kind="message")])
    assert set(lengths) == {1, 2, 3}


def test_a_channel_too_wide_for_a_snapshot_is_refused_before_the_run(tmp_path):
    wide = {"channel.symbols": 1024, "channel.length": 32, "world.deadline": 4, "isolation": "inline"}
    with pytest.raises(nursery_lab.BadInput, match=r"would need .* weights .* Lower channel\.symbols"):
        nursery_lab.run("negotiation", out=tmp_path / "run", settings=wide)
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
def test_a_receiver_that_is_told_the_answer_learns_it_by_cross_entropy_and_the_report_says_so(tmp_path):
    settings = {"isolation": "inline", "schedule.rounds": 200, "schedule.batch": 128, "learner.hidden": 32}
    settings |= {"world.attributes": [5, 5], "learner.anneal_rounds": 100, "schedule.probes": ["seen"]}
    result = nursery_lab.run("reconstruction", out=tmp_path, settings=settings).result
    assert result.success["seen"]["a_to_b"].value > 0.9
    assert "by cross-entropy" in (tmp_path / "report.html").read_text()


def test_cross_entropy_is_refused_where_no_answer_is_told(tmp_path):
    with pytest.raises(nursery_lab.BadInput, match="no seat is told the right answer"):
        small_run(tmp_path / "run", {"learner.kind": "neural", "learner.receiver_loss": "cross_entropy"})
