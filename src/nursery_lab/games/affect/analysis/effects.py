"""`displays_help`: what a display does. Windows are shut at random, so open against shut is an experiment."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nursery_lab.games.affect.analysis.scenes import ROLES, Scenes
from nursery_lab.toolkit import Array, Estimate, Judgement, Thresholds, clustered_share, judged, shown, tested

SUCCESS = "success on the second try"


@dataclass(frozen=True)
class Effect:
    """How often a `behaviour` came with the role's window open and with it shut. `scenes` counts the fewer."""

    role: str
    behaviour: str
    open: float
    shut: float
    gain: Estimate
    scenes: int


def changed(scenes: Scenes, role: str) -> Array:
    """Whether the partner of `role` made another move on the second try."""
    move = "pick" if role == "sender" else "message"
    return np.asarray(scenes.first(move) != scenes.second(move))


def effects(scenes: Scenes) -> Iterator[Effect]:
    """Scenes are split only by the first outcome, which no window can have touched."""
    won = scenes.first("success")
    for role, change in zip(ROLES, ("the receiver picks another", "the sender says something else"), strict=True):
        for behaviour, happened, rows in (
            (SUCCESS, scenes.second("success"), np.ones_like(won)),
            (f"{change}, after a success", changed(scenes, role), won),
            (f"{change}, after a failure", changed(scenes, role), ~won),
        ):
            arms = happened[rows & scenes.open(role)], happened[rows & ~scenes.open(role)]
            if fewer := min(map(len, arms)):
                opened, shut = (clustered_share(arm, np.arange(len(arm))) for arm in arms)
                yield Effect(role, behaviour, opened.value, shut.value, _difference(opened, shut), fewer)


def _difference(one: Estimate, other: Estimate) -> Estimate:
    """Of independent shares, from their Wilson intervals (Newcombe 1998)."""
    gap = one.value - other.value
    below = math.hypot(one.value - one.low, other.high - other.value)
    return Estimate(gap, gap - below, gap + math.hypot(one.high - one.value, other.value - other.low))


def judge(found: list[Effect], thresholds: Thresholds) -> Judgement:
    """Only the sender has news of the outcome, so only its display is judged."""
    parts = []
    for one in (one for one in found if one.behaviour == SUCCESS):
        name = f"the gain in {SUCCESS} from the {one.role}'s display"
        test = tested(name, one.gain, thresholds.gain, one.scenes, thresholds.least_episodes)
        parts.append(test if one.role == "sender" else shown(name, one.gain, one.scenes))
    if not any(part.status for part in parts):
        return Judgement(status="not_run", sentence="The sender's window was never both open and shut. See world.shut.")
    passed, failed = "The pair depends on displays", "The pair does about as well without displays"
    return judged(parts, passed, failed, more="schedule.rounds, or a higher world.shut,")
