import pytest
from llm_rig import competent
from model_rig import model_server, refusal
from studies.study_rig import in_this_process, small_study, study_file

import nursery_lab
from nursery_lab.cli.notebook_text import overview
from nursery_lab.core.errors import BadInput
from nursery_lab.runs.control.request import request
from nursery_lab.studies import lifecycle
from nursery_lab.studies.estimate import estimate
from nursery_lab.studies.notebook import open_notebook
from nursery_lab.studies.planning import plan_study
from nursery_lab.studies.qualification import is_shipped
from nursery_lab.studies.report.page import render
from nursery_lab.studies.study_file import read_study

TOP = 'seeds = 2\nneeds_model = ["talker"]'
ARMS = """
[conditions.plain]
[conditions.talker]
learner.kind = "llm"
world.outcome = ["success", "target"]
schedule = { rounds = 2, batch = 1, test_episodes = 4 }
[[rule]]
test = "greater"
against = "chance"
[[rule]]
test = "greater"
conditions = ["plain"]
against = "talker"
"""


def model(server):
    return {"learner.base_url": server.base_url, "learner.model": "scripted"}


@pytest.mark.slow
def test_with_no_model_its_condition_is_shown_as_not_run_everywhere(tmp_path):
    file = study_file(tmp_path, ARMS, TOP)
    done = small_study(file, tmp_path / "out")
    result, why = done.result, "no model was set, so 2 claims are untested"
    assert (result.ok, list(result.conditions), result.not_run) == (True, ["plain"], {"talker": why})
    assert [(claim.condition, claim.against) for claim in result.claims] == [("plain", "chance")]
    assert f"The condition talker was not run: {why}." in result.sentence
    assert any(line.split()[:4] == ["talker", "-", "not", "run"] for line in str(done).splitlines())
    assert nursery_lab.verify(done.folder).ok
    assert "talker not run" in "\n".join(overview(open_notebook([done.folder])))
    assert f"<b>Not run:</b> {why}" in render(done._outcome, done._summary, [], [])
    assert estimate(read_study(file), tmp_path / "dry", lifecycle.Means()).not_run == {"talker": why}


@pytest.mark.slow
def test_with_a_model_it_is_played_on_its_own_track_and_no_other_seat_gets_the_models_settings(tmp_path):
    with model_server(competent) as server:
        result = small_study(study_file(tmp_path, ARMS, TOP), tmp_path / "out", settings=model(server)).result
    assert (result.ok, result.not_run, len(result.claims)) == (True, {}, 3)
    assert {name: one.track for name, one in result.conditions.items()} == {"plain": "control", "talker": "pretrained"}


@pytest.mark.slow
def test_a_run_that_starts_with_the_credit_spent_waits_and_is_no_failed_seed(tmp_path):
    spent = [refusal("The credit balance is too low.")]
    with model_server(lambda request: spent[0] if spent else competent(request)) as server:
        paused = small_study(study_file(tmp_path, ARMS, TOP), tmp_path / "out", settings=model(server)).result
        spent.clear()
        result = nursery_lab.resume(tmp_path / "out").result
    assert {run.disposition for run in paused.runs if run.condition == "talker"} == {"unfinished"}
    assert {run.disposition for run in result.runs} == {"valid"}


@pytest.mark.slow
def test_an_unsealed_study_can_be_amended_to_take_a_model(tmp_path):
    file = study_file(tmp_path, ARMS, TOP)
    small_study(file, tmp_path / "out", stop_after=1)
    with model_server(competent) as server, in_this_process():
        draft, asked = read_study(file, settings=model(server)), request("resume", None, "a model")
        result = lifecycle.amend(tmp_path / "out", draft, asked, lifecycle.Means()).result
    assert (result.ok, result.not_run, "condition talker added" in result.amendments[0]) == (True, {}, True)


def test_e21_is_still_e21_with_a_model_and_not_with_another_world(tmp_path):
    def draft(**settings):
        return read_study("E21", settings={"isolation": "inline", **settings})

    with model_server(competent) as server:
        bare, with_model = (plan_study(one, tmp_path).plan for one in (draft(), draft(**model(server))))
    assert (list(bare.not_run), with_model.conditions.keys() - bare.conditions.keys()) == (
        ["llm", "llm_frozen_speaker"],
        {"llm", "llm_frozen_speaker"},
    )
    assert all(with_model.conditions[name] == one for name, one in bare.conditions.items())
    assert (is_shipped(bare, "E21"), is_shipped(with_model, "E21")) == (True, True)
    assert [one.split()[0] for one in bare.warnings if "weaker isolation" in one] == ["centralised"]
    assert draft(**{"world.candidates": 3}).design() != bare.design


@pytest.mark.parametrize(
    ("arms", "top", "settings", "cure"),
    [
        (ARMS, 'needs_model = ["talkr"]', {}, "Did you mean talker"),
        (ARMS, 'needs_model = ["plain"]', {}, "seats none"),
        ('[conditions.talker]\nlearner.kind = "llm"', TOP, {}, "every condition needs a model"),
        (ARMS, TOP, {"learner.model": "half-given"}, "base_url has no default"),
        (ARMS, TOP, {"learner.modle": "typo"}, "learner.modle is not a setting"),
        (ARMS, "", {}, "has no default"),
        ("[conditions.plain]", "", {"learner.model": "for nobody"}, "learner.model is not a setting"),
    ],
)
def test_a_mistake_is_an_error_and_never_a_silent_omission(tmp_path, arms, top, settings, cure):
    with pytest.raises(BadInput, match=cure):
        small_study(study_file(tmp_path, arms, top), tmp_path / "out", settings=settings)
