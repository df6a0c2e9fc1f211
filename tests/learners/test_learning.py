import pytest
from rig import ROOT, entries, small_run
from safetensors.numpy import load_file

from nursery_lab.records.record import open_record

pytestmark = pytest.mark.slow

LONG = {"schedule.rounds": 400, "schedule.batch": 256, "schedule.test_episodes": 1000}
LONG |= {"schedule.probes": ["seen", "held_out"]}


def successes(result, pool):
    return [estimate.value for estimate in result.success[pool].values()]


def test_neural_learners_come_to_share_a_code_and_record_how(tmp_path):
    result = small_run(tmp_path, LONG | {"learner.kind": "neural", "isolation": "process"}).result
    assert result.track == "ungrounded"
    assert min(successes(result, "held_out")) > 0.85
    assert result.same_message > 0.4
    with open_record(tmp_path) as record:
        story = [claim for _, claim in record.lexicon_history("a")]
    assert {(claim.use, claim.event) for claim in story} >= {
        (use, event) for use in ("speaking", "listening") for event in ("first_use", "revised", "held")
    }


def test_with_no_outcome_neural_learners_learn_nothing(tmp_path):
    result = small_run(tmp_path, LONG | {"learner.kind": "neural", "world.outcome": [], "schedule.rounds": 20}).result
    (first, last) = (entry.body.states["a"] for entry in entries(tmp_path, "run", kind="snapshot"))
    for name in ("speaker.weights", "listener.weights"):
        assert (load_file(tmp_path / "blobs" / first)[name] == load_file(tmp_path / "blobs" / last)[name]).all()
    assert max(successes(result, "seen")) < 0.35


def test_random_learners_stay_at_chance(tmp_path):
    result = small_run(tmp_path, LONG | {"schedule.rounds": 50}).result
    assert (result.track, result.same_message) == ("control", 0)
    assert successes(result, "seen") + successes(result, "held_out") == pytest.approx([0.2] * 4, abs=0.04)


@pytest.mark.parametrize("kind", ["neural", "random"])
def test_built_in_learners_keep_to_a_limit_on_repeats(tmp_path, kind):
    result = small_run(tmp_path, {"learner.kind": kind, "channel.symbols": 3, "channel.max_repeats": 1}).result
    assert (result.disposition, result.refusals) == ("valid", {})


def test_the_example_learner_learns(tmp_path):
    result = small_run(tmp_path, LONG | {"learner.kind": f"{ROOT}/examples/counter.py:Counter"}).result
    assert min(successes(result, "seen")) > 0.5
