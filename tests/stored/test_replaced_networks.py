"""Runs that release d0cbd84 paused: a GRU with a transformer in the reference game, and the networks of `place`."""

import shutil
from pathlib import Path

import pytest
import safetensors.numpy

import nursery_lab
from nursery_lab import BadInput
from nursery_lab.core.play import Heard, Outcome, Turn
from nursery_lab.learners.policy.migration import migrated
from nursery_lab.learners.policy.neural import Neural
from nursery_lab.records.record import open_record
from nursery_lab.runs.rebuild import stored_experiment
from nursery_lab.runs.replay import replay

HERE = Path(__file__).parent


@pytest.fixture
def copied(tmp_path, monkeypatch):
    """With the key that signed it."""
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path))
    (tmp_path / "operator.key").write_text("0" * 64)
    return lambda name: shutil.copytree(HERE / name, tmp_path / name)


@pytest.mark.slow
@pytest.mark.parametrize("seat", ["a", "b"])
def test_a_migrated_learner_makes_the_next_rounds_moves_and_learns_the_same_from_them(seat):
    with open_record(HERE / "paused-neural") as record:
        experiment, lanes = stored_experiment(record), nursery_lab.Interactions.of(record).round(3)
        before, after = (safetensors.numpy.load(record.snapshots(age)[seat]) for age in (3, 4))
        world, settings = experiment.world, experiment.loads[seat].own
        learner = Neural(experiment.setup(seat), Neural.Options(**settings))
        learner.restore(before)
        for at, step in enumerate(world.script[:2]):
            (lane,) = (lane for lane in lanes if lane.cast[step.role] == seat)
            seen, inbox = world.observe(lane.scene, step), (Heard("talk", "sender", lane.sent),) * at
            turn = Turn(verb=step.verb, role=step.role, step=at, episodes=4, observation=seen, inbox=inbox, choices=2)
            assert (learner.play(turn).public == lane.move(at)).all()
            learner.settle(Outcome(step.role, {"reward": lane.outcome["reward"]}))
    learner.learn()
    now, then = learner.snapshot(), migrated(after, learner.setup, learner.network)
    assert now["speaker.weights"] == pytest.approx(then["speaker.weights"], abs=1e-4)
    # Only the listener's bias, which is new, differs.
    assert (abs(now["listener.weights"] - then["listener.weights"]) > 1e-4).sum() <= 4


@pytest.mark.slow
def test_a_paused_run_resumes_with_the_settings_that_it_had_and_can_be_a_parent(copied, tmp_path):
    folder = copied("paused-neural")
    assert nursery_lab.resume(folder).result.disposition == "valid"
    with open_record(folder) as record:
        assert not any(load.tuning for load in stored_experiment(record).loads.values())
        world, channel = (record.manifest.experiment[table] for table in ("world", "channel"))
    settings = {"parent": str(folder), "world": world, "channel": channel, "isolation": "inline"}
    settings |= {"schedule": {"rounds": 2, "batch": 8, "test_episodes": 0}}
    assert nursery_lab.run(out=tmp_path / "child", settings=settings).result.disposition == "valid"


@pytest.mark.parametrize("name", ["paused-neural", "paused-place"])
def test_a_replay_names_the_commit_that_can_do_it(copied, name):
    folder = copied(name)
    assert nursery_lab.open_run(folder).result.disposition == "unfinished"
    with pytest.raises(BadInput, match="Use commit d0cbd84"):
        replay(folder, lambda _: None)


def test_networks_that_were_replaced_are_neither_resumed_nor_inherited_and_nothing_is_lost(copied, tmp_path):
    folder = copied("paused-place")
    with pytest.raises(BadInput, match=r"since been replaced\. Use commit d0cbd84"):
        nursery_lab.resume(folder)
    assert nursery_lab.verify(folder, allow_unsealed=True).ok
    settings = {"parent": str(folder), "world.things": 2, "world.places": 2, "channel": {"symbols": 2, "length": 1}}
    with pytest.raises(BadInput, match="since been replaced"):
        nursery_lab.run("place", out=tmp_path / "child", settings=settings)
