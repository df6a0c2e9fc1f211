import sqlite3
from contextlib import closing

import msgspec
import numpy as np
import pytest
from rig import SMALL, entries, planted, small_run

from nursery_lab import open_run, verify
from nursery_lab.core import frames
from nursery_lab.core.arrays import digest
from nursery_lab.runs.api import prepare
from nursery_lab.runs.play import play
from nursery_lab.seats.inline import InlineSeat

PLAIN = {"learner.kind": planted("Plain")}


def heard_by_b(folder):
    return np.concatenate([e.arrays()["heard0"] for e in entries(folder, "ledger-b", step=1, phase="training")])


def play_through(seat_class, folder):
    play(*prepare("shapes", folder, 1, SMALL), lambda _: None, seat_class)
    return open_run(folder).result


def test_the_partner_hears_exactly_what_was_committed(tmp_path):
    run = small_run(tmp_path, PLAIN)
    sent = np.concatenate([entry.array() for entry in entries(tmp_path, "channel", seat="a", phase="training")])
    np.testing.assert_array_equal(heard_by_b(tmp_path), sent)
    assert run.result.refusals == {}


def test_entries_name_their_causes(sealed):
    logs = {log: entries(sealed.folder, log) for log in ("channel", "world", "ledger-a", "ledger-b")}
    causes = {
        (entry.body.kind, logs[ref.log][ref.seq].body.kind, logs[ref.log][ref.seq].body.seat == entry.body.seat)
        for log in logs.values()
        for entry in log
        for ref in entry.body.refs
        if entry.body.phase == "training"
    }
    assert causes == {
        ("message", "intention", True),
        ("delivery", "message", False),
        ("interpretation", "message", False),
        ("action", "interpretation", True),
        ("outcome", "interpretation", False),
        ("delivery", "outcome", False),
    }


def test_a_message_and_its_note_are_on_disk_before_it_is_delivered(tmp_path):
    found = []

    class Peeking(InlineSeat):
        def post(self, request):
            for heard in request.turn.inbox if isinstance(request, frames.Play) else ():
                with closing(sqlite3.connect(tmp_path / "evidence.sqlite")) as other:
                    query = "SELECT body FROM entries WHERE log = 'channel' AND instr(body, ?)"
                    (body,) = other.execute(query, (digest(heard.content).encode(),)).fetchone()
                    note = msgspec.json.decode(body)["refs"][0]
                    found.append(
                        other.execute("SELECT 1 FROM entries WHERE log = :log AND seq = :seq", note).fetchone()
                    )
            super().post(request)

    assert play_through(Peeking, tmp_path).disposition == "valid"
    assert set(found) == {(1,)}


def _emptied(turn):
    return {"inbox": tuple(msgspec.structs.replace(heard, content=heard.content * 0 - 1) for heard in turn.inbox)}


def _blinded(turn):
    return {"observation": {name: seen * 0 for name, seen in turn.observation.items()}}


@pytest.mark.parametrize(("fault", "words"), [(_emptied, "committed messages"), (_blinded, "declared input")])
def test_a_turn_that_arrives_changed_makes_the_run_invalid_at_once(tmp_path, fault, words):
    class Lossy(InlineSeat):
        def post(self, request):
            if isinstance(request, frames.Play):
                request = frames.Play(msgspec.structs.replace(request.turn, **fault(request.turn)))
            super().post(request)

    result = play_through(Lossy, tmp_path)
    assert result.disposition == "invalid"
    assert f"{words} in round 0" in result.reason
    assert verify(tmp_path).sealed


def test_an_outcome_that_never_arrives_makes_the_run_invalid(tmp_path):
    class Lossy(InlineSeat):
        def post(self, request):
            super().post(frames.Settle(()) if isinstance(request, frames.Settle) else request)

    assert "round 0, step 2" in play_through(Lossy, tmp_path).reason


@pytest.mark.parametrize(
    ("how", "reason"),
    [
        ("prose", "not_whole_numbers"),
        ("ragged", "not_whole_numbers"),
        ("floats", "not_whole_numbers"),
        ("long", "too_long"),
        ("nothing", "no_move"),
        ("no_note", "no_note"),
        ("text_note", "bad_note"),
        ("nan_note", "bad_note"),
    ],
)
def test_a_forbidden_move_is_recorded_and_the_partner_hears_nothing(tmp_path, how, reason):
    stubborn = {"learner.a.kind": planted("Stubborn"), "learner.a.how": how, "schedule.test_episodes": 0}
    result = small_run(tmp_path, PLAIN | stubborn).result
    assert result.refusals == {"a": {reason: 4 * 3}}
    assert (heard_by_b(tmp_path) == -1).all()
    assert len(entries(tmp_path, "world", kind="delivery", seat="b", step=1)) == 4
    assert verify(tmp_path).ok


def test_a_refused_attempt_is_kept_for_the_auditor(tmp_path):
    small_run(tmp_path, {"learner.a.kind": planted("Stubborn"), "learner.a.how": "prose"})
    assert b"pick the red one" in entries(tmp_path, "channel", kind="refusal")[0].data


def test_one_bad_episode_does_not_silence_the_others(tmp_path):
    small_run(tmp_path, PLAIN | {"learner.a.kind": planted("Stubborn"), "learner.a.how": "one_row"})
    assert (heard_by_b(tmp_path)[:4] == -1).all(1).tolist() == [True, False, False, False]


def test_a_seat_is_told_of_its_refusal_and_may_mend_the_move(tmp_path):
    small_run(tmp_path, PLAIN | {"learner.a.kind": planted("Mending")})
    assert entries(tmp_path, "ledger-a", kind="intention")[0].arrays()["unknown_mark"].tolist() == [0, 1, 0, 0]
    assert (heard_by_b(tmp_path) >= 0).all()


def test_the_next_turn_is_on_its_way_before_the_lab_waits_for_learning(tmp_path):
    traffic = []

    class Noting(InlineSeat):
        def post(self, request):
            traffic.append(type(request).__name__ * (self.name == "a"))
            super().post(request)

        def collect(self, expected):
            traffic.append("." * (self.name == "a"))
            return super().collect(expected)

    assert play_through(Noting, tmp_path).disposition == "valid"
    assert "".join(traffic).count("Play.SettleLearnPlay...") == SMALL["schedule.rounds"] - 1
