"""Check studies, qualification and the notebook."""

import shutil

import pytest
from studies.study_rig import small_study, study_file

from nursery_lab.cli.notebook_text import overview, records
from nursery_lab.core import games
from nursery_lab.selfcheck.channel_test.routes import Cell
from nursery_lab.selfcheck.tampering.cases import CASES
from nursery_lab.studies import qualification
from nursery_lab.studies.executors.jobs import Checked, Failed
from nursery_lab.studies.notebook import open_notebook
from nursery_lab.studies.outcomes import CheckRow

ORACLE = '[[rule]]\ntest = "greater"\nagainst = "chance"\n'


@pytest.fixture(autouse=True)
def _empty_registry(tmp_path, monkeypatch):
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path / "home"))


@pytest.fixture
def small_programme(tmp_path, monkeypatch):
    """The shipped E02, E03 and E11 take minutes, so small studies stand in for them."""
    folder = shutil.copytree(qualification.shipped()["E00"].parent, tmp_path / "shipped")
    (folder / "E50.toml").unlink()  # it names conditions of the real E11
    study_file(folder, "", 'check = "hygiene"\nseeds = 2', name="E02.toml")
    for name, rounds in (("E03", 8), ("E11", 9)):
        shared = {"learner.kind": "planted", "schedule.rounds": rounds, "schedule.batch": 32}
        study_file(folder, ORACLE, "seeds = 2", shared | {"world.candidates": 2}, f"{name}.toml")
    real = games.files
    small = {name: file for name, file in real("studies").items() if name != "E50"}
    small |= {file.stem: file for file in folder.glob("*.toml")}
    monkeypatch.setattr(games, "files", lambda sort: small if sort == "studies" else real(sort))
    qualification._designs.cache_clear()
    yield
    qualification._designs.cache_clear()


def rows(ok):
    return lambda job, _: Checked([CheckRow("a case", "caught", "caught" if ok else "missed", ok, job.slot.seed)])


def states(*folders):
    return {row.id: row.state for row in open_notebook(folders).experiments}


def test_an_empty_notebook_has_nineteen_experiments_and_no_result():
    found = states()
    assert len(found) == 19
    assert set(found.values()) == {"not_run"}
    assert found.keys() <= qualification.shipped().keys()


def test_the_tampering_study_puts_its_cases_in_its_signed_log(tmp_path):
    done = small_study("E00", tmp_path / "out")
    assert (done.result.ok, done.result.decision, states()["E00"]) == (True, "supported", "passed")
    assert len(done.table("checks")) == len(CASES)


@pytest.mark.slow
@pytest.mark.parametrize(("world", "ok"), [('kind = "reference"', True), ('kind = "mine.py:Mine"', False)])
def test_a_hygiene_study_audits_each_condition(tmp_path, world, ok):
    (tmp_path / "mine.py").write_text(
        "from nursery_lab.games.reference.leaky import LeakyWorld\nclass Mine(LeakyWorld): pass"
    )
    text = f'[conditions.mine.world]\n{world}\n[conditions.planted.world]\nkind = "leaky"\nleak = "row"'
    file = study_file(tmp_path, text, 'check = "hygiene"\nseeds = 1', {"schedule.batch": 1024})
    result = small_study(file, tmp_path / "out").result
    assert [(row.expected, row.ok) for row in result.checks] == [("clean", ok), ("leak", True)], result.checks
    assert result.ok == ok


def test_a_route_that_should_be_closed_fails_the_study(tmp_path, monkeypatch):
    cells = [Cell("prose", "inline", "refused", True), Cell("an unasked frame", "process", "open", False)]
    monkeypatch.setattr("nursery_lab.selfcheck.channel_test.routes.try_routes", lambda: cells)
    assert not small_study("E01", tmp_path / "out").result.ok
    assert states()["E01"] == "failed"


def test_a_check_that_crashes_has_failed(tmp_path):
    result = small_study("E00", tmp_path / "out", answer=lambda *_: Failed("planted")).result
    assert (result.sealed, result.ok, result.checks[0].observed) == (True, False, "planted")


@pytest.mark.slow
@pytest.mark.usefixtures("small_programme")
def test_a_study_is_unqualified_until_the_four_have_passed_on_this_code(tmp_path, monkeypatch):
    own = study_file(tmp_path, "", "seeds = 1")
    names = (f"own-{n}" for n in range(99))

    def lacking():
        return small_study(own, tmp_path / next(names), stop_after=0).result.unqualified

    small_study("E00", tmp_path / "E00", answer=rows(True))
    small_study("E01", tmp_path / "E01", answer=rows(False))
    small_study("E02", tmp_path / "too few", answer=rows(True), seeds=1)
    small_study("E03", tmp_path / "changed", settings={"world.candidates": 3})
    assert lacking() == ("E01", "E02", "E03")
    small_study("E01", tmp_path / "E01 again", answer=rows(True))
    small_study("E02", tmp_path / "E02", answer=rows(True))
    assert small_study("E03", tmp_path / "E03", seeds=8).result.unqualified == ()
    assert lacking() == ()
    shutil.rmtree(tmp_path / "E03/runs/base/seed-2")
    assert (lacking(), states()["E03"]) == (("E03",), "evidence_fails")
    monkeypatch.setattr(qualification, "source_digest", lambda: "other code")
    assert lacking() == ("E00", "E01", "E02", "E03")


@pytest.mark.slow
@pytest.mark.usefixtures("small_programme")
def test_a_shipped_study_is_known_at_any_isolation_which_the_notebook_shows(tmp_path):
    small_study("E11", tmp_path / "out", stop_after=0, settings={"isolation": "process"})
    small_study("E11", tmp_path / "other", stop_after=0, settings={"isolation": "inline", "schedule.batch": 9})
    found = open_notebook([])
    assert [page.folder for page in found.others] == [str(tmp_path / "other")]
    assert "unfinished, lab not tested first (2 seeds, process)" in "\n".join(overview(found))


@pytest.mark.slow
@pytest.mark.usefixtures("small_programme")
def test_the_notebook_goes_by_the_plan_and_not_by_its_name(tmp_path):
    small_study(study_file(tmp_path, "", "seeds = 1", name="E11.toml"), tmp_path / "studies/named")
    assert (states()["E11"], open_notebook([]).others[0].name) == ("not_run", "E11")
    small_study("E11", tmp_path / "studies/half", stop_after=1)
    assert states()["E11"] == states(tmp_path / "studies")["E11"] == "unfinished"
    assert "unfinished, lab not tested first" in "\n".join(overview(open_notebook([])))
    full = open_notebook([], ["E11"])
    first, second = full.experiments[0].studies[0].runs
    assert (first.record["Isolation"], second.disposition) == ("inline", "pending")
    assert first.record["Origin"] in "\n".join(records(full))
    shutil.rmtree(tmp_path / "studies/half")
    assert (states()["E11"], open_notebook([]).missing) == ("not_run", [str(tmp_path / "studies/half")])
    small_study("E11", tmp_path / "studies/half", stop_after=0)
    assert (states()["E11"], open_notebook([]).missing) == ("unfinished", [str(tmp_path / "studies/half")])
