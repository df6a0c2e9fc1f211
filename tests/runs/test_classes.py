import importlib
import linecache
import sys
from types import SimpleNamespace

import pytest
from rig import ROOT, SMALL, contents

import nursery_lab
from nursery_lab import BadInput
from nursery_lab.core import live
from nursery_lab.records.record import open_record
from nursery_lab.runs.api import prepare
from nursery_lab.runs.rebuild import foreign_code

CELL = """import numpy as np
from nursery_lab import Learner, Move, Options

MARK = 3

class Mine(Learner):
    class Options(Options):
        shift: int = 0

    def play(self, turn):
        move = np.full((turn.episodes, 3), MARK) if turn.verb == "speak" else np.zeros(turn.episodes, int)
        return Move(move, {"note": move})

    def snapshot(self):
        return {"nothing": np.zeros(1)}

    def restore(self, state):
        pass
"""
QUICK = SMALL | {"isolation": "auto", "schedule.test_episodes": 0}


@pytest.fixture
def notebook(monkeypatch):
    """Each call is a new kernel that runs a cell, as IPython does."""

    def restart(cell=CELL):
        main = type(sys)("__main__")
        monkeypatch.setitem(sys.modules, "__main__", main)
        monkeypatch.setitem(linecache.cache, "<cell>", (len(cell), None, cell.splitlines(True), "<cell>"))
        monkeypatch.setattr(live, "_held", {})
        exec(compile(cell, "<cell>", "exec"), vars(main))
        return main

    return restart


@pytest.fixture
def imported(tmp_path, monkeypatch):
    def load(source):
        (tmp_path / "my_learner.py").write_text(source)
        (tmp_path / "my_sibling.py").touch()
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("my_learner")

    yield load
    for name in ("my_learner", "my_sibling"):
        sys.modules.pop(name, None)


def test_a_notebooks_class_plays_inline_and_its_source_is_recorded(notebook, tmp_path):
    run = nursery_lab.run(out=tmp_path, settings=QUICK | {"learner.a.kind": notebook().Mine, "replay": True})
    assert (run.result.isolation, run.result.findings["replays"].status) == ("inline", "pass")
    assert run.agent("a").speak([[0, 0, 0]]).tolist() == [[3, 3, 3]]
    with open_record(tmp_path) as record:
        assert record.reader.blob(record.manifest.files["learner.a.kind"]).decode() == CELL[CELL.index("class") :]


@pytest.mark.parametrize("asked", [{"isolation": "sandbox"}, {"isolation": "process"}, {"replay": "solo"}])
def test_isolation_that_is_asked_for_is_never_lowered(notebook, tmp_path, asked):
    with pytest.raises(BadInput, match="Mine, which can run only in this process: it was defined in a notebook"):
        nursery_lab.run(out=tmp_path / "run", settings=QUICK | {"learner": {"kind": notebook().Mine}} | asked)
    assert not any(tmp_path.iterdir())


def test_after_a_restart_only_the_same_class_resumes(notebook, tmp_path):
    whole, paused = tmp_path / "whole", tmp_path / "paused"
    for out, turns in ((whole, None), (paused, 2)):
        nursery_lab.run(out=out, settings=QUICK | {"learner.kind": notebook().Mine}, turns=turns)
    for cell, words in (("", "is not defined here"), (CELL.replace("MARK = 3", "MARK = 4"), "has changed since")):
        notebook(cell)
        with pytest.raises(BadInput, match=words):
            nursery_lab.resume(paused)
    notebook().zeros = "a later cell's variable, named as an attribute is"
    assert nursery_lab.resume(paused).result.disposition == "valid"
    assert contents(paused) == contents(whole)


def test_a_class_from_a_file_is_that_file_and_keeps_its_isolation(imported, tmp_path):
    experiment, _ = prepare("shapes", tmp_path / "run", 1, {"learner.kind": imported(CELL).Mine})
    assert (experiment.isolation, experiment.loads["a"].kind) == ("auto", "my_learner.py:Mine")


@pytest.mark.parametrize(
    ("source", "change", "words"),
    [
        (CELL, lambda module, _: setattr(module, "MARK", 4), "not as my_learner.py makes it"),
        (CELL, lambda module, _: setattr(module.Mine, "provenance", "scratch"), "not as my_learner.py makes it"),
        (CELL, lambda _, file: file.write_text(CELL.replace("np.zeros(turn", "np.ones(turn")), "not as my_learner.py"),
        ("import my_sibling\n" + CELL, lambda *_: None, "imports my_sibling"),
    ],
    ids=["global", "attribute", "file", "sibling"],
)
def test_a_file_does_not_stand_in_for_a_class_that_it_would_not_make(imported, tmp_path, source, change, words):
    change(module := imported(source), tmp_path / "my_learner.py")
    with pytest.raises(BadInput, match=words):
        prepare("shapes", tmp_path / "run", 1, {"learner.kind": module.Mine, "isolation": "process"})


def test_a_notebooks_world_leaves_the_learners_their_isolation(notebook, tmp_path):
    settings = {"world.kind": notebook((ROOT / "examples" / "treasure.py").read_text()).Treasure}
    assert prepare("shapes", tmp_path, 1, settings)[0].isolation == "auto"
    assert nursery_lab.run(out=tmp_path, settings=SMALL | settings).result.disposition == "valid"


@pytest.mark.parametrize(
    ("kind", "words"), [(dict, "no subclass of nursery_lab.Learner"), (object(), "a class itself")]
)
def test_something_that_is_no_learner_is_named(tmp_path, kind, words):
    with pytest.raises(BadInput, match=words):
        nursery_lab.run(out=tmp_path, settings=QUICK | {"learner.kind": kind})


@pytest.mark.parametrize("kind", ["<live>:folder/theirs.py:Mine", "<live>:theirs.py:Mine@0123456789ab"])
def test_a_file_cannot_pass_for_a_live_class_and_so_escape_the_question_of_trust(kind):
    record = SimpleNamespace(manifest=SimpleNamespace(experiment={"learner": {"a": {"kind": kind}}}))
    assert foreign_code(record) == [kind]


@pytest.mark.slow
@pytest.mark.usefixtures("bubblewrap")
def test_a_class_from_a_file_plays_and_is_asked_in_a_sandbox(imported, tmp_path):
    run = nursery_lab.run(out=tmp_path / "run", settings=QUICK | {"learner.kind": imported(CELL).Mine})
    with run.agent("a") as agent:
        assert (run.result.isolation, agent.speak([[0, 0, 0]]).tolist()) == ("sandbox", [[3, 3, 3]])
