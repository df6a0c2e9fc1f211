"""The tests that follow training."""

from collections.abc import Iterator
from dataclasses import dataclass

from nursery_lab.core.world import Deal, World


@dataclass(frozen=True)
class Probe:
    name: str
    deal: Deal
    episodes: int


def plan_probes(world: World, episodes: int) -> Iterator[Probe]:
    if world.catalogue is None or episodes == 0:
        return
    yield Probe("seen", Deal(even=True), episodes)
    if world.catalogue.held_out.any():
        yield Probe("held_out", Deal(pool="held_out", even=True), episodes)
