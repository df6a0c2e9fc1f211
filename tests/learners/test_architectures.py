from typing import get_args

import numpy as np
import pytest
from neural_rig import FEATURES, learner, say, train
from rig import small_run

import nursery_lab
from nursery_lab import BadInput
from nursery_lab.core import frames
from nursery_lab.core.arrays import pack, unpack
from nursery_lab.learners.policy.batches import Batch
from nursery_lab.learners.policy.heads import decisions_of
from nursery_lab.learners.policy.network import Network
from nursery_lab.learners.policy.neural import Linear, Neural, Transformer
from nursery_lab.learners.policy.objectives import found_among
from nursery_lab.learners.policy.options import Architecture
from nursery_lab.learners.policy.senses import blank
from nursery_lab.learners.policy.weights import by_name
from nursery_lab.runs.api import prepare
from nursery_lab.seats.host import Host


@pytest.mark.slow
def test_a_linear_learner_and_a_transformer_learn_together():
    assert train(learner(Linear, seed=1), learner(Transformer, seed=2), FEATURES, rounds=250) > 0.85


@pytest.mark.slow
def test_an_lstm_learns_with_messages_so_long_that_it_loops():
    long = {"length": 6, "max_repeats": 6, "min_length": 1}
    pair = (
        learner(Neural, seed=seed, limits=long, architecture="lstm", hidden=16, learning_rate=0.02) for seed in (1, 2)
    )
    assert train(*pair, FEATURES, rounds=150) > 0.8


@pytest.mark.slow
@pytest.mark.parametrize("name", get_args(Architecture))
def test_only_the_linear_listener_reads_each_mark_on_its_own(name):
    one = learner(Neural, architecture=name, hidden=8, learning_rate=0)
    read = one.policies["listener"].prefer(one.hearing(np.array([[0, 0], [1, 1], [0, 1], [1, 0]])), 4)
    assert np.allclose(read[0] + read[1], read[2] + read[3], atol=1e-5) == (name == "linear")


@pytest.mark.slow
@pytest.mark.parametrize("decay", [0.0, 0.5])
def test_where_no_objective_has_weight_only_decay_moves_the_weights(decay):
    one = learner(Linear, learning_rate=0.1, weight_decay=decay)
    before, speaker = one.snapshot()["speaker.weights"], one.decisions["speaker"]
    batch = Batch.own({speaker.head.inputs[0].name: FEATURES}, say(one, FEATURES).public)
    one.update(speaker, batch, dict.fromkeys(one.objectives(speaker), 0.0))
    assert one.snapshot()["speaker.weights"] == pytest.approx(before * (1 - 0.1 * decay))


@pytest.mark.slow
def test_a_network_that_both_hears_and_speaks_reads_with_its_readers_weights():
    setup = prepare("repair", None, 1, {"world.back_symbols": 4})[0].setup("a")
    network = Network(decisions_of(setup)[2].head, "recurrent", 4, 2)
    weights = by_name(network.shapes, network.initial_weights(np.random.default_rng(0)))
    inputs = {one.name: blank(one, 1) for one in network.head.inputs}
    before = network.context(weights, inputs, 1)
    for name, matters in (("embedding", False), ("move 1 read.embedding", True)):
        assert (network.context(weights | {name: weights[name] + 1}, inputs, 1) != before).any() == matters


def test_a_kind_that_names_an_architecture_takes_no_other(tmp_path):
    with pytest.raises(BadInput, match=r"learner\.architecture is 'recurrent'"):
        small_run(tmp_path, {"learner.kind": "linear", "learner.architecture": "recurrent"})


@pytest.mark.parametrize(
    ("settings", "taken"),
    [
        ({"world.kind": "repair"}, ("mlp", 0.3)),
        ({"world.kind": "repair", "learner.kind": "linear"}, ("linear", 0.3)),
        ({"world.kind": "repair", "learner.architecture": "lstm", "learner.a.informative": 0.0}, ("lstm", 0)),
        ({"world.kind": "negotiation"}, ("mlp", 0)),
    ],
)
def test_a_games_tuning_gives_way_to_the_kind_and_to_what_is_set(settings, taken):
    load = prepare("shapes", None, 1, settings)[0].loads["a"]
    options = unpack(Host().answer(pack(load)), frames.Loaded).options
    assert (options["architecture"], options["informative"]) == taken


@pytest.mark.parametrize(
    ("words", "given", "withheld"),
    [
        ("linear", {"architecture": "linear"}, {}),
        ("transformers", {"architecture": "transformer"}, {}),
        ("LSTMs", {"architecture": "lstm"}, {}),
        ("right answer", {"receiver_loss": "cross_entropy"}, {}),
        ("self-prediction 0.4", {"self_prediction": 0.4}, {"self_prediction": 0.4, "learning_rate": 0}),
        ("recognition 1", {"recognition": 1}, {}),
        ("whether or not they are heeded", {"informative": 0.1}, {}),
        ("imitation 0.7", {"imitation": 0.7}, {"imitation": 0.7, "learning_rate": 0}),
        ("both directions", {}, {"imitation": 0}),
        ("decay (0.1)", {"weight_decay": 0.1}, {}),
        ("from 0.1 to -0.04 over 1,400 rounds", {}, {"final_entropy": 0.1}),
        ("one message for each object", {}, {"final_entropy": 0}),
        ("bonus", {}, {"speaker_entropy": 0, "final_entropy": 0}),
    ],
)
def test_a_bias_is_named_only_where_it_was_given(words, given, withheld):
    assert words in " ".join(Neural.biases(Neural.Options(**given)))
    assert words not in " ".join(Neural.biases(Neural.Options(**withheld)))


@pytest.mark.slow
def test_the_preset_compose_finds_a_compositional_language_and_names_its_biases(tmp_path):
    result = nursery_lab.run("compose", out=tmp_path, seed=101, settings={"isolation": "inline"}).result
    assert (result.verdict, result.track) == ("compositional_language", "ungrounded")
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("are linear", "weights decay", "imitation 0.7", "Distractors share"))


@pytest.mark.slow
def test_an_update_from_the_kept_pass_is_the_one_that_works_it_out_again(monkeypatch):
    long, moments = {"length": 6, "max_repeats": 6, "min_length": 1}, []
    monkeypatch.setattr("nursery_lab.learners.policy.learner._LEAST_BLOCK", 1)
    for keeps in (False, True):
        monkeypatch.setattr(Neural, "keeps", lambda *_, keeps=keeps: keeps)
        pair = [learner(Neural, seed=seed, limits=long, hidden=8) for seed in (1, 2)]
        say(pair[0], np.resize(FEATURES, (pair[0].setup.episodes, FEATURES.shape[1])))
        assert (pair[0].policies["speaker"].kept is not None) == keeps
        train(*pair, FEATURES, rounds=1)
        moments.append(np.concatenate([pair[0].snapshot()[f"{name}.adam.mu"] for name in ("speaker", "listener")]))
    assert moments[0].any()
    np.testing.assert_allclose(*moments, atol=1e-6)


def test_a_thing_is_sought_among_the_other_things_that_count():
    things = np.array([[1, 0], [0, 1], [1, 0], [5, 5]], np.float32)
    sure = found_among(np.log([[3, 1], [3, 1], [1, 1], [1, 1]]).astype("f4"), things, np.array([1, 1, 1, 0], "f4"))
    np.testing.assert_allclose(sure[:3], [3 / (3 + 1), 1 / (1 + 3 + 3), 1 / (1 + 1)], rtol=1e-5)
