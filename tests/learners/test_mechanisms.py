import numpy as np
import pytest
from mechanism_rig import KINDS, NAMING, moves, play, weights
from neural_rig import reference_setup
from rig import contents, small_run
from scipy.special import logsumexp

import nursery_lab
from nursery_lab.core.errors import BadInput
from nursery_lab.core.play import Heard, Outcome, Turn
from nursery_lab.learners.policy.joint import Joint, JointOptions
from nursery_lab.learners.policy.mechanisms import Intrinsic, IntrinsicOptions
from nursery_lab.runs.replay import replay

LEARNING = [kind for kind in KINDS if kind != "frozen"]
TRAINED = NAMING | {"schedule.rounds": 80, "schedule.batch": 128, "schedule.test_episodes": 320}
SETUP = reference_setup((4,), {"symbols": 4, "length": 1, "max_repeats": 1}, rounds=100, episodes=64)


def success(run):
    return min(one.value for one in run.result.success["seen"].values() if one)


@pytest.mark.slow
@pytest.mark.parametrize("kind", LEARNING)
def test_each_mechanism_makes_a_code_that_its_listener_follows(tmp_path, kind):
    probes = ["seen", "seen.mute", "seen.shuffle", "same_scene", "same_scene.shuffle"]
    result = play(tmp_path, kind, TRAINED | {"schedule.probes": probes}).result
    assert [result.findings[name].status for name in ("above_chance", "listening")] == ["pass", "pass"]
    assert result.track == "ungrounded"


def test_a_frozen_pair_is_a_control_and_stays_near_chance(tmp_path):
    run = play(tmp_path, "frozen", TRAINED)
    assert (run.result.track, success(run) < 0.35) == ("control", True)


@pytest.mark.slow
def test_a_reward_free_pair_beats_a_frozen_speaker_whose_listener_does_learn(tmp_path):
    longer = TRAINED | {"schedule.rounds": 200}
    control = play(tmp_path / "c", "self_supervised", longer | {"learner.a.kind": "frozen", "schedule.roles": "fixed"})
    assert 0.5 < success(control) < success(play(tmp_path / "pair", "self_supervised", longer)) - 0.05


@pytest.mark.slow
def test_every_mechanism_starts_from_the_same_networks_and_only_some_change_them(tmp_path):
    first = weights(play(tmp_path / "first", "frozen", {"schedule.rounds": 0}))
    for kind in KINDS:
        assert weights(play(tmp_path / f"{kind}0", kind, {"schedule.rounds": 0})) == first
        assert (weights(play(tmp_path / kind, kind)) == first) == (kind in ("frozen", "episodic"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "off"),
    [
        ("episodic", {"learner.recall": 0, "learner.capacity": 128}),
        ("intrinsic", {"learner.influence": 0, "learner.curiosity": 0}),
    ],
)
def test_without_its_mechanism_a_learner_makes_no_code(tmp_path, kind, off):
    assert success(play(tmp_path, kind, TRAINED | off)) < 0.35


@pytest.mark.slow
@pytest.mark.parametrize("kind", LEARNING)
def test_a_run_resumed_from_a_snapshot_is_the_run_that_was_never_stopped(tmp_path, kind):
    settings = {"schedule.snapshot_every": 2, "schedule.replace_every": 3}
    whole = play(tmp_path / "whole", kind, settings)
    paused = play(tmp_path / "paused", kind, settings, turns=2)
    assert paused.result.disposition == "unfinished"
    assert contents(nursery_lab.resume(paused.folder).folder) == contents(whole.folder)
    assert replay(whole.folder, lambda _: None).ok


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_no_move_is_refused_with_pixels_and_a_limit_on_repeats(tmp_path, kind):
    settings = {"world.observe": "pixels", "channel.length": 4, "channel.max_repeats": 1, "channel.noise": 0.1}
    result = play(tmp_path, kind, settings).result
    assert (result.disposition, result.refusals, result.alerts) == ("valid", {}, [])


def test_a_batch_with_nothing_to_compare_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"Raise schedule\.batch to 4"):
        play(tmp_path, "self_supervised", {"schedule.batch": 2})


def rewards_of(options, partner):
    """The mean intrinsic reward in each round, from a partner that maps marks to picks."""
    learner, rng = Intrinsic(SETUP, IntrinsicOptions(**options)), np.random.default_rng(0)
    rounds = (rng.integers(4, size=(64, 1)) for _ in range(150))
    return [learner.motive("speaker", said, np.eye(4)[partner(said[:, 0], rng)]).mean() for said in rounds]


