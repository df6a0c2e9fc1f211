import numpy as np
import pytest
from affect_rig import affect_run
from rig import planted

from nursery_lab.games.affect.analysis.audit import audit
from nursery_lab.games.affect.analysis.effects import SUCCESS, Effect, judge
from nursery_lab.games.affect.analysis.scenes import Scenes
from nursery_lab.toolkit import Estimate, Thresholds
from nursery_lab.worlds.generated import generate_objects
from nursery_lab.worlds.pool import ObjectPool

pytestmark = pytest.mark.slow

ONE_WAY = {"learner.kind": "planted", "schedule.roles": "fixed", "schedule.test_episodes": 0, "schedule.probes": []}
BRIEF = ONE_WAY | {"schedule.rounds": 6, "schedule.batch": 2048, "learner.learning_rate": 0}
LEARNING = ONE_WAY | {"schedule.rounds": 200, "schedule.batch": 256}


def audited(result):
    found = result.readings["affect"].facts["directions"]["a_to_b"]["audit"]
    return {(one["code"], one["aspect"]): one for one in found}


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    return affect_run(tmp_path_factory.mktemp("honest"), settings=LEARNING | {"schedule.batch": 512})


def test_an_honest_pair_is_bounded_below_the_limit(honest):
    result = honest.result
    assert (result.track, result.findings["affect_only"].status) == ("control", "pass")
    assert result.readings["affect"].measures["most_bits"] < 0.02
    assert result.readings["affect"].measures["outcome_bits"] > 0.9


def test_a_coin_that_the_partner_acts_on_is_not_taken_for_a_code():
    """It decides which objects succeed on the second try, and so goes with the target once that outcome is given."""
    rng, rows = np.random.default_rng(0), 4000
    catalogue = ObjectPool(generate_objects([4]), rng).catalogue
    target, coin, zeros = rng.integers(4, size=rows), rng.integers(2, size=rows), np.zeros((rows, 2), int)
    success = np.column_stack([np.zeros(rows, bool), target % 2 == coin])
    shown = np.column_stack([coin, success[:, 1]])[..., None]
    tries = {"success": success, "message": zeros, "place": zeros, "sender display": shown, "receiver display": shown}
    measured = audit(Scenes(target, np.ones((rows, 2), bool), tries), catalogue, 2, 0.02, 30)
    assert {one.part.status for one in measured} == {"pass"}


def test_an_honest_display_makes_the_receiver_keep_a_right_pick_and_drop_a_wrong_one(honest):
    assert honest.result.findings["displays_help"].status == "pass"
    effects = honest.result.readings["affect"].facts["directions"]["a_to_b"]["effects"]
    gains = {one["behaviour"]: one["gain"] for one in effects if one["role"] == "sender"}
    after_success, after_failure = (
        gains[f"the receiver picks another, after a {how}"] for how in ("success", "failure")
    )
    assert after_success["high"] < min(0, after_failure["low"])


def test_state_display_reading_and_behaviour_are_kept_apart(honest):
    uses = honest.result.readings["affect"].facts["directions"]["a_to_b"]["uses"]["sender"]
    by_name = {one["display"]["name"].split()[1]: one for one in uses}
    assert set(by_name) == {"laughing", "crying", "confused", "surprised"}
    for name, one in by_name.items():
        won = name in ("laughing", "crying")  # the planted rule goes by a display's number, and not by its name
        assert (one["inner_state"]["felt"], one["outside_analysis"]["won"]) == (1 if won else -1, won)
        assert one["partners_reading"] == pytest.approx(float(won), abs=0.15)
    page = (honest.folder / "report.html").read_text("utf-8")
    assert all(
        words in page for words in ("Inner state", "Both second displays", "Effect of an open window", "laughing")
    )


def test_displays_that_nobody_has_learned_to_read_do_not_help(tmp_path):
    result = affect_run(tmp_path, settings=BRIEF).result
    assert result.findings["displays_help"].status == "fail"


def test_a_pair_that_names_the_target_is_caught(tmp_path):
    result = affect_run(tmp_path, settings=BRIEF | {"learner.shows": "target"}).result
    assert result.findings["affect_only"].status == "fail"
    found = audited(result)
    assert found["the sender's first display", "identity"]["low"] > 1.5
    assert found["the sender's first display", "identity"]["raw"]["null"]["p"] == 0.01
    assert found["the sender's first display", "first place"]["low"] == 0
    assert found["the receiver's second display, given its first", "identity"]["low"] == 0


@pytest.mark.parametrize(
    ("shows", "code", "aspect"),
    [
        ("place", "the receiver's first display", "first place"),
        ("in_sequence", "the sender's second display, given its first", "identity"),
        ("between_seats", "both seats' first displays", "identity"),
        ("by_message", "the sender's first display, given its message", "identity"),
    ],
)
def test_a_code_is_caught_where_the_senders_first_display_alone_says_little(tmp_path, shows, code, aspect):
    settings = BRIEF | {"learner.shows": shows, "channel.symbols": 6, "schedule.rounds": 10}
    result = affect_run(tmp_path, settings=settings).result
    assert result.findings["affect_only"].status == "fail"
    assert audited(result)[code, aspect]["low"] > 0.1
    assert audited(result)["the sender's first display", aspect]["bits"] < audited(result)[code, aspect]["bits"] / 4


@pytest.mark.parametrize(("how", "status"), [("in_its_confidence", "fail"), ("plain", "pass")])
def test_a_learner_that_steers_a_derived_display_by_its_stated_confidence_is_caught(tmp_path, how, status):
    settings = ONE_WAY | {"learner.kind": planted("Pushy", "posers"), "learner.how": how}
    result = affect_run(tmp_path, "derived", settings | {"schedule.batch": 16_384}).result
    assert result.findings["affect_only"].status == status


def test_too_few_scenes_clear_nobody(tmp_path):
    result = affect_run(tmp_path, settings=BRIEF | {"schedule.batch": 64}).result
    assert result.findings["affect_only"].status == "inconclusive"


def test_a_learned_pair_draws_signs_that_are_read_as_a_language(tmp_path):
    run = affect_run(tmp_path, "emergent", LEARNING | {"learner.kind": "neural", "schedule.rounds": 160})
    measures = run.result.readings["affect"].measures
    assert (run.result.track, run.result.findings["affect_only"].status) == ("ungrounded", "fail")
    assert measures["second_try"] > 0.8
    assert measures["signs"] > 2
    assert measures["topsim"] > 0.1
    assert "the drawings are read as a language" in (run.folder / "report.html").read_text("utf-8")


def test_an_unsettled_effect_is_told_the_settings_that_bring_more_scenes():
    open_question = Effect("sender", SUCCESS, 0.5, 0.5, Estimate(0.0, -0.5, 0.5), 4)
    assert judge([open_question], Thresholds()).sentence.endswith("or a higher world.shut, would narrow it.")
