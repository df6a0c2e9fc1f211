import json
import os

import pytest
from rig import nursery, planted

from nursery_lab import BadInput, check_carrier, check_learner, check_world
from nursery_lab.core.kinds import built_in
from nursery_lab.runs.settings import presets, read_settings

CLOSED_DOOR = {"world.door": "closed", "world.outcome": ["picked"]}
NEEDS = {"intrinsic": CLOSED_DOOR, "self_supervised": CLOSED_DOOR, "joint": {"world.outcome": ["target"]}}
NEEDS["fixed"] = {"learner.messages": [[n // 25, n // 5 % 5, n % 5] for n in range(125)]}
PLAYS_ONLY = {"checksum": "repair", "haggler": "negotiation", "plain": "cipher-plain", "ratchet": "cipher-ratchet"}
WORLDS = [
    ("HeardByLetters", "declarations", "a tuple of roles"),
    ("Unheard", "declarations", "No message in its script is heard"),
    ("Unbuildable", "declarations", "KeyError"),
    ("NumpyChance", "declarations", "Give a Python float"),
    ("Shapeless", "declarations", "Set script and shapes"),
    ("OneForAll", "arrays", "'weather' the shape (3,)"),
    ("Infinite", "arrays", "'reward' from settle holds NaN or infinity"),
    ("Wider", "shapes", "(30,) for one episode, but shapes has (15,)"),
    ("Unrewarding", "told", "the field 'reward'"),
    ("Unseeded", "determinism", "One seed gave two values"),
    ("SelfSeeded", "determinism", "the same scenes"),
    ("Scribbling", "no_mutation", "apply changed"),
    ("Remembering", "no_memory independent_rows", "nothing of a round on self"),
    ("Centring", "independent_rows", "'reward' from settle"),
    ("WrappingRound", "refused_moves", "-1 is the last"),
    ("Counting", "refused_moves", "settle raised ValueError"),
    ("Mislabelled", "catalogue", "not the catalogue's features"),
    ("Lenient", "catalogue", "success is not the same as picking"),
    ("FeatureShort", "catalogue", "features do not fit its attributes"),
    ("TrainsOnEverything", "catalogue", "In training, objects from outside the pool"),
    *(
        (f"Ignores{field.title()}", "deals", f"wanted.{field}")
        for field in ("pool", "even", "targets", "repeats", "vary", "everything")
    ),
    ("Modest", "chance", "Its chance is 0.1667"),
    ("Defeatist", "unaided", "below its chance"),
    ("Unrecordable", "real_run", "A short run raised"),
]
CARRIERS = [
    ("Unlimited", "declarations", "Set limits"),
    ("Trusting", "any_array", "rule raised IndexError"),
    ("OnlyComplaining", "any_array", "let a refused row through"),
    ("Insistent", "empty_message", "stay silent"),
    ("Reversing", "normal_form edits", "turns that into"),
    ("SortingBytes", "equal_bytes", "as uint8"),
    ("Collective", "independent_rows", "depends on the other episodes"),
    ("ForgetsSilence", "capacity", "65 different messages"),
    ("MasksWithANewMark", "edits", "mask made a mark that no message has"),
    ("OneTooMany", "edits", "random made messages that rule refuses"),
    ("Crackling", "noise", "two results for one seed"),
    ("FlatRate", "cost", "one finite number for each episode"),
    ("Unsendable", "real_run", "A short run raised"),
]
LEARNERS = [
    ("Crashing", "training", "ZeroDivisionError: division by zero (at nonconforming_learners.py:"),
    ("Noteless", "valid_moves", "refused as no_note"),
    ("CountingFromOne", "claims", "which no message can hold"),
    ("NeedsMarks", "empty_message", "On hearing NOTHING"),
    ("FiveCandidates", "any_size", "125 choices"),
    ("HalfRestored", "restore", "Restored into a new learner"),
    ("Unsaved", "restore", "gives no snapshot"),
    ("Unseeded", "same_seed", "With the same seed"),
    ("SeededWithZero", "own_seed", "the same with another seed"),
    ("LearnsInTests", "frozen_turns", "'turns' in its snapshot"),
    ("Squeezing", "one_episode", "refused as wrong_shape"),
    ("Hoarding", "refusals", "keep only the last attempt"),
]


def assert_fails(found, names, words):
    failed = [check for check in found.checks if check.status == "failed"]
    assert [check.name for check in failed] == names.split(), found
    assert words in failed[0].detail
    assert not found
    assert failed[0].detail in repr(found)


def preset_with(table, key, kind):
    return next(
        (name for name in presets() if read_settings(name, {}).values.get(table, {}).get(key) == kind), "shapes"
    )


def check_own_learner(name):
    return check_learner(planted(name, "nonconforming_learners"), settings={"isolation": "process"})


@pytest.mark.slow
@pytest.mark.parametrize("kind", built_in("worlds"))
def test_every_built_in_world_conforms(kind):
    assert check_world(kind, experiment=preset_with("world", "kind", kind))


@pytest.mark.slow
@pytest.mark.parametrize("kind", built_in("channel"))
def test_every_built_in_carrier_conforms(kind):
    assert check_carrier(kind, experiment=preset_with("channel", "carrier", kind))


@pytest.mark.slow
def test_an_actor_whom_nobody_hears_is_allowed_beside_a_pair():
    assert check_world("shared_world", settings={"world.control": True}, experiment="terminal")


def test_tokens_conform_with_every_option_set():
    options = {"min_length": 1, "max_repeats": 1, "cost": 0.1, "noise": 0.1}
    found = check_carrier("tokens", settings={f"channel.{key}": value for key, value in options.items()})
    assert {check.status for check in found.checks} == {"passed"}, found


@pytest.mark.slow
@pytest.mark.parametrize("kind", [kind for kind in built_in("learners") if kind not in ("llm", "human")])
def test_every_built_in_learner_conforms(kind):
    settings = {"isolation": "inline"} | NEEDS.get(kind, {})
    assert check_learner(kind, settings=settings, experiment=PLAYS_ONLY.get(kind, "shapes"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "checks", "words"), WORLDS)
def test_a_planted_world_fails_its_own_check(name, checks, words):
    assert_fails(check_world(planted(name, "nonconforming_worlds")), checks, words)


@pytest.mark.parametrize(("leak", "words"), [("position", "always making one choice"), ("answer", "what it sees")])
def test_a_world_that_can_be_won_in_silence_must_say_so(leak, words):
    small = {"world.leak": leak, "world.attributes": [3], "world.candidates": 3, "world.held_out": 0}
    found = check_world("leaky", settings=small)
    assert words in {check.name: check.detail for check in found.checks}["unaided"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "checks", "words"), CARRIERS)
def test_a_planted_carrier_fails_its_own_check(name, checks, words):
    assert_fails(check_carrier(planted(name, "nonconforming_carriers"), settings={"channel.symbols": 4}), checks, words)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "checks", "words"), LEARNERS)
