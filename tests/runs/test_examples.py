import re
from importlib.util import find_spec

import pytest
from rig import ROOT, lacking, small_run

import nursery_lab

PAGE = (ROOT / "docs" / "extending.md").read_text()
TREASURE, HANDFUL, REINFORCER, COUNTER = (
    f"{ROOT}/examples/{name.lower()}.py:{name}" for name in ("Treasure", "Handful", "Reinforcer", "Counter")
)
LEARNING = {"schedule.rounds": 150, "schedule.batch": 256, "schedule.test_episodes": 200}


@pytest.fixture
def _torch():
    if find_spec("torch") is None:
        lacking("torch is not installed")


def documented_checks(subject):
    return re.findall(r"(?m)^\| `(\w+)` \|", PAGE.split(f"### The checks of a {subject}")[1].split("\n## ")[0])


def worst_success(run):
    assert run.result.disposition == "valid"
    return min(way.low for way in run.result.success["seen"].values())


@pytest.mark.parametrize("name", ["treasure", "handful", "reinforcer"])
def test_the_docs_show_each_example_whole_and_it_uses_only_public_names(name):
    source = (ROOT / "examples" / f"{name}.py").read_text()
    assert f"```python\n{source}```" in PAGE
    assert len(source.splitlines()) < 80
    assert "nursery_lab." not in source


def test_the_page_for_users_of_egg_shows_the_torch_agent_whole():
    assert (ROOT / "examples" / "torch_agent.py").read_text() in (ROOT / "docs" / "egg.md").read_text()


def test_the_test_in_the_docs_passes(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(re.search(r"(?s)```python\n(from nursery_lab import check_world.*?)```", PAGE)[1], names)
    names["test_my_world_conforms"]()


@pytest.mark.slow
@pytest.mark.parametrize(("subject", "kind"), [("world", TREASURE), ("carrier", HANDFUL), ("learner", COUNTER)])
def test_an_example_passes_the_checks_that_the_docs_list(subject, kind):
    found = getattr(nursery_lab, f"check_{subject}")(kind)
    assert found
    assert [check.name for check in found.checks] == documented_checks(subject)


@pytest.mark.slow
def test_a_built_in_learner_learns_the_example_world_over_the_example_carrier(tmp_path):
    own = {"world.kind": TREASURE, "channel.carrier": HANDFUL, "learner.kind": "neural", "schedule.rounds": 400}
    run = small_run(tmp_path, LEARNING | own)
    assert worst_success(run) > 4 * run.result.chance


@pytest.mark.slow
@pytest.mark.usefixtures("_torch")
def test_the_pytorch_learner_conforms():
    assert nursery_lab.check_learner(REINFORCER)


@pytest.mark.slow
@pytest.mark.usefixtures("_torch", "bubblewrap")
def test_the_pytorch_learner_learns_in_a_sandbox(tmp_path):
    run = small_run(tmp_path, LEARNING | {"learner.kind": REINFORCER, "isolation": "sandbox"})
    assert (run.result.isolation, run.result.track, run.result.chance) == ("sandbox", "ungrounded", 0.2)
    assert worst_success(run) > 0.7
