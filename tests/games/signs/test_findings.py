import re

import numpy as np
import pytest
from rig import planted

import nursery_lab
from nursery_lab.core.carrier import Ruling
from nursery_lab.core.signs.likeness import form_name
from nursery_lab.games.signs.carriers.carrier import Signs

pytestmark = pytest.mark.slow

SMALL = {"isolation": "inline", "schedule.rounds": 12, "schedule.batch": 32, "schedule.test_episodes": 1000}
TOP_LEFT = np.kron([[1, 0], [0, 0]], np.ones((3, 3), int)).ravel()


def played(out, **options):
    settings = {f"learner.{name.replace('__', '.')}": value for name, value in options.items()}
    return nursery_lab.run(
        "drawing", out=out, settings=SMALL | {"learner.kind": planted("Quarters", "signers")} | settings
    )


def statuses(run, *names):
    return [run.result.findings[name].status for name in names]


@pytest.fixture(scope="module")
def shaky(tmp_path_factory):
    """No two drawings need be equal, and B draws bars until round 6."""
    return played(tmp_path_factory.mktemp("shaky"), slips=1, b__bars_until=6)


def test_alike_forms_count_as_one_shared_sign(shaky):
    result = shaky.result
    assert (result.verdict, result.same_message) == ("shared_code", 1.0)
    assert statuses(shaky, "ledgers_agree", "ledger_predicts", "channel_clean") == ["pass"] * 3
    assert result.metrics["a_to_b"]["vocabulary_use"].value == result.readings["signs"].measures["signs"] == 4
    assert result.metrics["a_to_b"]["posdis"].reason == "a sign is not made of marks"


def test_the_channel_shows_who_led_and_who_took_a_sign_up(shaky):
    for sign in shaky.result.readings["signs"].facts["signs"]:
        assert (sign["led_by"], sign["taken_up_by"], sign["first"]["b"]) == ("a", "b", 7)
    assert shaky.result.readings["signs"].measures["taken_up"] == 1


def test_each_edit_is_played_and_drawn(shaky):
    measures, page = shaky.result.readings["signs"].measures, (shaky.folder / "report.html").read_text()
    assert measures["mirror.success"] == 0 < 0.9 < measures["flip.success"]
    assert {one.edit for one in shaky.result.forecasts["a_to_b"]} == {
        "speaking",
        "substitute",
        "erase",
        "splice",
        "shift",
        "mirror",
        "flip",
    }
    assert page.count("A led, and B took it up") == 4
    drawn = re.findall(r'<title>([.#/]+)</title><path class="ink" d="(.*?)"', page)
    assert len(drawn) > 80
    for text, path in drawn:
        inked = [(str(x), str(y)) for y, row in enumerate(text.split("/")) for x, cell in enumerate(row) if cell == "#"]
        assert re.findall(r"M(\d) (\d)", path) == inked


def test_tables_give_cells_forms_and_signs(shaky):
    messages = shaky.table("messages").filter(phase="training", seat="a")
    assert messages["form"].to_list() == [form_name(cells) for cells in messages["sent"].to_list()]
    assert messages["sign"].n_unique() < 10 < messages["form"].n_unique()
    assert shaky.table("code")["sign"].n_unique() == 4
    assert shaky.table("lexicons")["form"].str.contains("^[.#/]{41}$").all()


def test_two_sets_of_signs_that_both_understand_are_shared_though_nothing_is_taken_up(tmp_path):
    run = played(tmp_path, b__bars=True)
    signs = run.result.readings["signs"]
    assert (run.result.verdict, run.result.same_message) == ("shared_code", 0)
    assert (signs.measures["signs"], signs.measures["taken_up"]) == (8, 0)
    assert {sign["taken_up_by"] for sign in signs.facts["signs"]} == {None}
    assert form_name(TOP_LEFT) in {sign["name"] for sign in signs.facts["signs"]}
    assert statuses(run, "ledgers_agree") == ["fail"]


def test_a_code_in_differences_too_slight_to_part_families_still_signals(tmp_path):
    run = played(tmp_path, faint=True)
    assert run.result.readings["signs"].measures["signs"] == 1
    assert statuses(run, "signalling", "listening") == ["pass", "pass"]


def test_a_deaf_listener_leaves_signs_unheard(tmp_path):
    assert played(tmp_path, deaf=True).result.verdict == "unheard_signals"


def test_a_false_ledger_of_forms_is_caught(tmp_path):
    run = played(tmp_path, b__lies=True)
    predicts = run.result.findings["ledger_predicts"]
    assert (predicts.a_to_b.status, predicts.b_to_a.status, *statuses(run, "ledgers_agree")) == ("fail", "fail", "fail")
    assert "listener" in predicts.a_to_b.sentence
    assert "speaker" in predicts.b_to_a.sentence


def test_a_claim_that_is_not_about_a_form_is_named_as_untestable(tmp_path):
    assert (
        "not the cells of a whole form"
        in played(tmp_path, about_cells=True).result.findings["ledger_predicts"].sentence
    )


@pytest.mark.parametrize(
    ("carrier", "spoil"),
    [
        ("glyphs", lambda forms: ~forms),
        ("strokes", lambda forms: forms[:, ::-1].copy()),
        ("tones", lambda forms: forms + 40),
    ],
)
def test_a_form_that_the_gateway_should_not_have_passed_makes_the_run_invalid(tmp_path, monkeypatch, carrier, spoil):
    rule = Signs.rule
    monkeypatch.setattr(Signs, "rule", lambda *given: Ruling(spoil(rule(*given).public), {}))
    settings = SMALL | {"learner.kind": "random", "channel.carrier": carrier, "schedule.test_episodes": 0}
    result = nursery_lab.run("drawing", out=tmp_path, settings=settings).result
    assert (result.disposition, result.reason) == (
        "invalid",
        "channel entry 0 holds a message that the carrier forbids",
    )
