import pytest
from rig import SMALL, contents, entries, small_run

import nursery_lab

QUICK = SMALL | {"schedule.test_episodes": 0}


def test_a_callback_is_told_each_round_as_recorded_and_changes_nothing(tmp_path):
    told = []
    run = nursery_lab.run(out=tmp_path / "told", settings=QUICK, callback=lambda now: told.append(now) or "stop")
    assert contents(run.folder) == contents(small_run(tmp_path / "plain", QUICK).folder)
    assert [(now.round, now.rounds, now.episodes) for now in told] == [(n, 4, 8) for n in (1, 2, 3, 4)]
    for now in told:
        a, b = (
            one.arrays()["success"].mean() for one in entries(run.folder, "world", kind="outcome", round=now.round - 1)
        )
        assert (now.success_by_seat, now.success, now.reward) == ({"a": a, "b": b}, (a + b) / 2, (a + b) / 2)


@pytest.mark.parametrize(("error", "at"), [(ValueError, 2), (KeyboardInterrupt, 3), (ValueError, 4)])
def test_a_callback_that_raises_loses_nothing_and_no_round_is_told_twice(tmp_path, error, at):
    def fail(now):
        if now.round == at:
            raise error("full disk")

    settings, told = SMALL | {"schedule.probes": ["seen"]}, []
    with pytest.raises(error, match=r"(?s)full disk.*nursery_lab\.resume"):
        nursery_lab.run(out=tmp_path / "told", settings=settings, callback=fail)
    run = nursery_lab.resume(tmp_path / "told", callback=told.append)
    assert [now.round for now in told] == list(range(at + 1, 5))
    assert contents(run.folder) == contents(small_run(tmp_path / "plain", settings).folder)
