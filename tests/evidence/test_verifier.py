import os

import pytest
from rig import tamper

from nursery_lab import BadInput, verify
from nursery_lab.evidence.notes import Signer

LAST = "seq = (SELECT max(seq) FROM entries WHERE log = '{0}') AND log = '{0}'"
RESALT = "body = CAST(replace(body, json_extract(CAST(body AS TEXT), '$.salt'), printf('%032d', 0)) AS BLOB)"


def test_an_untouched_run_is_accepted_and_left_as_it_was(copy):
    before = {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}
    found = verify(copy)
    assert (found.ok, found.sealed, found.trust, found.problems, found.warnings) == (True, True, "none", [], [])
    assert {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    ("statement", "log", "words"),
    [
        ("UPDATE entries SET data = x'00' WHERE log = 'channel' AND seq = 3", "channel", "data does not match"),
        (f"UPDATE entries SET {RESALT} WHERE log = 'world' AND seq = 0", "world", "was changed"),
        (f"UPDATE entries SET {RESALT} WHERE {LAST.format('world')}", "world", "root that was signed"),
        ("UPDATE entries SET body = CAST(body || ' ' AS BLOB) WHERE log = 'world' AND seq = 2", "world", "canonical"),
        ("UPDATE entries SET body = 5 WHERE log = 'world' AND seq = 2", "world", "not stored as bytes"),
        ("DELETE FROM entries WHERE log = 'ledger-a' AND seq = 4", "ledger-a", "missing"),
        (f"DELETE FROM entries WHERE {LAST.format('world')}", "world", "missing"),
        ("DELETE FROM entries WHERE log = 'ledger-b'", "ledger-b", "missing"),
        ("INSERT INTO entries SELECT 'extra', 0, body, data FROM entries LIMIT 1", "extra", "after the seal"),
        ("UPDATE entries SET data = CAST('{}' AS BLOB) WHERE log = 'run' AND seq = 0", "run", "data does not match"),
        (f"DELETE FROM entries WHERE {LAST.format('run')}", "run", "checkpoint"),
        ("DELETE FROM checkpoints WHERE size = (SELECT min(size) FROM checkpoints)", "run", "checkpoint"),
        ("UPDATE checkpoints SET note = (SELECT min(note) FROM checkpoints)", "run", "another history"),
        ("UPDATE checkpoints SET note = 'x' || note", "run", "signature is wrong"),
    ],
)
def test_a_change_is_caught_in_the_log_where_it_was_made(copy, statement, log, words):
    tamper(copy, statement)
    found = verify(copy)
    assert not found.ok
    assert any(problem.log == log and words in problem.problem for problem in found.problems), found.problems


def test_a_changed_or_missing_blob_is_caught(copy):
    blob = next((copy / "blobs").iterdir())
    blob.write_bytes(b"other")
    assert blob.name in verify(copy).problems[0].problem
    blob.unlink()
    assert "missing" in verify(copy).problems[0].problem


def test_a_blob_that_no_entry_names_is_only_a_warning(copy):
    (copy / "blobs" / "stray").write_text("")
    found = verify(copy)
    assert (found.ok, found.warnings) == (True, ["no entry names blob stray"])


def test_a_run_cut_back_to_a_checkpoint_passes_only_as_unsealed(copy):
    first = "(SELECT min(size) FROM checkpoints)"
    tamper(
        copy,
        f"DELETE FROM entries WHERE log != 'run' OR seq >= {first}",
        f"DELETE FROM checkpoints WHERE size > {first}",
    )
    assert "no seal" in verify(copy).problems[0].problem
    found = verify(copy, allow_unsealed=True)
    assert (found.ok, found.sealed) == (True, False)


def test_a_key_is_trusted_only_if_it_signed_the_run(sealed):
    assert verify(sealed.folder, key=sealed.result.key).trust == "key"
    found = verify(sealed.folder, key=str(Signer(os.urandom(32)).key))
    assert (found.ok, found.trust) == (False, "none")
    with pytest.raises(BadInput, match="key cannot be used"):
        verify(sealed.folder, key=sealed.result.key[:-2])


def test_a_file_that_is_not_a_database_gets_a_sentence(copy):
    (copy / "evidence.sqlite").write_bytes(b"not a database" * 100)
    assert "cannot be read" in verify(copy).problems[0].problem
