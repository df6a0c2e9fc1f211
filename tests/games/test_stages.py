import numpy as np
import pytest
from rig import planted

import nursery_lab
from nursery_lab.core.world import Deal
from nursery_lab.runs.build import build_experiment
from nursery_lab.runs.settings import read_settings
from nursery_lab.selfcheck.hygiene.audit import audit

STAGES = {
    "naming": (1 / 4, 1 / 4),
    "attributes": (1 / 3, 1 / 3),
    "spatial": (1 / 4, 1 / 4),
    "place": (1 / 16, 1 / 16),
    "sequence": (1 / 27, 1 / 6),
    "unlock": (1 / 16, 1 / 4),
    "several-marks": (1 / 4, 1 / 4),
    "order": (1 / 4, 1 / 4),
    "repair": (1 / 4, 1 / 4),
    "held-out": (1 / 5, 1 / 5),
    "long-run": (1 / 4, 1 / 4),
    "two-architectures": (1 / 4, 1 / 4),
}
ORACLE = {"isolation": "inline", "learner": {"kind": "oracle"}, "schedule.rounds": 2, "schedule.test_episodes": 300}


def world(preset="shapes", **options):
    settings = read_settings(preset, {f"world.{key}": value for key, value in options.items()})
    return build_experiment(settings.values, settings.open).world


def deal(built, episodes=6000, **wanted):
    return built.deal({}, episodes, Deal(**wanted), np.random.default_rng(1))


def codes(built, scene):
    return built.catalogue.objects.codes[scene["candidates"]]


@pytest.mark.slow
@pytest.mark.parametrize("stage", STAGES)
def test_the_oracle_solves_each_stage_and_has_no_more_than_its_stated_score_when_muted(tmp_path, stage):
    run = nursery_lab.run(stage, out=tmp_path, settings=ORACLE)
    result = run.result
    assert (result.chance, result.unaided) == pytest.approx(STAGES[stage])
    assert [way.value for way in result.success["seen"].values()] == [1, 1]
    assert (result.verdict, result.track) == ("shared_code", "control")
    episodes = run.table("episodes")
    muted = episodes.filter(episodes["probe"] == "seen.mute")["success"].mean()
    assert result.chance - 0.06 < muted < result.unaided + 0.06


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["spatial", "unlock", "order", "repair", "attributes"])
def test_a_stage_gives_nothing_away(stage):
    assert audit(stage, episodes=8000, margin=0.05).status == "clean"


@pytest.mark.slow
def test_the_audit_guesses_at_every_act_of_a_script():
    found = audit("place", settings={"world.kind": planted("TellsThePlace", "stages")}, episodes=2000)
    assert found.status == "leak"


def test_only_the_oracle_is_given_the_key():
    settings = read_settings("naming", {"learner.a.kind": "oracle"})
    built = build_experiment(settings.values, settings.open)
    assert (list(built.setup("a").key), built.setup("b").key) == (["views"], {})


def test_an_oracle_with_too_narrow_a_channel_says_so(tmp_path):
    with pytest.raises(nursery_lab.BadInput, match="needs 9 different messages"):
        nursery_lab.run("attributes", out=tmp_path / "run", settings=ORACLE | {"channel.symbols": 8})


def test_hard_distractors_are_near_and_do_not_point_at_the_target():
    built = world(distractors="hard")
    scene = deal(built)
    shown = codes(built, scene)
    likeness = (shown[:, :, None] == shown[:, None]).sum((2, 3))
    assert (likeness.mean() - 3) / 4 > 1.4  # random ones share 0.6 attributes
    central = (likeness + np.random.default_rng(0).random(likeness.shape)).argmax(1)
    assert (central == scene["target"]).mean() == pytest.approx(0.2, abs=0.02)
    assert all(len(set(row)) == 5 for row in scene["candidates"].tolist())


def test_skew_makes_some_targets_common_without_telling_which_candidate_it_is():
    built = world(skew=1.0)
    scene = deal(built)
    targets = scene["candidates"][np.arange(6000), scene["target"]]
    counts = np.bincount(targets, minlength=125)
    assert counts.max() > 8 * counts[counts > 0].mean()
    assert (counts[scene["candidates"]].argmax(1) == scene["target"]).mean() == pytest.approx(0.2, abs=0.03)
    even = deal(built, even=True)
    assert set(np.bincount(even["candidates"][np.arange(6000), even["target"]])) == {0, 60}


def test_declared_combinations_are_exactly_what_is_held_out():
    built = world(held_out_combinations=[{"colour": "red", "shape": "circle"}])
    assert built.catalogue.objects.codes[built.catalogue.held_out].tolist() == [[0, 0, n] for n in range(5)]
    assert not built.catalogue.held_out[deal(built)["candidates"]].any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"held_out_combinations": [{"color": "red"}]}, "Did you mean colour"),
        ({"held_out_combinations": [{"colour": "rde", "shape": "star"}]}, "Did you mean red"),
        ({"held_out_combinations": [{"colour": "red"}]}, "leaves no object with colour = red"),
        ({"held_out_combinations": [{}]}, "matches no object"),
        ({"held_out_combinations": [{"colour": "red", "shape": "star", "pattern": "plain"}]}, "Add combinations"),
        ({"held_out_combinations": [{"colour": "red", "shape": "star"}], "held_out": 0.1}, "world.held_out is set"),
        ({"observe": "pixels", "attributes": [9, 2]}, "pixels can show at most"),
        ({"provenance": "raw"}, "no world.arrays"),
        ({"skew": 1.0, "distractors": "hard"}, "needs random distractors"),
        ({"kind": "reconstruction", "attributes": [400, 400]}, "the limits are 100,000 and 1,024"),
    ],
)
def test_options_that_cannot_work_are_refused_with_the_cure(options, words):
    with pytest.raises(nursery_lab.BadInput, match=words):
        world(**options)


