"""What only the release that made a stored run can do with it: release d0cbd84 was the last with other networks."""

from collections.abc import Mapping
from typing import Any

from nursery_lab.core import frames
from nursery_lab.core.errors import BadInput
from nursery_lab.runs.learners import built_in_learner

LAST_BEFORE = "d0cbd84"


def use_commit(commit: str | None) -> str:
    return f"Use commit {commit or LAST_BEFORE}; CHANGELOG.md says how to install it."


def check_snapshots_fit(load: frames.Load, settings: Mapping[str, Any], commit: str | None) -> None:
    """By its stored `settings`. Only `neural` in the reference game had an embedding, and its snapshots migrate."""
    if _has_networks(load) and "embedding" not in settings:
        raise BadInput(f"Learner {load.seat} had networks that have since been replaced. {use_commit(commit)}")


def check_moves_repeat(load: frames.Load, commit: str | None) -> None:
    """A migrated learner goes on as it was, but neither starts from the same weights nor rounds in the same way."""
    check_snapshots_fit(load, load.own, commit)
    if _has_networks(load) and "anneal_rounds" in load.own and "receiver_loss" not in load.own:
        raise BadInput(f"Learner {load.seat} cannot make its old moves again in this release. {use_commit(commit)}")


def _has_networks(load: frames.Load) -> bool:
    return getattr(built_in_learner(load), "compiles", False)
