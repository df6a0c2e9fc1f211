import itertools
import signal
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest
from rig import COMMAND, SMALL, contents, planted, set_flags, small_run

from nursery_lab import open_run, verify
from nursery_lab.core import frames
from nursery_lab.runs.build import build_experiment
from nursery_lab.runs.settings import nested
from nursery_lab.seats.process import ProcessSeat

ANYWHERE = {
    "raises": "RuntimeError: out of ideas (at learners.py:",
    "hangs": "no answer in 2 s",
    "returns_text": "must return a Move, not str",
    "exits": "SystemExit: 3",
}
IN_A_PROCESS = {
    "dies": "status 7",
    "crashes": "signal 11",
    "writes_noise": "cannot be read",
    "claims_a_huge_frame": "the limit is",
}


@pytest.fixture(autouse=True)
def _where_it_works(request):
    if "sandbox" in request.node.name:
        request.getfixturevalue("bubblewrap")


def failing(how, isolation="process"):
    learner = {"learner.b.kind": planted("Failing"), "learner.b.how": how}
    return learner | {"isolation": isolation, "schedule.turn_seconds": 2}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("isolation", "how"),
    [*(("inline", how) for how in ANYWHERE), *itertools.product(("process", "sandbox"), ANYWHERE | IN_A_PROCESS)],
)
def test_a_learner_that_fails_ends_the_run_sealed_with_the_cause(tmp_path, isolation, how):
    before = psutil.Process().children(recursive=True)
    result = small_run(tmp_path, failing(how, isolation)).result
    assert (result.disposition, result.success) == ("aborted", None)
    assert "learner b" in result.reason
    assert (ANYWHERE | IN_A_PROCESS)[how] in result.reason
    assert verify(tmp_path).ok
    assert psutil.Process().children(recursive=True) == before


@pytest.mark.parametrize(("name", "words"), [("Stillborn", "MemoryError: too big"), ("Boastful", "not finite")])
def test_a_failure_outside_a_turn_is_sealed_too(tmp_path, name, words):
    result = small_run(tmp_path, {"learner.a.kind": planted(name)}).result
    assert result.disposition == "aborted"
    assert words in result.reason
    assert verify(tmp_path).ok


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["inline", "process"])
def test_a_run_suspended_for_longer_than_a_turn_goes_on(tmp_path, isolation):
    settings = {"learner.b.kind": planted("Dawdling"), "isolation": isolation, "schedule.turn_seconds": 2}
    arguments = [*COMMAND, "run", "--out", tmp_path, *set_flags(SMALL | settings)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as command:
        assert any("dawdling" in line for line in command.stderr)
        family = [lab := psutil.Process(command.pid), *lab.children(recursive=True)]
        for process in family:
            process.suspend()
        time.sleep(2.2)
        for process in family:
            process.resume()
        command.communicate()
    assert open_run(tmp_path).result.disposition == "valid"


def test_a_cause_holds_no_path(tmp_path):
    assert "'weights.bin'" in small_run(tmp_path, failing("leaks_a_path", "inline")).result.reason
    assert b"secret-project" not in (tmp_path / "evidence.sqlite").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_a_seat_killed_from_outside_leaves_the_run_unsealed(tmp_path, isolation):
    result = small_run(tmp_path, failing("is_killed", isolation)).result
    assert result.disposition == "unfinished"
    assert "signal 9" in result.reason
    assert verify(tmp_path, allow_unsealed=True).ok


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["random", "neural"])
@pytest.mark.parametrize("apart", ["process", "sandbox"])
def test_a_seed_gives_the_same_moves_at_every_level(tmp_path, kind, apart):
    settings = {"learner.kind": kind, "schedule.rounds": 30, "schedule.batch": 256}
    inline, process = (small_run(tmp_path / level, settings | {"isolation": level}) for level in ("inline", apart))
    assert (inline.result.isolation, process.result.isolation) == ("inline", apart)
    assert contents(inline.folder) == contents(process.folder)
    assert {blob.name for blob in inline.folder.glob("blobs/*")} == {
        blob.name for blob in process.folder.glob("blobs/*")
    }


@pytest.mark.slow
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_no_process_outlives_the_command(tmp_path, sent, isolation):
    flags = set_flags(SMALL | failing("spawns_and_hangs", isolation) | {"schedule.turn_seconds": 100})
    with subprocess.Popen([*COMMAND, "run", "--out", tmp_path, *flags], stderr=subprocess.PIPE, text=True) as command:
        assert any("spawned" in line for line in command.stderr)  # the two seats may print into one line
        family = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(sent)
        assert command.wait(30) == (-sent if sent == signal.SIGKILL else 1)
    assert len(family) >= 3
    _, alive = psutil.wait_procs(family, timeout=3)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert open_run(tmp_path).result.disposition == "unfinished"
    assert verify(tmp_path, allow_unsealed=True).ok


def test_a_seat_imports_nothing_of_the_lab_but_core_and_its_host():
    code = "import sys, nursery_lab.seats.child, nursery_lab.learners.random; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name.split(".")[1] for name in loaded if name.startswith("nursery_lab.")} == {"core", "seats", "learners"}


HOARDER = b"""
import numpy, nursery_lab
class Hoarder(nursery_lab.Learner):
    play = None
    def snapshot(self):
        return {"all": numpy.zeros(2**20)}
    def restore(self, state):
        pass
"""


@pytest.mark.slow
def test_a_long_request_behind_a_long_reply_blocks_neither_side():
    setup = build_experiment(nested(SMALL), None).setup("a")
    with closing(ProcessSeat("a", 20)) as seat:
        for request in (frames.Load("a", "learner.kind", "mine.py:Hoarder", HOARDER, {}, {}), frames.Start(setup)):
            seat.post(request)
        seat.post(frames.Snapshot())
        state = [seat.collect(reply) for reply in (frames.Loaded, frames.Done, frames.State)][-1].state
        seat.post(frames.Snapshot())
        seat.post(frames.Restore(state))
        assert (seat.collect(frames.State).state, seat.collect(frames.Done)) == (state, frames.Done())
