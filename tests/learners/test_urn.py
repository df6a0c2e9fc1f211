import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from neural_rig import reference_setup
from rig import ROOT, contents, small_run
from scipy.stats import chisquare, ttest_ind

from nursery_lab.core.errors import BadInput
from nursery_lab.core.play import NOTHING, Heard, Outcome, Refusal, Turn
from nursery_lab.learners.urn import Urn, UrnOptions

FOUR = {
    "learner.kind": "urn",
    "world.attributes": [4],
    "world.candidates": 4,
    "world.held_out": 0,
    "channel.length": 1,
}
OBJECTS = np.eye(3, dtype=np.float32)
MANY = 20_000


def urn(seed=1, symbols=3, length=1, max_repeats=None, **options):
    limits = {"symbols": symbols, "length": length, "max_repeats": max_repeats or length}
    return Urn(reference_setup((3,), limits, seed=seed, episodes=1), UrnOptions(**options))


def say(learner, objects, frozen=False):
    seen = {"target": OBJECTS[objects]}
    return learner.play(
        Turn(verb="speak", role="sender", step=0, episodes=len(objects), observation=seen, frozen=frozen)
    ).public


def pick(learner, messages, candidates=(0, 1, 2), frozen=False):
    seen = {"candidates": np.tile(OBJECTS[list(candidates)], (len(messages), 1, 1))}
    inbox = (Heard("talk", "sender", np.array(messages, np.int16)),)
    turn = Turn(
        verb="act",
        role="receiver",
        step=1,
        episodes=len(messages),
        observation=seen,
        inbox=inbox,
        frozen=frozen,
        choices=len(candidates),
    )
    return learner.play(turn).public


def pay(learner, role, rewards):
    learner.settle(Outcome(role, {"reward": np.array(rewards, np.float32)}))
    learner.learn()


def teach(learner, times):
    """Reward mark 2 for object 0 so many times, both when speaking and when listening."""
    for role, move, wanted in (
        ("sender", lambda: say(learner, [0] * 400)[:, 0], 2),
        ("receiver", lambda: pick(learner, [[2]] * 400), 0),
    ):
        right = move() == wanted
        pay(learner, role, right & (right.cumsum() <= times))
    return learner


def fits(draws, weights):
    expected = len(draws) * np.ravel(weights) / np.sum(weights)
    return chisquare(np.bincount(draws, minlength=len(expected)), expected).pvalue > 1e-4


@pytest.mark.parametrize(("options", "weight"), [({}, 5), ({"initial_weight": 2.0}, 3), ({"reward": 0.25}, 2)])
def test_a_move_is_as_likely_as_its_weight(options, weight):
    learner = teach(urn(**options), 4)
    marks, picks = say(learner, [0] * MANY)[:, 0], pick(learner, [[2]] * MANY)
    assert fits(marks, [1, 1, weight])
    assert fits(picks, [weight, 1, 1])
    assert not fits(marks, [1, 1, weight + 1])


def test_forgetting_counts_episodes_and_spares_the_initial_weight():
    learner = teach(urn(forgetting=0.5), 8)
    say(learner, [1, 1])
    pay(learner, "sender", [0, 0])
    assert fits(say(learner, [0] * MANY)[:, 0], [1, 1, 1 + 8 / 4])
    pay(learner, "sender", [0] * MANY)
    assert fits(say(learner, [0] * MANY)[:, 0], [1, 1, 1])


def test_frozen_it_makes_its_likeliest_move():
    learner = teach(urn(), 1)
    assert set(say(learner, [0] * 100, frozen=True)[:, 0]) == {2}
    assert set(pick(learner, [[2]] * 100, (1, 2, 0), frozen=True)) == {2}


def test_the_listener_draws_only_among_the_candidates_shown():
    learner = teach(urn(), 4)
    assert fits(pick(learner, [[2]] * MANY, (1, 0)), [1, 5])
    assert fits(pick(learner, [[2]] * MANY, (1, 2)), [1, 1])
    assert set(pick(learner, [[2]] * 10, (1,))) == {0}


@pytest.mark.parametrize("frozen", [False, True])
def test_what_it_never_met_gets_a_fair_guess(frozen):
    learner = teach(urn(), 20)
    assert fits(say(learner, [1] * MANY, frozen)[:, 0], [1, 1, 1])
    for mark in (0, NOTHING):
        assert fits(pick(learner, [[mark]] * MANY, frozen=frozen), [1, 1, 1])


def test_a_masked_message_is_not_taken_for_a_whole_one():
    learner = urn(length=2)
    pay(learner, "receiver", pick(learner, [[0, 2]] * 50) == 0)
    assert set(pick(learner, [[0, 2]] * 50, frozen=True)) == {0}
    assert fits(pick(learner, [[0, NOTHING], [1, NOTHING], [NOTHING, 2]] * 1000, frozen=True), [1, 1, 1])


