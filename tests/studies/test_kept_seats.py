import psutil
import pytest
from rig import SMALL, contents, small_run

from nursery_lab.runs.api import prepare
from nursery_lab.runs.play import play
from nursery_lab.studies.executors.kept_seats import KeptSeats

NEURAL = {"learner.kind": "neural", "learner.hidden": 8, "schedule.test_episodes": 0}
pytestmark = pytest.mark.slow


@pytest.fixture
def player(tmp_path):
    """Plays a seed in kept seats, and gives the seats' processes that are left."""
    kept, before = KeptSeats(), set(psutil.Process().children())

    def left():
        return {one for one in set(psutil.Process().children()) - before if "nursery_lab.seats.child" in one.cmdline()}

    def played(seed, settings):
        experiment, folder = prepare("shapes", tmp_path / str(seed), seed, SMALL | settings | {"isolation": "process"})
        play(experiment, folder, lambda _: None, kept.maker("process", experiment, tmp_path))
        return left()

    yield played
    kept.close()
    assert not left()


def test_a_kept_seat_plays_as_a_fresh_one_and_one_that_died_is_replaced(player, tmp_path):
    lost, survivor = player(1, NEURAL)
    lost.kill()
    assert {lost, survivor} & player(2, NEURAL) == {survivor}
    assert contents(tmp_path / "2") == contents(small_run(tmp_path / "fresh", NEURAL, seed=2).folder)


def test_no_seat_is_kept_for_code_that_is_not_a_built_in_network(player):
    assert not player(1, {})
