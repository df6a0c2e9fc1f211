import json
from pathlib import Path

import pytest
from studies.study_rig import in_this_process, study_file
from typer.testing import CliRunner

import nursery_lab
from nursery_lab.cli import app
from nursery_lab.studies.experiments import QUALIFYING, QUESTIONS
from nursery_lab.studies.programme import playing
from nursery_lab.studies.programme.clock import Clock
from nursery_lab.studies.study_file import read_study

RULES = """
[conditions.coded]
learner.kind = "planted"
[conditions.guessing]
[[rule]]
says = "A {} pair <b>beats</b> guessing"
test = "greater"
of = "median"
conditions = ["coded"]
against = "guessing"
[[rule]]
test = "less"
of = "median"
measure = "success.seen.a_to_b"
conditions = ["coded"]
against = "guessing"
"""
AGAIN = 'stage = "replication"\nseeds = 6\nrepeat = "all"\n[replicate]\n"first.toml" = ["coded", "guessing"]\n'


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    study_file(tmp_path, RULES, "seeds = 6", {"schedule.test_episodes": 100, "schedule.rounds": 1}, "first.toml")
    Path("again.toml").write_text(AGAIN)
    return tmp_path


def command(*words, stop_after=None):
    with in_this_process(stop_after) as handed:
        ran = CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False)
    return ran.exit_code, json.loads(ran.stdout), handed


@pytest.mark.slow
def test_a_programme_is_stopped_resumed_from_elsewhere_replicated_and_signed(desk, monkeypatch):
    status, stopped, _ = command("programme", "first.toml", "again.toml", "--out", "all", stop_after=8)
    assert (status, stopped["ok"], stopped["experiments"][0]["decision"]) == (1, False, None)
    monkeypatch.chdir(desk / "all")
    status, done, handed = command("resume", ".")
    assert (status, len(handed)) == (0, 4 + 12)
    first, again = done["experiments"]
    assert [(one["status"], one["replication"]) for one in first["answers"]] == [
        ("supported", "replicated"),
        ("contradicted", "replicated"),
    ]
    assert (first["answers"][0]["value"], again["decision"]) == (1.0, "supported")
    page = Path("report.html").read_text()
    assert ("A coded pair &lt;b&gt;beats" in page, page.count("<svg")) == (True, 1)
    assert (nursery_lab.verify(".").ok, nursery_lab.verify(".").runs) == (True, 24)
    assert not [file for file in Path().iterdir() if file.is_file() and str(desk).encode() in file.read_bytes()]
    assert command("resume", ".") == (0, done, [])
    Path("studies/first/runs/coded/seed-1").rename("moved")
    assert command("report", ".")[0] == 1


@pytest.mark.slow
def test_nothing_is_built_on_an_instrument_that_failed_and_its_failure_stays_on_record(desk, monkeypatch):
    monkeypatch.setattr(playing, "QUALIFYING", ("first",))
    for tries in (["studies/first"], ["studies/first", "studies/first.2"]):
        words = ["resume", "all"] if tries[1:] else ["programme", "first.toml", "again.toml", "--out", "all"]
        status, found, _ = command(*words)
        assert (status, [one["folder"] for one in found["experiments"]]) == (1, tries)
        assert "did not pass first" in found["reason"]


@pytest.mark.parametrize(
    ("words", "cure"), [(["first.toml", "E99"], "neither a file"), (["first.toml", "first.toml"], "Give each once")]
)
def test_a_slip_in_any_study_is_refused_before_the_first_is_played(desk, words, cure):
    with pytest.raises(nursery_lab.BadInput, match=cure):
        command("programme", *words, "--out", "all")
    assert not Path("all").exists()


def test_the_time_left_follows_the_pace_since_it_was_resumed(desk):
    now = [0.0]
    clock = Clock([read_study("first.toml", seeds=100)] * 2, [150, 0], lambda: now[0])
    assert clock.left() == "250 runs left"
    now[0] = 120
    clock.count(0, 200)
    assert clock.left() == "about 8 min left"


@pytest.mark.parametrize("name", [name for name in QUESTIONS if name not in (*QUALIFYING, "E50")])
def test_every_claim_of_the_programme_is_in_plain_words_and_held_against_a_control(name):
    draft = read_study(name)
    for rule in draft.rules:
        assert rule.says
        assert rule.against in draft.conditions or ".gain_over." in rule.measure
        assert rule.test != "equivalent"  # which a control that learned nothing could pass as well
