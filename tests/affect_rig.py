"""Small runs of the game with displays."""

from rig import SMALL, entries

import nursery_lab

CONDITIONS = ("none", "declared", "permuted", "opaque", "derived", "emergent")
TINY = SMALL | {"learner.kind": "neural", "schedule.batch": 32, "schedule.probes": ["seen"]}


def affect_run(out, displays="declared", settings=None, seed=1, **more):
    settings = TINY | {"world.displays": displays} | (settings or {})
    return nursery_lab.run("affect", out=out, seed=seed, settings=settings, **more)


def displays_of(folder, step):
    return [one.array() for one in entries(folder, "channel", kind="message", phase="training", step=step)]