def test_a_message_that_was_never_sent_earns_nothing():
    learner = urn()
    say(learner, [0] * 50)
    learner.refused(Refusal("bad_note", np.ones(50, bool), final=True))
    pay(learner, "sender", [1] * 50)
    assert not learner.snapshot()["sender.weights"].any()


def test_it_keeps_to_a_limit_on_repeats():
    messages = say(urn(length=2, max_repeats=1), [0] * 200)
    assert set(map(tuple, messages)) == {(a, b) for a in range(3) for b in range(3) if a != b}


@pytest.mark.parametrize("times", [0, 3])
def test_a_restored_learner_goes_on_as_the_original_does(times):
    first, second = teach(urn(), times), teach(urn(), 30)
    second.restore(safetensors.numpy.load(safetensors.numpy.save(first.snapshot())))
    assert safetensors.numpy.save(teach(first, 2).snapshot()) == safetensors.numpy.save(teach(second, 2).snapshot())
    assert (say(first, [0, 1] * 50) == say(second, [0, 1] * 50)).all()
    assert (pick(first, [[2], [1]] * 50) == pick(second, [[2], [1]] * 50)).all()


def test_too_many_messages_are_refused_with_the_cure(tmp_path):
    with pytest.raises(BadInput, match=r"at most 65,536.*Lower one of the two"):
        small_run(tmp_path, {"learner.kind": "urn", "channel.length": 32})


@pytest.mark.slow
def test_urns_name_four_objects_in_two_dialects_and_their_ledgers_say_so(tmp_path):
    longer = {"schedule.rounds": 150, "schedule.batch": 128, "schedule.test_episodes": 400}
    result = small_run(tmp_path, FOUR | longer).result
    assert (result.track, result.verdict, result.refusals) == ("ungrounded", "two_codes", {})
    assert min(estimate.value for estimate in result.success["seen"].values()) > 0.95
    assert [result.findings[name].status for name in ("ledger_predicts", "ledgers_agree")] == ["pass", "fail"]


@pytest.mark.slow
def test_a_seed_gives_the_same_moves_in_every_probe_inline_or_not(tmp_path):
    settings = {"learner.kind": "urn", "channel.symbols": 3, "schedule.batch": 64}
    for isolation in ("inline", "process"):
        result = small_run(tmp_path / isolation, settings | {"isolation": isolation}).result
        assert (result.disposition, result.refusals) == ("valid", {})
    assert contents(tmp_path / "inline") == contents(tmp_path / "process")


# In a process of its own: once JAX has computed, an inline `neural` seat can no longer hold it to one thread.
SIMULATE = """
import json, sys
import jax.numpy as jnp, numpy as np
import lewis
rng, weights = np.random.default_rng(0), jnp.ones((3, 3), np.uint32)
for round_ in np.array(json.load(sys.stdin)):
    weights = lewis.reinforce(weights, *round_)
plays = lewis.play(np.asarray(weights), rng.integers(2**32, size=(3, 20_000), dtype=np.uint32))
success = [next(lewis.cumulative_success(3, 1000, batch, [320], rng)) for batch in (16, 160)]
print(json.dumps([np.asarray(part).tolist() for part in (weights, plays, *success)]))
"""


def lewis_round(pair, episodes, rng):
    """States, marks and successes."""
    states = rng.integers(3, size=episodes)
    messages = say(pair[0], states)
    successes = pick(pair[1], messages) == states
    pay(pair[0], "sender", successes)
    pay(pair[1], "receiver", successes)
    return np.array([states, messages[:, 0], successes])


@pytest.mark.slow
def test_the_lewis_simulation_follows_the_rule_of_the_learner():
    rng = np.random.default_rng(1)
    pairs = [(urn(seed), urn(1000 + seed)) for seed in range(50)]
    runs = np.array([[lewis_round(pair, 16, rng) for _ in range(20)] for pair in pairs])
    command = [sys.executable, "-B", "-c", SIMULATE]
    printed = subprocess.check_output(command, input=json.dumps(runs[0].tolist()), cwd=ROOT / "benchmarks", text=True)
    weights, plays, same_batch, larger_batch = map(np.array, json.loads(printed))

    # Given the history of a real pair, the simulation reaches urns from which both play alike.
    sent, understood = weights / weights.sum(1, keepdims=True), weights / weights.sum(0)
    expected = sent[..., None] * np.stack([1 - understood, understood], -1)
    for round_ in (lewis_round(pairs[0], MANY, rng), plays):
        kinds = np.ravel_multi_index(round_, expected.shape)
        assert fits(kinds, expected)
        assert not fits(kinds, np.tile([2, 1], 9))  # as if nothing had been learned

    # Left to itself, it learns as fast as real pairs do, and the comparison can tell one batch from another.
    real = runs[:, :, 2].mean((1, 2))
    assert ttest_ind(real, same_batch).pvalue > 0.01
    assert ttest_ind(real, larger_batch).pvalue < 1e-4
