"""The audit from start to end."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nursery_lab.core import seeds
from nursery_lab.core.causes import describe
from nursery_lab.core.errors import BadInput
from nursery_lab.runs.experiment import Experiment
from nursery_lab.runs.settings import Settings, read_settings
from nursery_lab.selfcheck.hygiene.guessing import Choices, bound_advantage, read_cues
from nursery_lab.selfcheck.hygiene.inventory import Part, list_fields, take_apart
from nursery_lab.selfcheck.hygiene.results import Bound, Hygiene, Leak, Status
from nursery_lab.selfcheck.hygiene.sampling import sample
from nursery_lab.selfcheck.hygiene.tapping import rescheduled, tap_run, with_stand_ins
from nursery_lab.selfcheck.hygiene.text import find_text, names_sent
from nursery_lab.selfcheck.hygiene.twin import Twin, differing, make_twin
from nursery_lab.selfcheck.hygiene.writing import find_writing

MARGIN = 0.03
EPISODES = 20_000

_BATCHES = (64, 1024)  # fewer episodes to a round take too long, and more leave too few rounds


def audit(
    experiment: str | Path = "shapes",
    *,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    episodes: int = EPISODES,
    margin: float = MARGIN,
) -> Hygiene:
    """Audit an experiment's world. `episodes` are played for each phase's probe. Raises `BadInput`."""
    if episodes < 1 or not 0 < margin < 1:
        raise BadInput(f"episodes is {episodes} and margin is {margin}. Give at least 1, and a share between 0 and 1.")
    given = read_settings(experiment, {**(settings or {}), **({} if seed is None else {"seed": seed})})
    try:
        return _audit(given, episodes, margin)
    except BadInput:
        raise
    except Exception as error:  # a user's world may raise anything
        raise BadInput(f"The world could not be played: {describe(error)}. Mend it, and audit it again.") from error


def _audit(given: Settings, episodes: int, margin: float) -> Hygiene:
    built = with_stand_ins(given.values, given.open, fumbles=False)
    options = built.schedule.options
    short = rescheduled(given, rounds=6, batch=min(options.batch, 64), test_episodes=min(options.test_episodes, 4))
    # A seed such as 1 cannot be told from any other 1. This one has seven digits, and is exact in a float32.
    short = replace(
        short, values=short.values | {"seed": 10**6 + seeds.derive(built.options.seed, "hygiene") % (9 * 10**6)}
    )
    surveyed = with_stand_ins(short.values, short.open, fumbles=True)
    parts = take_apart(tap_run(surveyed))
    twin = make_twin(short, surveyed)
    difference = _compare(parts, twin, short)
    writing, pictures = find_writing(parts)
    text = find_text(parts, surveyed, () if difference else twin.gone)
    leaks = (*text, *writing, *([difference] if difference else []))
    bounds = _bounds(given, built, episodes, margin)
    statuses = {bound.status for bound in bounds} | ({"inconclusive"} if pictures and not pictures.read else set())
    status: Status = "leak" if leaks or "leak" in statuses else "inconclusive" if statuses - {"clean"} else "clean"
    return Hygiene(
        ok=status == "clean",
        status=status,
        world=built.resolved["world"]["kind"],
        seed=built.options.seed,
        fields=list_fields(parts),
        names=tuple(sorted(names_sent(parts, surveyed))),
        changed=twin.changed,
        leaks=leaks,
        margin=margin,
        bounds=bounds,
        pictures=pictures,
    )


def _compare(parts: list[Part], twin: Twin, short: Settings) -> Leak | None:
    changed = " and ".join(twin.changed)
    try:
        path = differing(parts, take_apart(tap_run(twin.experiment)))
    except Exception as error:
        return Leak("follows_labels", "world", f"it fails once {changed} change: {describe(error)}")
    if path is None:
        return None
    again = take_apart(tap_run(with_stand_ins(short.values, short.open, fumbles=True)))
    if (unsteady := differing(parts, again)) or not changed:
        return Leak("unsteady", unsteady or path, "it differs between two equal plays, as an id or a time would")
    return Leak("follows_labels", path, f"it changes with {changed}")


def _bounds(given: Settings, built: Experiment, episodes: int, margin: float) -> tuple[Bound, ...]:
    batch = min(max(built.schedule.options.batch, _BATCHES[0]), _BATCHES[1])
    long = rescheduled(given, batch=batch, retries=0)
    experiment = with_stand_ins(long.values, long.open, fumbles=False)
    groups: dict[tuple[str, str], list[Choices]] = defaultdict(list)
    for sight in sample(experiment, episodes):
        groups[sight.phase, sight.turns[-1].role].append(read_cues(sight, experiment.world.catalogue))
    rng = seeds.stream(built.options.seed, "hygiene probe")
    return tuple(bound_advantage(phase, role, blocks, margin, rng) for (phase, role), blocks in groups.items())
