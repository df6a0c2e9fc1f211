"""Two learners of the reference game, driven without the lab."""

import numpy as np

from nursery_lab import Box, Candidates, Discrete, Marks, Setup, Spec, StepSpec
from nursery_lab.core.play import Heard, Outcome, Turn
from nursery_lab.games.reference.world import ReferenceWorld
from nursery_lab.worlds.dealing import add_distractors, hide_target

FEATURES = np.eye(3, dtype=np.float32)[np.indices((3, 3)).reshape(2, -1).T].reshape(9, 6)
EPISODES, CANDIDATES = 32, 3


def reference_setup(shape=(6,), limits=None, candidates=CANDIDATES, **more):
    limits = {"symbols": 6, "length": 2, "max_repeats": 2} | (limits or {})
    marks = Marks(**{"min_length": limits["length"]} | limits)
    seen = {"candidates": Candidates(candidates, shape)}
    steps = (
        StepSpec(role="sender", observation={"target": Box(shape)}, move=marks),
        StepSpec(role="receiver", observation=seen, hears=(("talk", marks),), move=Discrete(candidates)),
        StepSpec(role=""),
    )
    return Setup(
        script=ReferenceWorld.script,
        shapes={"target": shape, "candidates": (candidates, *shape)},
        channels={"talk": limits},
        roles=("receiver", "sender"),
        spec=Spec(steps=steps, feedback={"receiver": {"target": Box(())}}, answer="target"),
        **{"seed": 1, "rounds": 1, "episodes": EPISODES} | more,
    )


def learner(kind, shape=(6,), seed=1, limits=None, raw=False, **options):
    return kind(reference_setup(shape, limits, seed=seed, raw=raw), kind.Options(**options))


def say(speaker, targets, frozen=False):
    turn = Turn(
        verb="speak", role="sender", step=0, episodes=len(targets), observation={"target": targets}, frozen=frozen
    )
    return speaker.play(turn)


def train(first, second, views, rounds):
    """Returns the success of the last ten rounds."""
    rng, successes = np.random.default_rng(0), []
    for _ in range(rounds):
        for speaker, listener in ((first, second), (second, first)):
            targets = rng.integers(len(views), size=EPISODES)
            rows, place = hide_target(add_distractors(targets[:, None], len(views), CANDIDATES, rng), rng)
            inbox = (Heard("talk", "sender", say(speaker, views[targets]).public),)
            seen = {"candidates": views[rows]}
            turn = Turn(
                verb="act",
                role="receiver",
                step=1,
                episodes=EPISODES,
                observation=seen,
                inbox=inbox,
                choices=CANDIDATES,
            )
            successes.append(listener.play(turn).public == place)
            speaker.settle(Outcome("sender", {"reward": successes[-1]}))
            listener.settle(Outcome("receiver", {"reward": successes[-1]}))
        first.learn()
        second.learn()
    return np.mean(successes[-20:])
