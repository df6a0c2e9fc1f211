from importlib.util import find_spec

import pytest
from rig import ROOT, contents, lacking, planted, small_run

import nursery_lab
from nursery_lab import BadInput

EXAMPLE = ROOT / "examples" / "torch_agent.py"
AGENT = {"learner.kind": f"{EXAMPLE}:Agent", "learner.hidden": 16, "learner.learning_rate": 0.02}
NINE = {"world": {"attributes": [3, 3], "candidates": 3, "held_out": 0}, "channel": {"symbols": 6, "length": 2}}
TRAINED = {"schedule.rounds": 100, "schedule.batch": 128, "schedule.test_episodes": 200}
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _torch():
    if find_spec("torch") is None:
        lacking("torch is not installed")


def own(name):
    return {"learner.kind": planted(name, "torch_agents")}


def success(result):
    return min(way.value for way in result.success["seen"].values() if way)


def test_the_example_has_at_most_25_lines_of_code_and_conforms():
    assert len([line for line in EXAMPLE.read_text().split('"""')[2].splitlines() if line.strip()]) <= 25
    assert nursery_lab.check_learner(f"{EXAMPLE}:Agent", settings={"learner.hidden": 8})


def test_the_example_comes_to_share_a_code_and_its_ledger_says_what_it_is(tmp_path):
    result = small_run(tmp_path, AGENT | NINE | TRAINED).result
    assert (result.verdict, result.coupling, result.findings["ledger_predicts"].status) == ("shared_code", None, "pass")


def test_modules_written_for_egg_make_the_object_with_a_shared_gradient(tmp_path):
    world = {"kind": "reconstruction", "attributes": [3, 3], "held_out": 0, "outcome": ["answer"]}
    shared = {"learner.coupling": "shared_gradient", "learner.cell": "lstm", "isolation": "auto", "world": world}
    more = {"schedule.roles": "fixed", "schedule.probes": ["seen"], "channel.min_length": 1, "schedule.rounds": 200}
    result = small_run(tmp_path, NINE | TRAINED | own("ForEgg") | shared | more).result
    assert (result.coupling, result.isolation, result.track, result.refusals) == (
        "shared_gradient",
        "inline",
        "pretrained",
        {},
    )
    assert success(result) > 0.7


def test_with_dropout_lazy_layers_and_pixels_a_resumed_run_is_the_one_that_was_never_stopped(tmp_path):
    settings = NINE | own("Seeing") | {"world.observe": "pixels", "learner.cell": "none", "channel.max_repeats": 1}
    settings |= {"isolation": "inline", "schedule.rounds": 4, "schedule.batch": 8, "schedule.test_episodes": 0}
    whole = nursery_lab.run(out=tmp_path / "whole", settings=settings)
    paused = nursery_lab.run(out=tmp_path / "paused", settings=settings, turns=2)
    assert contents(nursery_lab.resume(paused.folder).folder) == contents(whole.folder)
    assert whole.result.refusals == {}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (own("TooNarrow"), r"The sender gave the shape \(7, 3\) for \(7, 15\), and a tensor of \(7, 64\) is wanted"),
        (own("CountsOnFive"), r"The receiver gave the shape \(7, 5\) .* a tensor of \(7, 6\) is wanted"),
        (own("Mismatched"), r"The sender failed on a trial input: .* \(at torch_agents\.py:\d+\)"),
        (own("NoModule"), r"receiver\(\) gave a function\. Return a torch\.nn\.Module"),
        (own("ForEgg") | {"learner.cell": "none"}, r"a tensor of \(7, 3, 32\) is wanted"),
        (AGENT | {"world.kind": "repair"}, "only a game of one message"),
        (AGENT | {"learner.coupling": "shared_gradient"}, "no seat is told the right answer"),
        (AGENT | {"learner.a.coupling": "shared_gradient"}, r"Give both learner\.coupling"),
        (AGENT | {"learner.coupling": "shared_gradient", "isolation": "sandbox"}, "share a host"),
    ],
)
def test_what_cannot_be_played_is_refused_before_any_work(tmp_path, settings, words):
    with pytest.raises(BadInput, match=words):
        small_run(tmp_path / "run", settings)
    assert not (tmp_path / "run").exists()
