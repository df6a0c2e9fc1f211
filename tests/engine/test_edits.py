import numpy as np
import pytest
from rig import entries, planted, small_run

from nursery_lab.carriers.tokens import TokenOptions, Tokens
from nursery_lab.core.edits import Edit
from nursery_lab.engine.edits import Editor, offered

SENT = np.arange(120, dtype=np.int16).reshape(40, 3)
ROWS = np.arange(40)


def delivered(edit, carrier, sent):
    return Editor(edit, {"talk": carrier}, "talk", np.random.default_rng(0)).delivered(0, "talk", sent)[1]


def edited(name, within=None):
    sent = SENT.copy()
    result = delivered(Edit(name, within), Tokens(TokenOptions(symbols=120)), sent)
    assert (sent == SENT).all()
    assert (result.content.shape, result.content.dtype) == (SENT.shape, SENT.dtype)
    return result.content, result.details


def test_mute_constant_and_random_leave_nothing_of_the_message():
    assert (edited("mute")[0] == -1).all()
    assert len(np.unique(edited("constant")[0], axis=0)) == 1
    assert (edited("random")[0] == SENT).mean() < 0.05


@pytest.mark.parametrize("within", [None, 4])
def test_a_shuffle_gives_each_episode_the_message_of_another_in_its_group(within):
    content, details = edited("shuffle", within)
    donor = details["donor"]
    assert (content == SENT[donor]).all()
    assert sorted(donor) == list(ROWS)
    assert ((donor != ROWS) & (donor // (within or 40) == ROWS // (within or 40))).all()


@pytest.mark.parametrize("name", ["mask", "substitute"])
def test_one_recorded_position_changes(name):
    content, details = edited(name)
    position = details["position"]
    assert ((content != SENT) == np.eye(3, dtype=bool)[position]).all()
    assert (content[ROWS, position] == (-1 if name == "mask" else SENT[details["donor"], position])).all()
    assert set(position) == {0, 1, 2}


def test_reordering_exchanges_two_marks_and_needs_two():
    content, _ = edited("reorder")
    assert ((content != SENT).sum(1) == 2).all()
    assert (np.sort(content) == SENT).all()
    assert "reorder" not in offered(Tokens(TokenOptions(length=1)))


def test_the_listener_hears_the_edit_and_both_versions_are_recorded(tmp_path):
    small_run(tmp_path, {"learner.kind": planted("Plain")})
    where = {"round": entries(tmp_path, "world", probe="seen.mute")[0].body.round, "lane": 0}
    message, _, delivered = entries(tmp_path, "channel", **where)
    (note,) = entries(tmp_path, "ledger-b", **where)
    assert (message.array() >= 0).all()
    assert (delivered.array() == -1).all()
    assert (note.arrays()["heard0"] == -1).all()


def test_random_messages_keep_to_the_limit_on_repeats():
    carrier = Tokens(TokenOptions(symbols=3, max_repeats=1))
    content = delivered(Edit("random"), carrier, SENT).content
    assert (np.sort(content) == [0, 1, 2]).all()


@pytest.mark.parametrize("name", ["mask", "substitute", "reorder"])
def test_an_edit_of_a_short_message_falls_on_its_marks(name):
    rng = np.random.default_rng(0)
    sent = np.where(np.arange(30) < rng.integers(2, 5, size=(100, 1)), np.arange(100)[:, None] * 4 + np.arange(30), -1)
    carrier = Tokens(TokenOptions(symbols=500, length=30, min_length=1))
    edited = carrier.edit(name, sent, np.roll(np.arange(100), 1), rng).content
    assert ((edited != sent).sum(1) == 1 + (name == "reorder")).all()
    assert (edited[sent < 0] < 0).all()
    assert ((edited >= 0).sum(1) == (sent >= 0).sum(1) - (name == "mask")).all()
