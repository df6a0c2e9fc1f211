import numpy as np
import pytest
from rig import ROOT, small_run

import nursery_lab
from nursery_lab import BadInput

PLANTED = {"learner.kind": "planted", "schedule.batch": 256, "schedule.test_episodes": 0}
ORACLE = {"learner.kind": "oracle", "schedule.test_episodes": 0}
COUNTER = f"{ROOT}/examples/counter.py:Counter"


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("coded"), ORACLE | {"world.attributes": [4, 6]})


def test_an_agent_says_what_it_said_in_the_tests_and_is_understood(tmp_path):
    run = small_run(tmp_path, PLANTED | {"schedule.test_episodes": 20, "schedule.probes": ["seen"]})
    a, b = run.agent("a"), run.agent("b")
    lane = next(iter(run.interactions.select(phase="probes")))
    candidates = a.objects[lane.scene["candidates"]]
    messages = a.speak(candidates[np.arange(20), lane.scene["target"]])
    assert (messages == lane.move(0)).all()
    assert (b.listen(messages, candidates) == lane.scene["target"]).all()
    assert (b.interpret(a.speak(a.objects)) == a.objects).all()
    assert (a.speak([["green", "circle", "dotted"]]) == a.speak([[1, 0, 2]])).all()


def test_agents_can_be_examined(coded, tmp_path):
    a, b = coded.agent("a"), coded.agent("b")
    given = {"symbols": a.symbols, "length": a.length, "held_out": a.held_out, "out": tmp_path}
    run = nursery_lab.examine(a.speak, b.listen, a.objects, **given, settings={"schedule.test_episodes": 20})
    assert run.result.success["held_out_exact"]["a_to_b"].value == 1


@pytest.mark.parametrize("world", [{"kind": "reconstruction"}, {"kind": "spatial"}, {"observe": "pixels"}])
def test_agents_play_in_the_worlds_own_way(tmp_path, world):
    sizes = {} if world.get("kind") == "spatial" else {"attributes": [4, 3, 2]}
    run = small_run(tmp_path, ORACLE | {"world": world | sizes})
    a, b = run.agent("a"), run.agent("b")
    objects = a.objects[:9]
    assert (b.interpret(a.speak(objects)) == objects).all()
    assert b.listen(a.speak(objects), [objects] * 9).tolist() == list(range(9))


def test_numbers_in_a_table_stand_for_themselves(tmp_path):
    rows = "".join(f"{legs},{kind}\n" for legs in (1, 2, 4) for kind in ("ant", "bee", "cat", "dog"))
    (tmp_path / "beasts.csv").write_text("legs,kind\n" + rows)
    a = small_run(tmp_path / "run", ORACLE | {"world.objects": tmp_path / "beasts.csv"}).agent("a")
    assert a.interpret(a.speak([[2, "bee"], [4, "dog"]])).tolist() == [[2, 1], [4, 3]]


@pytest.mark.slow
def test_an_earlier_snapshot_is_an_earlier_learner_and_a_strangers_code_needs_trust(tmp_path, monkeypatch):
    settings = {"learner.kind": COUNTER, "schedule.batch": 64, "schedule.snapshot_every": 2}
    run = small_run(tmp_path / "run", PLANTED | settings)
    first, last = run.agent("a", round=0), run.agent("a")
    assert (last.round, first.speak(first.objects).any(), last.speak(last.objects).any()) == (4, False, True)
    with pytest.raises(BadInput, match=r"snapshots are after \[0, 2, 4\]"):
        run.agent("a", round=3)
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path / "auditor"))
    with pytest.raises(BadInput, match=r"counter\.py:Counter.* trust_code=True"):
        run.agent("a")
    with run.agent("a", trust_code=True) as theirs:
        assert (theirs.speak(last.objects) == last.speak(last.objects)).all()
    assert not (tmp_path / "auditor" / "operator.key").exists()


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda run: run.agent("c"), "the seats are a, b"),
        (lambda run: run.agent("a").speak([0, 0]), r"targets has the shape \(2,\).* \(n, 2\): colour, shape"),
        (lambda run: run.agent("a").speak([[4, 0]]), "colour = 4"),
        (lambda run: run.agent("a").speak([["mauve", "star"]]), "colour = mauve.* red"),
        (lambda run: run.agent("a").listen([[0, 0]], [[[0, 0]]]), r"messages has the shape \(1, 2\).* \(n, 3\)"),
        (lambda run: run.agent("a").interpret([[0, 0, 32]]), "from 0 to 31"),
        (lambda run: run.agent("a").listen([[0, 0, 0]], [[[0, 0]]] * 2), r"\(1, candidates, 2\)"),
    ],
)
def test_a_bad_question_is_named(coded, ask, words):
    with pytest.raises(BadInput, match=words):
        ask(coded)


def test_a_seat_is_asked_only_for_what_it_has_played(tmp_path):
    with pytest.raises(BadInput, match=r"b never learned to speak\. Ask a"):
        small_run(tmp_path / "fixed", PLANTED | {"schedule.roles": "fixed"}).agent("b").speak([[0, 0, 0]])
    with pytest.raises(BadInput, match="a game of one message"):
        small_run(tmp_path / "talk", {"world.kind": "repair", "schedule.test_episodes": 0}).agent("a")