def test_influence_is_the_information_in_an_obedient_partners_picks_and_nothing_in_a_deaf_ones():
    obeyed = rewards_of({"curiosity": 0}, lambda marks, _: marks)
    ignored = rewards_of({"curiosity": 0}, lambda marks, rng: rng.permutation(marks))
    assert (np.mean(obeyed[-20:]), np.mean(ignored[-20:])) == pytest.approx((np.log(4), 0), abs=0.05)


def test_curiosity_fades_once_the_partner_is_understood():
    rewards = rewards_of({"influence": 0}, lambda marks, _: marks)
    assert np.mean(rewards[:5]) > 100 * abs(np.mean(rewards[-5:]))


@pytest.mark.slow
def test_a_joint_run_is_labelled_and_cannot_claim_stronger_isolation(tmp_path):
    run = play(tmp_path / "run", "joint", {"isolation": "auto"})
    assert (run.result.coupling, run.result.isolation) == ("shared_gradient", "inline")
    assert "gradients passed from listener to speaker" in (run.folder / "report.html").read_text()
    with pytest.raises(BadInput, match="share a host"):
        play(tmp_path / "walled", "joint", {"isolation": "process"})
    with pytest.raises(BadInput, match="trains both seats as one"):
        play(tmp_path / "half", "joint", {"learner.b.kind": "frozen"})
    assert small_run(tmp_path / "plain").result.coupling is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoiling",
    [*({"schedule.control": edit} for edit in ("mute", "constant", "random", "shuffle")), {"channel.noise": 1}],
)
def test_an_edited_message_passes_no_gradient(tmp_path, spoiling):
    first = weights(play(tmp_path / "first", "joint", {"schedule.rounds": 0}), "speaker")
    assert weights(play(tmp_path / "edited", "joint", {"schedule.batch": 64} | spoiling), "speaker") == first
    assert weights(play(tmp_path / "whole", "joint"), "speaker") != first


@pytest.mark.slow
def test_a_joint_listener_in_a_test_has_only_what_was_delivered(tmp_path):
    run = play(tmp_path, "joint", TRAINED | {"schedule.probes": ["seen", "seen.mute", "seen.shuffle"]})
    parts = {part.name: part.estimate for part in run.result.findings["above_chance"].a_to_b.parts}
    assert success(run) > 0.8
    assert max(parts["success with a muted channel"], parts["success with shuffled messages"]) < 0.35
    assert {row.dtype.kind for row in moves(run, "message")} == {"i"}


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["mlp", "lstm"])
def test_the_gradient_that_is_returned_is_that_of_the_listeners_loss(architecture):
    host, rng = {}, np.random.default_rng(0)
    listener = Joint(SETUP, JointOptions(architecture=architecture))
    listener.join(host, "b")
    said, candidates, policy = np.array([[2]]), rng.random((1, 3, 4), np.float32), listener.policies["listener"]

    def loss(hot):
        scores = candidates[0] @ policy.prefer(dict.fromkeys(listener.hearing(said), hot[None, None]), 1)[0]
        return logsumexp(scores) - scores[1]

    steps = np.eye(5, dtype=np.float32)
    measured = [(loss(steps[2] + 1e-3 * step) - loss(steps[2] - 1e-3 * step)) / 2e-3 for step in steps]
    seen, inbox = {"candidates": candidates}, (Heard("talk", "sender", said),)
    listener.play(Turn(verb="act", role="receiver", step=1, episodes=1, observation=seen, inbox=inbox, choices=3))
    listener.settle(Outcome("receiver", {"target": np.array([1])}))
    assert host["returned"]["b"][1][0, 0] == pytest.approx(measured, abs=1e-3)
    assert np.abs(measured).max() > 0.01


@pytest.mark.slow
def test_gradients_are_shared_where_the_receiver_makes_the_object_too(tmp_path):
    world = {"kind": "reconstruction", "attributes": [3, 3], "held_out": 0, "outcome": ["answer"]}
    settings = {"world": world, "learner.kind": "joint", "learner.architecture": "recurrent", "learner.hidden": 16}
    more = {"schedule.rounds": 100, "schedule.batch": 64, "schedule.roles": "fixed", "schedule.probes": ["seen"]}
    run = small_run(tmp_path, settings | more | {"channel.symbols": 8})
    assert (run.result.coupling, success(run) > 0.7) == ("shared_gradient", True)
