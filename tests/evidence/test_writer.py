import sqlite3
import threading

from nursery_lab.evidence.layout import BLOBS, DATABASE
from nursery_lab.evidence.notes import Signer
from nursery_lab.evidence.writer import Writer


def test_a_reader_that_is_soon_done_leaves_no_log_beside_the_sealed_file(tmp_path):
    writer = Writer(tmp_path, Signer(bytes(32)), "origin", ())
    writer.checkpoint(seal={})
    reader = sqlite3.connect(tmp_path / DATABASE, check_same_thread=False)
    assert reader.execute("SELECT count(*) FROM entries").fetchone() == (2,)
    leaving = threading.Timer(0.1, reader.close)
    leaving.start()
    writer.close()
    leaving.join()
    assert {path.name for path in tmp_path.iterdir()} == {BLOBS, DATABASE}
    assert (tmp_path / DATABASE).read_bytes()[19] == 1  # SQLite's "read version": it expects no log
