"""What the findings are judged from: the probes, the lexicons that were signed before them, and the thresholds."""

from collections.abc import Callable
from dataclasses import dataclass

from nursery_lab.analysis import judging
from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.episodes import Episodes, Probes
from nursery_lab.analysis.judging import Finding, Judgement, Part
from nursery_lab.analysis.thresholds import Thresholds
from nursery_lab.core.edits import EditName
from nursery_lab.core.lexicon import Claim
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.signs import medium_of
from nursery_lab.core.signs.medium import Medium
from nursery_lab.metrics.intervals import Estimate, clustered_share
from nursery_lab.records import probes as names


@dataclass(frozen=True)
class Trial:
    """It holds nothing of what kind of learner played, so no finding can depend on that.

    chance: the best that can be done without a channel.
    lexicons: by chair.
    """

    catalogue: Catalogue
    chance: float
    probes: Probes
    lexicons: dict[str, list[Claim]]
    thresholds: Thresholds
    limits: dict[str, int]

    def get(self, way: str, scenes: str, edit: EditName | None = None) -> Episodes | None:
        return self.probes.get(names.edited(scenes, edit), {}).get(way)

    @property
    def ways(self) -> list[str]:
        return [way for way in DIRECTIONS if self.get(way, names.SEEN)]

    @property
    def medium(self) -> Medium | None:
        """Where the messages are signs."""
        drawn = any(episodes.forms for ways in self.probes.values() for episodes in ways.values())
        return medium_of(self.limits) if drawn else None

    def each_way(self, judge: Callable[["Trial", str], Judgement]) -> Finding:
        return judging.by_direction({way: judge(self, way) for way in self.ways})

    def test(self, name: str, estimate: Estimate | None, threshold: float, episodes: int | None) -> Part:
        return judging.tested(name, estimate, threshold, episodes, self.thresholds.least_episodes)


def success(episodes: Episodes) -> Estimate:
    return clustered_share(episodes.success, episodes.object)


def missing(name: str) -> Part:
    return Part(name=name, status="not_run")
