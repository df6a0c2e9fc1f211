import numpy as np
import pytest

from nursery_lab.core.arrays import pack
from nursery_lab.core.spaces import Box
from nursery_lab.core.world import Deal
from nursery_lab.runs.build import build_experiment
from nursery_lab.runs.settings import read_settings


def built(preset="shapes", **options):
    options = {"kind": "reconstruction"} | options if preset == "shapes" else options
    settings = read_settings(preset, {f"world.{key}": value for key, value in options.items()})
    experiment = build_experiment(settings.values, settings.open)
    world = experiment.world
    return world, experiment.setup("a").spec, world.deal({}, 200, Deal(), np.random.default_rng(0))


def acts(world):
    return [(number, step) for number, step in enumerate(world.script) if step.verb == "act"]


@pytest.mark.parametrize(
    ("preset", "options"), [("shapes", {"attributes": [3, 4]}), ("shapes", {"attributes": [100, 70]}), ("sequence", {})]
)
def test_the_answers_add_up_to_the_target_and_only_the_receiver_is_told_them(preset, options):
    world, spec, scene = built(preset, outcome=["reward", "answer"], **options)
    target = world.observe(scene, world.script[0])["target"]
    for _, step in acts(world):
        scene = world.apply(scene, step, world.answer(scene, step))
    outcome, made = world.settle(scene), np.zeros(target.shape)
    for column, (number, _) in enumerate(acts(world)):
        made[np.arange(200), np.array(spec.steps[number].stands_for)[outcome["answer"][:, column]]] = 1
    assert (made == target).all()
    assert (outcome["pick"] == scene["target"]).all()
    assert (spec.answer, spec.feedback["receiver"]["answer"]) == ("answer", Box((len(acts(world)),)))
    assert list(spec.feedback["sender"]) == ["reward"]


def test_both_dials_of_the_lock_stand_for_features_and_nothing_does_in_a_picture():
    world, spec, scene = built("unlock")
    shown = world.observe(scene, world.script[2])["values_1"][0].argmax(1).tolist()
    assert [list(step.stands_for) for step in spec.steps] == [[], [], shown, shown, []]
    assert spec.answer is None
    assert not any(step.stands_for for step in built(observe="pixels")[1].steps)


@pytest.mark.parametrize("options", [{"attributes": [100, 100]}, {"attributes": [200], "show_values": False}])
def test_a_turn_without_the_values_takes_a_bit_for_each_feature(options):
    world, _, scene = built(**options)
    assert len(pack([world.observe(scene, step) for step in world.script[:-1]])) < 200 * 200 / 8 + 50
