"""What the findings are judged from: the probes, the lexicons that were signed before them, and the thresholds."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from nursery_lab.analysis import judging
from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.episodes import Episodes, Probes, joined
from nursery_lab.analysis.judging import Finding, Judgement, Part
from nursery_lab.analysis.thresholds import Thresholds
from nursery_lab.core.arrays import Array
from nursery_lab.core.edits import EditName
from nursery_lab.core.lexicon import Claim
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.signs import medium_of
from nursery_lab.core.signs.medium import Medium
from nursery_lab.core.world import MOST_CANDIDATES
from nursery_lab.metrics.intervals import Estimate, clustered_share
from nursery_lab.metrics.phrasebook import Phrasebook
from nursery_lab.records import probes as names

_SPOT_CHECKS = 8


@dataclass(frozen=True)
class Trial:
    """It holds nothing of what kind of learner played, so no finding can depend on that.

    chance: the best that can be done without a channel.
    lexicons: by chair.
    training: by direction, the tested pair's last episodes of it; `None` if the run had none.
    phrasebooks: by chair, the lab's own dictionary of each speaker.
    by_values: a pick earns the share of its values that are right, and `success` holds that.
    """

    catalogue: Catalogue
    chance: float
    probes: Probes
    lexicons: dict[str, list[Claim]]
    thresholds: Thresholds
    limits: dict[str, int]
    training: dict[str, Episodes] | None = None
    phrasebooks: dict[str, Phrasebook] = field(default_factory=dict)
    by_values: bool = False

    def get(self, way: str, scenes: str, edit: EditName | None = None) -> Episodes | None:
        return self.probes.get(names.edited(scenes, edit), {}).get(way)

    def spoken(self, way: str) -> Episodes:
        """All that a frozen speaker said of seen objects, in the tests `seen` and `survey`."""
        return joined([some for scenes in (names.SEEN, names.SURVEY) if (some := self.get(way, scenes))])

    def credit(self, episodes: Episodes, places: Array) -> Array:
        """What each pick would earn if the target were at that place."""
        if not self.by_values:
            return np.asarray(episodes.action == places, float)
        made, meant = (self.catalogue.objects.codes[episodes.objects_at(at)] for at in (episodes.action, places))
        return np.asarray((made == meant).mean(1) * (episodes.action >= 0))

    @property
    def ways(self) -> list[str]:
        return [way for way in DIRECTIONS if self.get(way, names.SEEN)]

    @property
    def medium(self) -> Medium | None:
        """Where the messages are signs."""
        drawn = any(episodes.forms for ways in self.probes.values() for episodes in ways.values())
        return medium_of(self.limits) if drawn else None

    def exact(self, way: str, scenes: str, edit: EditName | None = None) -> Episodes | None:
        """A test among all objects; or, where it offered only some, one that offered the target's nearest."""
        episodes, codes = self.get(way, scenes, edit), self.catalogue.objects.codes
        if episodes is None or episodes.choices >= len(codes):
            return episodes
        for target, offered in zip(episodes.object[:_SPOT_CHECKS], episodes.scene["candidates"], strict=False):
            near = np.flatnonzero((codes != codes[target]).sum(1) <= 1)
            if np.isin(near, offered).sum() < min(len(near), MOST_CANDIDATES // 2):
                return None
        return episodes

    def each_way(self, judge: Callable[["Trial", str], Judgement]) -> Finding:
        return judging.by_direction({way: judge(self, way) for way in self.ways})

    def test(self, name: str, estimate: Estimate | None, threshold: float, episodes: int | None) -> Part:
        return judging.tested(name, estimate, threshold, episodes, self.thresholds.least_episodes)


def success(episodes: Episodes) -> Estimate:
    return clustered_share(episodes.success, episodes.units)


def missing(name: str) -> Part:
    return Part(name=name, status="not_run")
