"""Derives a world's spec from what it declares, and from one made-up episode."""

from collections.abc import Mapping

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.carrier import Carrier
from nursery_lab.core.causes import describe
from nursery_lab.core.errors import BadInput
from nursery_lab.core.spaces import Box, Candidates, Discrete, Space, Text
from nursery_lab.core.spec import Spec, StepSpec, arrivals
from nursery_lab.core.world import Deal, World


def derive_spec(world: World, carriers: Mapping[str, Carrier]) -> Spec:
    try:
        return world.declare(_walked(world, carriers)[0])
    except Exception as error:
        raise BadInput(
            f"The world failed in a trial episode: {describe(error)}. `nursery check world` tests it more closely."
        ) from None


def has_success(world: World, carriers: Mapping[str, Carrier]) -> bool:
    try:
        return "success" in _walked(world, carriers)[1]
    except Exception:  # `derive_spec` says what is wrong
        return False


def _walked(world: World, carriers: Mapping[str, Carrier]) -> tuple[Spec, dict[str, Array]]:
    """With the episode's outcome."""
    scene, steps, outcome = world.deal({}, 1, Deal(), np.random.default_rng(0)), [], dict[str, Array]()
    target, candidates = world.views
    for number, step in enumerate(world.script):
        if step.verb == "settle":
            outcome |= world.settle(scene)
            steps.append(StepSpec(role=step.role))
            continue
        move: Space | None = None
        public = None
        if step.sends:
            move, public = carriers[step.channel].space, carriers[step.channel].empty(1)
        elif step.verb == "act":
            move, public = Discrete(int(world.choices(scene, step))), np.zeros(1, np.int32)
        seen = {name: _observed(world, name, part, move) for name, part in world.observe(scene, step).items()}
        channels = (world.script[at].channel for at in arrivals(world.script, number))
        hears = tuple((channel, carriers[channel].space) for channel in channels)
        steps.append(StepSpec(role=step.role, observation=seen, hears=hears, move=move, masked="live" in scene))
        scene = world.apply(scene, step, public)
    shapes = {name: part.shape[1:] for name, part in outcome.items()}
    feedback: dict[str, dict[str, Space]] = {
        role: {name: Box(shapes.get(f"{name}.{role}", shapes.get(name, ()))) for name in names}
        for role, names in world.told.items()
    }
    spec = Spec(
        steps=tuple(steps),
        feedback=feedback,
        answer="target" if world.catalogue and any("target" in names for names in feedback.values()) else None,
        talk=world.talk,
        target=target,
        candidates=candidates,
        remembers=bool(world.carry(scene)),
    )
    return spec, outcome


def _observed(world: World, name: str, part: Array, move: Space | None) -> Space:
    """A row of things is the candidates, or has one for each choice of an action."""
    shape = tuple(world.shapes.get(name, part.shape[1:]))
    if shape == (0,):
        return Text()
    return (
        Candidates(shape[0], shape[1:])
        if name == world.views[1] or (shape[1:] and move == Discrete(shape[0]))
        else Box(shape)
    )