def test_a_planted_learner_fails_its_own_check(name, checks, words):
    assert_fails(check_own_learner(name), checks, words)


@pytest.mark.slow
def test_every_check_has_an_offender_and_the_labs_process_loads_no_learner(monkeypatch):
    monkeypatch.setenv("CHECKED_FROM", str(os.getpid()))
    for found, offenders in (
        (check_world("reference"), WORLDS),
        (check_carrier("tokens", settings={"channel.cost": 0.1}), CARRIERS),
        (check_own_learner("Sound"), LEARNERS),
    ):
        assert {(check.name, check.status) for check in found.checks} == {
            (checks.split()[0], "passed") for _, checks, _ in offenders
        }


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"isolation": "inline"}, "only in a seat"),
        ({"schedule.rounds": 2}, "needs a snapshot during training"),
        ({"learner.a.kind": "random", "learner.b.kind": "random"}, "none is left"),
        ({"learner.speed": 2}, "learner.speed is not a setting"),
    ],
)
def test_settings_under_which_a_learner_cannot_be_checked_are_refused(settings, words):
    with pytest.raises(BadInput, match=words):
        check_learner(planted("Sound", "nonconforming_learners"), settings=settings)


def test_a_model_is_sent_to_be_qualified():
    with pytest.raises(BadInput, match="nursery qualify"):
        check_learner("llm")


def test_an_experiments_options_go_only_to_the_kind_that_it_names(tmp_path):
    (tmp_path / "e.toml").write_text('[world]\nkind = "leaky"\nleak = "position"\n')
    assert not check_world("leaky", experiment=tmp_path / "e.toml")
    assert check_world("reference", experiment=tmp_path / "e.toml")


@pytest.mark.slow
def test_the_command_exits_by_what_it_found_and_keeps_its_output_clean():
    broken = planted("Unbuildable", "nonconforming_worlds")
    ran = nursery("check", "world", broken, "--json")
    found = json.loads(ran.stdout)
    assert (ran.returncode, found["ok"], ran.stderr) == (1, False, "building\n")
    assert [check["status"] for check in found["checks"][:2]] == ["failed", "skipped"]
    ran = nursery("check", "carrier", "tokens", "--set", "channel.symbols=4")
    assert (ran.returncode, ran.stdout.splitlines()[-1], ran.stderr) == (0, "The carrier tokens conforms.", "")
    ran = nursery("check", "world", "nowhere.py:World", "--json")
    assert (ran.returncode, ran.stdout) == (2, "")
    assert "nowhere.py cannot be read" in ran.stderr