# Yellow is red and green together, so a linear map reads colours only roughly.
@pytest.mark.parametrize(("options", "error"), [({"observe": "pixels"}, 0.26), ({"kind": "spatial"}, 0.05)])
def test_no_two_objects_look_alike_and_a_mean_image_reads_back_as_its_features(options, error):
    stock = world(**options).stock
    flat = stock.views.reshape(*stock.views.shape[:2], -1)
    assert len(np.unique(flat.reshape(-1, flat.shape[2]), axis=0)) == flat.shape[0] * flat.shape[1]
    table = stock.catalogue.feature_table()
    feature = stock.catalogue.features.tolist().index([0, 1])
    read = stock.catalogue.through_lens(flat[table[:, feature]].mean((0, 1)))
    assert read == pytest.approx(table[table[:, feature]].mean(0), abs=error)


def test_the_two_seats_see_a_relation_at_different_places():
    built = world("spatial")
    scene = deal(built, 600)
    sender, receiver = (built.observe(scene, step) for step in built.script[:2])
    same = (receiver["candidates"][np.arange(600), scene["target"]] == sender["target"]).all((1, 2, 3))
    assert same.mean() == pytest.approx(1 / 6, abs=0.05)


def test_every_event_stands_beside_its_reverse():
    built = world("order")
    for row in codes(built, deal(built, 200)).tolist():
        assert sorted(row) == sorted(event[::-1] for event in row)


@pytest.mark.parametrize(("only", "differing"), [("ambiguous", 1), ("clear", 4)])
def test_candidates_of_the_repair_game_differ_in_one_attribute_or_in_all(only, differing):
    built = world("repair")
    values = np.array([[len(set(column)) for column in row.T] for row in codes(built, deal(built, 200, only=only))])
    assert ((values == 4).sum(1) == differing).all()
    assert set(values.ravel()) <= {1, 4}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stage", "learner", "finding", "status"),
    [
        ("repair", "oracle", "repairs", "pass"),
        ("repair", planted("NeverAsks", "stages"), "repairs", "fail"),
        ("order", "oracle", "order_matters", "pass"),
        ("order", planted("BagOfMarks", "stages"), "order_matters", "fail"),
    ],
)
def test_a_contrast_passes_only_for_a_pair_that_depends_on_it(tmp_path, stage, learner, finding, status):
    settings = ORACLE | {"learner": {"kind": learner}, "channel.symbols": 16}
    result = nursery_lab.run(stage, out=tmp_path, settings=settings).result
    assert result.findings["above_chance"].status == "pass"
    assert result.findings[finding].status == status


@pytest.mark.slow
def test_muting_the_back_channel_alone_leaves_the_oracle_its_clear_scenes(tmp_path):
    settings = ORACLE | {"schedule.control": "mute", "schedule.control_channel": "back"}
    measures = nursery_lab.run("repair", out=tmp_path, settings=settings).result.readings["contrasts"].measures
    assert measures["clear.success"] == 1
    assert measures["ambiguous.success"] == pytest.approx(1 / 4 + 3 / 16, abs=0.07)


def test_a_silent_pair_that_enters_its_own_digits_gets_the_lock_s_stated_score():
    built = world("unlock")
    scene = deal(built)
    scene = built.apply(built.apply(scene, built.script[2], scene["other"]), built.script[3], scene["target"])
    assert built.settle(scene)["success"].mean() == pytest.approx(built.unaided, abs=0.02)


def test_the_lock_stays_shut_unless_both_dials_are_right():
    built = world("unlock")
    scene = {"target": np.array([0, 0, 0]), "other": np.array([1, 1, 1])}
    scene = built.apply(built.apply(scene, built.script[2], np.array([0, 0, 2])), built.script[3], np.array([1, 3, 1]))
    assert built.settle(scene)["success"].tolist() == [True, False, False]


@pytest.mark.parametrize(("credit", "rewards"), [("whole", [1, 0, 0]), ("parts", [1, 2 / 3, 0])])
def test_a_sequence_that_takes_a_thing_twice_is_no_sequence(credit, rewards):
    built, scene = world("sequence", credit=credit), {"target": np.zeros(3, int)}
    for step, made in zip(built.script[1:4], ([0, 0, -1], [1, 1, -1], [2, 1, -1]), strict=True):
        scene = built.apply(scene, step, np.array(made))
    outcome = built.settle(scene)
    assert (outcome["pick"].tolist(), outcome["reward"].tolist()) == ([0, -1, -1], pytest.approx(rewards))


def test_a_ledger_over_pixels_keeps_its_own_weights_and_is_read_in_the_world_s_words(tmp_path):
    settings = {"isolation": "inline", "world.observe": "pixels", "learner.kind": "urn", "schedule.rounds": 150}
    settings |= {"schedule.batch": 16, "schedule.test_episodes": 0}
    final = nursery_lab.run("naming", out=tmp_path, settings=settings).table("lexicons").filter(final=True)
    assert set(final["native_weights"].list.len()) == {15 * 15 * 3}
    assert set(final["audit_value"].drop_nulls()) == {"red", "green", "blue", "yellow"}
