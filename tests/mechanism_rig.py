"""Small runs of each way of learning, with the door and outcome that it needs."""

import safetensors.numpy
from rig import SMALL, entries

import nursery_lab
from nursery_lab.records.record import open_record

CLOSED = {"world.door": "closed"}
KINDS = {
    "frozen": {},
    "episodic": {},
    "rewarded": {},
    "intrinsic": CLOSED | {"world.outcome": ["picked"]},
    "self_supervised": CLOSED,
    "joint": {"world.outcome": ["target"]},
}
NAMING = {"world.attributes": [4, 4], "world.candidates": 4, "world.held_out": 0}
NAMING |= {"channel.symbols": 4, "channel.length": 2, "schedule.probes": ["seen"]}


def play(out, kind, settings=None, **options):
    settings = SMALL | NAMING | {"learner.kind": kind} | KINDS.get(kind, {}) | (settings or {})
    return nursery_lab.run(out=out, seed=101, settings=settings, **options)


def moves(run, kind):
    return [entry.array() for entry in entries(run.folder, "world" if kind == "action" else "channel", kind=kind)]


def weights(run, *networks):
    """Of each seat's speaker and listener, as they ended."""
    with open_record(run.folder) as record:
        states = list(record.entries("run", kind="snapshot"))[-1].body.states
        saved = {seat: safetensors.numpy.load(record.reader.blob(name)) for seat, name in states.items()}
    names = networks or ("speaker", "listener")
    return {(seat, name): state[f"{name}.weights"].tobytes() for seat, state in saved.items() for name in names}
