"""The evidence holds enough to play one seat again alone, from its seed or from a snapshot."""

import pytest
from rig import SMALL, entries

from nursery_lab.core import frames
from nursery_lab.core.arrays import digest, pack
from nursery_lab.core.play import Heard, Outcome, Turn
from nursery_lab.lab.api import carry_out, prepare
from nursery_lab.seats.inline import InlineSeat


@pytest.mark.parametrize("start", [0, 3])
def test_a_lone_seat_fed_from_the_evidence_makes_its_recorded_moves(tmp_path, start):
    settings = SMALL | {"learner.kind": "neural", "schedule.rounds": 6, "schedule.snapshot_every": 3}
    experiment, _ = prepare("shapes", tmp_path, 5, settings)
    carry_out(experiment, tmp_path, lambda _: None)
    seat, world = InlineSeat("b", 60), experiment.world

    def ask(request, reply):
        seat.post(request)
        return seat.collect(reply)

    def recorded(log, kind, **where):
        (entry,) = entries(tmp_path, log, kind=kind, **where)
        return entry

    def blob(round_):
        return (tmp_path / "blobs" / recorded("run", "snapshot", round=round_).body.states["b"]).read_bytes()

    ask(experiment.loads["b"], frames.Loaded)
    ask(frames.Start(experiment.setup("b")), frames.Done)
    if start:
        ask(frames.Restore(blob(start)), frames.Done)
    for number in range(start, 6):
        for index, lane, move in ((0, 1, ("channel", "message")), (1, 0, ("world", "action"))):
            step, where = world.script[index], {"round": number, "lane": lane}
            scene = recorded("world", "scene", **where).arrays()
            heard = Heard("talk", "sender", recorded("channel", "message", **where).array())
            turn = Turn(
                verb=step.verb, role=step.role, step=index, episodes=4, observation=world.observe(scene, step),
                inbox=(heard,) * index, choices=5 * index,
            )  # fmt: skip
            assert digest(turn) == recorded("world", "delivery", step=index, **where).body.received
            played = ask(frames.Play(turn), frames.Played)
            assert played.public.tolist() == recorded(*move, **where).array().tolist()
            assert pack(played.note) == entries(tmp_path, "ledger-b", step=index, **where)[0].data
        outcomes = tuple(
            Outcome(role, {"reward": recorded("world", "outcome", round=number, lane=lane).arrays()["reward"]})
            for lane, role in enumerate(("receiver", "sender"))
        )
        ask(frames.Settle(outcomes), frames.Receipt)
        ask(frames.Learn(), frames.Claims)
    assert ask(frames.Snapshot(), frames.State).state == blob(6)
