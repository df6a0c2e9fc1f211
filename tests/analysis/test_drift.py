import numpy as np
import pytest
from rig import SMALL, contents, entries, planted, small_run

import nursery_lab
from nursery_lab.runs.api import play_run, prepare
from nursery_lab.runs.replay import replay

EVALUATED = {
    "learner.kind": planted("Turncoat", "turncoats"),
    "world.attributes": [4, 4],
    "world.held_out": 0,
    "channel.length": 2,
    "schedule.rounds": 40,
    "schedule.batch": 32,
    "schedule.evaluate_every": 10,
    "schedule.evaluation_episodes": 160,
    "schedule.probes": ["seen"],
}


@pytest.mark.slow
@pytest.mark.parametrize(("at", "only_listening"), [(13, False), (20, False), (39, False), (27, True)])
def test_a_planted_change_of_meaning_is_found_at_its_round(tmp_path, at, only_listening):
    result = small_run(
        tmp_path, EVALUATED | {"learner.changes_at": at, "learner.only_listening": only_listening}
    ).result
    changes = result.readings["drift"].facts["changes"]
    assert [(change["way"], change["round"]) for change in changes] == [("a_to_b", at), ("b_to_a", at)]
    assert result.findings["stable"].status == "fail"
    assert f"meanings changed after round {at}" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_a_stable_pair_shows_no_change(tmp_path):
    result = small_run(tmp_path, EVALUATED).result
    measures = result.readings["drift"].measures
    assert measures == {
        "changes": 0,
        "kept": 1,
        "early_scenes": 1,
        "early_messages": 1,
        "terms_changed": 0,
        "false_alarms": 0,
    }
    assert result.findings["stable"].status == "pass"


def test_a_drift_too_slow_to_show_between_two_evaluations_is_not_stable(tmp_path):
    result = small_run(tmp_path, EVALUATED | {"learner.kind": planted("Creeper", "turncoats")}).result
    assert (result.readings["drift"].measures["changes"], result.findings["stable"].status) == (0, "fail")


def test_a_pair_with_no_code_has_no_meanings_to_change(tmp_path):
    result = small_run(tmp_path, EVALUATED | {"learner.kind": "random"}).result
    assert (result.readings["drift"].measures["changes"], result.findings["stable"].status) == (0, "not_run")


@pytest.mark.slow
def test_evaluations_leave_training_as_it_was_and_share_their_scenes(tmp_path):
    learning = {"world.kind": "place", "learner.kind": "neural", "schedule.rounds": 6, "schedule.probes": ["seen"]}
    small_run(tmp_path / "with", learning | {"schedule.evaluate_every": 2})
    small_run(tmp_path / "without", learning)
    assert set(contents(tmp_path / "without")) < set(contents(tmp_path / "with"))
    scenes = [one for one in entries(tmp_path / "with", "world", kind="scene", lane=0) if "at_" in str(one.body.probe)]
    assert [one.body.probe for one in scenes][:4] == ["at_2_2", "at_4_4", "at_2_4", "at_4_2"]
    assert len({one.data for one in scenes}) == 1


@pytest.mark.slow
def test_a_run_paused_among_its_evaluations_resumes_and_replays(tmp_path):
    settings = SMALL | EVALUATED | {"learner.changes_at": 13, "schedule.rounds": 20}
    small_run(tmp_path / "whole", settings)
    built, folder = prepare("shapes", tmp_path / "paused", 1, settings)
    assert (
        play_run(built, folder, lambda now: "asked" if (now.stage, now.done) == ("testing", 3) else None).result.reason
        == "asked"
    )
    assert nursery_lab.resume(folder).result.disposition == "valid"
    assert contents(folder) == contents(tmp_path / "whole")
    assert replay(folder, lambda _: None, solo=True, trust_code=True).first_difference is None


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"learner.kind": planted("Plain")}, "needs learners that give snapshots"),
        ({"schedule.rounds": 5000}, "more than 100 evaluations"),
        ({"world": {"kind": planted("Affect", "worlds")}, "schedule.probes": []}, "with targets"),
    ],
)
def test_evaluations_that_cannot_be_made_are_refused(tmp_path, settings, words):
    with pytest.raises(nursery_lab.BadInput, match=words):
        small_run(tmp_path / "run", EVALUATED | settings)


@pytest.mark.slow
def test_the_shifting_world_changes_what_matters_at_its_round(tmp_path):
    small_run(tmp_path, {"world.kind": "shifting", "world.shift_at": 3})
    scenes = entries(tmp_path, "world", kind="scene", lane=0)[:5]
    colours = [len(np.unique(one.arrays()["candidates"][0] // 4)) for one in scenes]
    assert colours == [4, 4, 4, 1, 1]  # the last is a test
