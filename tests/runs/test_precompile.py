from contextlib import closing

import pytest
from rig import contents, small_run

from nursery_lab.core import frames
from nursery_lab.seats import process
from nursery_lab.seats.compiled import filled
from nursery_lab.seats.cores import ANY
from nursery_lab.seats.sandbox import SandboxSeat

NEURAL = {"learner.kind": "neural", "learner.hidden": 8, "schedule.test_episodes": 0}
SCRIBBLER = b"""
import os, pathlib, nursery_lab
cache = pathlib.Path(os.environ["JAX_COMPILATION_CACHE_DIR"])
assert (cache / "step").read_text() == "compiled"
try:
    (cache / "answer").touch()
except OSError:
    class Kept(nursery_lab.Learner):
        play = None
"""


@pytest.mark.slow
def test_seats_read_one_cache_and_make_the_moves_that_they_would_without(bubblewrap, tmp_path, monkeypatch):
    monkeypatch.setenv("NURSERY_HOME", str(tmp_path / "home"))
    turns = []
    monkeypatch.setattr(process, "next_core", lambda: turns.append(None) or ANY)
    small_run(tmp_path / "cached", NEURAL | {"isolation": "sandbox"})
    assert len(turns) == 2  # a filler that took a turn would leave both seats on one core
    (cache,) = (tmp_path / "home" / "compiled").iterdir()
    assert any("update" in file.name for file in cache.iterdir())
    small_run(tmp_path / "inline", NEURAL)
    assert contents(tmp_path / "cached") == contents(tmp_path / "inline")


def test_a_sandboxed_seat_can_read_the_cache_and_cannot_write_it(bubblewrap, tmp_path):
    cache = filled(tmp_path / "compiled" / "one", lambda folder: (folder / "step").write_text("compiled"))
    with closing(SandboxSeat("a", 60, 4096, [tmp_path], cache)) as seat:
        seat.post(frames.Load("a", "learner.kind", "mine.py:Kept", SCRIBBLER, {}, {}))
        seat.collect(frames.Loaded)
    assert [file.name for file in cache.iterdir()] == ["step"]
