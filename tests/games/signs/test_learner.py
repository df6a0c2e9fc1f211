import json

import numpy as np
import pytest
from rig import nursery

import nursery_lab
from nursery_lab.core.errors import BadInput
from nursery_lab.core.signs.canvas import Canvas
from nursery_lab.core.signs.likeness import form_name
from nursery_lab.learners.repertoire import Repertoire

pytestmark = pytest.mark.slow

VERDICT = ["seen", "seen.mute", "seen.shuffle", "own_speaker", "same_scene", "same_scene.shuffle"]
SHORT = {"isolation": "inline", "schedule.rounds": 100, "schedule.test_episodes": 200, "schedule.probes": VERDICT}
CANVAS = Canvas(6)
FORMS = CANVAS.random(3, np.random.default_rng(0))


def drawing(out, **settings):
    named = {key.replace("__", "."): value for key, value in settings.items()}
    return nursery_lab.run("drawing", out=out, seed=101, settings=SHORT | named)


def success(run):
    return min(one.value for one in run.result.success["seen"].values())


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return drawing(tmp_path_factory.mktemp("drawn"), schedule__snapshot_every=45)


def test_a_pair_learns_to_draw_from_reward_alone(drawn):
    assert (drawn.result.track, drawn.result.findings["listening"].status) == ("ungrounded", "pass")
    assert success(drawn) >= 0.8


def test_the_ledger_shows_first_use_imitation_and_reuse(drawn):
    entries = json.loads(nursery("ledger", drawn.folder, "--use", "speaking", "--json").stdout)["entries"]
    for event, words in (("first_use", "coined"), ("first_use", "imitates X"), ("held", "reused")):
        assert any(one["event"] == event and (one.get("gloss") or "").startswith(words) for one in entries)
    last = entries[-1]
    text = nursery("ledger", drawn.folder, "--term", last["term"].lower()).stdout
    assert last["form"] in text
    assert {word.rstrip(",") for line in text.splitlines() for word in line[:22].split() if word[0] == "X"} == {
        last["term"]
    }


def test_a_replay_from_a_snapshot_makes_every_move_and_claim_again(drawn):
    done = nursery("replay", drawn.folder, "--from", 45, "--json")
    assert json.loads(done.stdout)["ok"]


@pytest.mark.parametrize(
    "channel", [{"carrier": "strokes"}, {"carrier": "tones"}, {"carrier": "glyphs"}, {"carrier": "tokens"}]
)
def test_the_same_learner_learns_on_every_carrier(tmp_path, channel):
    assert success(drawing(tmp_path, learner__kind="signer", channel=channel, schedule__probes=["seen"])) >= 0.7


def test_with_no_reward_it_keeps_the_weights_that_it_began_with(tmp_path):
    codes = [
        drawing(tmp_path / str(rounds), world__outcome=[], schedule__rounds=rounds).table("code")["form"].to_list()
        for rounds in (0, 20)
    ]
    assert codes[0] == codes[1]


@pytest.mark.parametrize("carrier", ["glyphs", "bitmap", "strokes", "tones"])
def test_the_controls_bound_what_a_carrier_gives(tmp_path, carrier):
    top, bottom = (
        drawing(tmp_path / kind, learner__kind=kind, channel__carrier=carrier, schedule__rounds=2)
        for kind in ("oracle", "random")
    )
    assert (top.result.verdict, success(top), bottom.result.verdict) == ("shared_code", 1, "no_communication")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"learner__kind": "urn"}, 'needs channel.carrier = "tokens"'),
        ({"learner__kind": "rewarded"}, 'needs channel.carrier = "tokens"'),
        ({"learner__kind": "oracle", "channel": {"carrier": "glyphs", "glyphs": 3}}, "needs 4 signs"),
    ],
)
def test_a_learner_that_cannot_use_the_carrier_is_refused(tmp_path, settings, words):
    with pytest.raises(BadInput, match=words):
        drawing(tmp_path, **settings)


@pytest.fixture
def tables():
    speaking, listening = (Repertoire(use, CANVAS, 2, 1000) for use in ("speaking", "listening"))
    speaking.other, listening.other = listening, speaking
    return speaking, listening


def used(table, round_, form, times=8, feature=0):
    """Beside another sign for the other feature, so that there is something to tell apart."""
    forms = np.repeat([form, FORMS[2]], times, axis=0)
    table.count(round_, forms, np.eye(2)[np.repeat([feature, 1 - feature], times)], np.ones(2 * times))


def entries_on(form, claims):
    return [(claim.event, claim.gloss) for claim in claims if claim.term.marks == tuple(form)]


def test_a_form_heard_first_is_an_imitation_and_another_is_coined(tables):
    speaking, listening = tables
    used(listening, 2, FORMS[0])
    copy = FORMS[0] ^ (np.arange(36) < 2)
    used(speaking, 5, copy)
    used(speaking, 6, FORMS[1])
    claims = speaking.changes(9)
    assert entries_on(copy, claims)[0] == ("first_use", f"imitates {form_name(FORMS[0])}, heard since round 2")
    assert entries_on(FORMS[1], claims)[0] == ("first_use", "coined")
    assert entries_on(FORMS[0], listening.changes(9))[0] == ("first_use", "coined by the partner")


def test_forms_that_never_recur_are_not_entered(tables):
    tables[0].count(0, CANVAS.random(500, np.random.default_rng(1)), np.ones((500, 2)), np.ones(500))
    assert tables[0].changes(9) == tables[0].claims() == []


def test_reuse_a_new_meaning_and_a_new_variant_each_get_an_entry(tables):
    speaking, variant = tables[0], FORMS[0] ^ (np.arange(36) < 2)
    used(speaking, 0, FORMS[0])
    speaking.changes(9)
    used(speaking, 10, FORMS[0], 80, feature=1)
    expected = [("revised", "reused for another meaning"), ("held", "reused: 88 uses by now")]
    assert entries_on(FORMS[0], speaking.changes(19)) == expected
    used(speaking, 20, variant, 200, feature=1)
    claims = speaking.changes(29)
    assert entries_on(FORMS[0], claims) == [("abandoned", "")]
    assert entries_on(variant, claims)[0] == ("first_use", f"coined; a variant of {form_name(FORMS[0])}")
