"""A study that the first release registered from `unfinished.toml`: one run sealed, one half played, one not begun."""

import shutil
from pathlib import Path

import pytest
from rig import contents, entries
from studies.study_rig import in_this_process, small_study

import nursery_lab
from nursery_lab import BadInput
from nursery_lab.core.arrays import pack
from nursery_lab.records.record import Entry
from nursery_lab.runs.control.request import request
from nursery_lab.studies import lifecycle
from nursery_lab.studies.notebook import open_notebook
from nursery_lab.studies.planning import plan_study
from nursery_lab.studies.study_file import read_study

pytestmark = pytest.mark.slow

FILE = Path(__file__).with_name("unfinished.toml")


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A copy, and a home with the key that signed it."""
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path))
    (tmp_path / "operator.key").write_text("0" * 64)
    return shutil.copytree(FILE.with_name("format-1-study"), tmp_path / "study")


def amend(study, **options):
    with in_this_process():
        return lifecycle.amend(study, read_study(FILE, **options), request("resume", None, "why"), lifecycle.Means())


def test_it_verifies_and_is_shown_as_it_stands(study):
    assert nursery_lab.verify(study, allow_unsealed=True).ok
    assert open_notebook([study]).others[0].state == "unfinished"
    with in_this_process():
        result = lifecycle.report(study).result
    assert (result.problems, [run.disposition for run in result.runs]) == ([], ["valid", "unfinished", "pending"])


def widened(folder):
    """A run that was begun before actions and rewards were stored small goes on storing them as it did."""
    read = {"action": Entry.array, "outcome": Entry.arrays}
    same = {entry.body.seq: pack(read[kind](entry)) for kind in read for entry in entries(folder, "world", kind=kind)}
    return [(log, seq, same.get(seq, data) if log == "world" else data) for log, seq, data in contents(folder)]


def test_it_resumes_to_the_runs_of_a_study_begun_today(study, tmp_path):
    with in_this_process():
        assert nursery_lab.resume(study).result.ok
    found = nursery_lab.verify(study)
    assert (found.ok, found.sealed, found.warnings) == (True, True, [])
    today = small_study(FILE, tmp_path / "today").folder
    for run, read in (("runs/base/seed-2", widened), ("runs/base/seed-3", contents)):
        assert read(study / run) == read(today / run)


def test_its_half_played_run_resumes_alone(study):
    assert nursery_lab.resume(study / "unfinished/base/seed-2").result.disposition == "valid"


def test_an_amendment_may_add_seeds_but_not_give_a_newer_setting_another_value(study):
    with pytest.raises(BadInput, match="changes the settings of base"):
        amend(study, settings={"channel.noise": 0.1})
    result = amend(study, seeds=4).result
    assert result.ok
    assert "(seeds from 3 to 4)" in result.amendments[0]


def test_it_can_be_the_original_of_a_replication(study, tmp_path):
    with in_this_process():
        nursery_lab.resume(study)
    (tmp_path / "again.toml").write_text(f'stage = "replication"\nreplicate."{FILE}" = ["base"]')

    def lacking(settings):
        return plan_study(read_study(tmp_path / "again.toml", settings=settings), tmp_path).plan.rules[0]["lacking"]

    assert (lacking({}), lacking({"channel.noise": 0.1})) == (None, "it had other settings")
