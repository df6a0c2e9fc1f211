import re

import pytest
from console_rig import PLANTED, files, watching, words
from rig import SMALL, entries, planted, small_run

import nursery_lab
from nursery_lab.analysis.audit import object_name
from nursery_lab.core.marks import mark_name
from nursery_lab.records.record import open_record


def ask(client, message, seat="b", **more):
    return client.post("/listen", run=client.key(), seat=seat, message=message, **more)


def picks(answer):
    return [words(name) for name in re.findall(r'<tr class="chosen"><th>(.*?)</th>', answer)]


def spoken(folder):
    """What A said in the last round of training, and of which object."""
    scene = entries(folder, "world", kind="scene", round=5, lane=0)[0].arrays()
    messages = entries(folder, "channel", kind="message", round=5, lane=0)[0].array()
    with open_record(folder) as record:
        for marks, candidates, target in zip(messages[:5], scene["candidates"], scene["target"], strict=False):
            yield " ".join(map(mark_name, marks)), object_name(candidates[target], record.catalogue)


def test_the_listener_picks_what_the_message_meant_as_its_ledger_predicts(client, coded):
    before = files(coded)
    for message, meant in spoken(coded):
        answer = ask(client, message)["answer"]
        assert picks(answer)[0] == meant
        assert "Among 125 objects ✓ as its ledger predicted" in words(answer)
    assert files(coded) == before


def test_a_false_ledger_is_shown_up(tmp_path):
    folder = small_run(tmp_path, PLANTED | {"learner.lies": "about_everything"}).folder
    message, meant = next(spoken(folder))
    with watching(folder) as client:
        answer = ask(client, message)["answer"]
    assert picks(answer)[0] == meant
    assert "Among 125 objects ✕ not as its ledger predicted" in words(answer)


def test_each_question_starts_from_the_snapshot(client):
    """To the empty message this listener picks at random, so one that kept its state would pick anew."""
    first = ask(client, "")["answer"]
    assert "heard the empty message" in words(first)
    assert ask(client, "", scene=1)["answer"] != first
    assert ask(client, " ")["answer"] == first


@pytest.mark.parametrize(
    "message",
    ["S01 S02", "S01 S02 S33", "S00 S01 S02", "<b>red</b>", "1 2 " + "9" * 30, "S01 at 1 S02 at 1", "S01 at 4", "at 2"],
)
def test_a_message_that_the_gateway_would_refuse_is_refused(client, message):
    assert re.fullmatch("The message is refused: .* Give 3 marks from S01 to S32.*", ask(client, message)["problem"])


@pytest.mark.parametrize(
    ("typed", "heard"),
    [
        ("3 11, 7", "S03 S11 S07"),
        ("[2, 10, 6]", "S03 S11 S07"),
        ("S11 at 2 (0.85), S03, S07", "S03 S11 S07"),
        ("S11 S07 at 2 S03 at 1", "S03 S11 S07"),
        ("S03 · S07", "S03 · S07"),
        ("S07 at 3", "· · S07"),
    ],
)
def test_each_notation_that_the_lab_prints_is_read(client, typed, heard):
    assert re.findall(r"S\d\d|·", ask(client, typed)["answer"].partition("</p>")[0]) == heard.split()


def test_only_a_listening_seat_of_a_sealed_run_is_asked(client, paused):
    assert "The seats that listen are a, b" in ask(client, "", seat="c")["problem"]
    with watching(paused) as other:
        other.parts()
        assert "once the run is sealed" in ask(other, "")["problem"]


def test_a_world_that_changed_is_asked_as_it_became(tmp_path):
    """After the shift, a scene's candidates share their colour."""
    small_run(tmp_path, {"world": {"kind": "shifting", "shift_at": 2}, "learner.kind": "planted"})
    with watching(tmp_path) as client:
        scene = ask(client, "")["answer"].partition("In a scene of")[2]
    assert len(set(re.findall(r"<th>(\w+) · ", scene))) == 1


@pytest.mark.slow
def test_a_sign_is_typed_in_its_carriers_notation(tmp_path):
    settings = {"learner.kind": "signer", "channel.carrier": "glyphs", "schedule.rounds": 60, "schedule.batch": 64}
    nursery_lab.run("drawing", out=tmp_path, settings=SMALL | settings)
    with watching(tmp_path) as client:
        answer = ask(client, re.search('name="message" value="(.+?)"', client.parts()["listener"])[1])["answer"]
        assert "not in the notation" in ask(client, "S01")["problem"]
    assert '<svg class="sign' in answer
    assert "<meter" in answer
    assert len(picks(answer)) == 1


@pytest.mark.slow
def test_a_folders_own_code_runs_only_when_trusted(tmp_path):
    small_run(tmp_path, {"learner.kind": planted("Ailing", "ailing")})
    with watching(tmp_path) as client:
        assert "--trust-code" in client.parts()["listener"]
        assert "--trust-code" in ask(client, "")["problem"]
    with watching(tmp_path, trust_code=True) as client:
        assert len(picks(ask(client, "")["answer"])) == 2
