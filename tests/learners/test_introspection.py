import pytest
from rig import SMALL, entries

import nursery_lab
from nursery_lab.runs.replay import replay

pytestmark = pytest.mark.slow

DRIFT = {"isolation": "inline", "schedule.probes": ["seen", "near_0", "near_1"], "schedule.test_episodes": 100}


def test_a_ledger_drawn_from_the_policy_changes_no_move_and_enters_a_shift_that_a_tally_is_late_for(tmp_path):
    runs = {
        ledger: nursery_lab.run(
            "drift", out=tmp_path / ledger, seed=1_000_101, settings=DRIFT | {"learner.ledger": ledger}
        )
        for ledger in ("tally", "policy")
    }
    said = [[one.data for one in entries(run.folder, "channel", kind="message")] for run in runs.values()]
    assert said[0] == said[1]
    tally, policy = (run.result.readings["drift"] for run in runs.values())
    assert tally.measures["terms_changed"] == policy.measures["terms_changed"] > 0.5
    assert policy.measures["ledger_skill"] > tally.measures["ledger_skill"] + 0.25
    assert {(one["was"].split()[0], one["became"].split()[0]) for one in policy.facts["terms"]} == {("colour", "shape")}
    spoken = [one for one in runs["policy"].result.forecasts["a_to_b"] if one.edit == "speaking"]
    assert {one.attribute: one.accuracy.value > 0.6 for one in spoken} == {"colour": False, "shape": True}


def test_it_is_replayed_from_a_snapshot_between_two_reviews(tmp_path):
    settings = {"learner": {"kind": "linear", "ledger": "policy"}, "schedule.rounds": 21, "schedule.snapshot_every": 7}
    nursery_lab.run(out=tmp_path, settings=SMALL | settings)
    assert replay(tmp_path, lambda _: None, from_round=14).ok


def test_a_dialogue_is_refused(tmp_path):
    with pytest.raises(nursery_lab.BadInput, match="one message of tokens"):
        nursery_lab.run("repair", out=tmp_path, settings=SMALL | {"learner": {"kind": "neural", "ledger": "policy"}})
