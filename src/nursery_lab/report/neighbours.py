"""Success where the candidates differ in one attribute, which random distractors hide."""

from dataclasses import dataclass

from nursery_lab.analysis.episodes import Probes
from nursery_lab.analysis.trial import success
from nursery_lab.core.objects import Catalogue
from nursery_lab.metrics.intervals import Estimate
from nursery_lab.records import probes as names


@dataclass(frozen=True)
class Neighbours:
    attribute: str
    way: str
    success: Estimate
    chance: float


def neighbours(catalogue: Catalogue | None, probes: Probes) -> list[Neighbours]:
    """The worst first."""
    found = [
        Neighbours(attribute.name, way, success(episodes), 1 / episodes.choices)
        for index, attribute in enumerate(catalogue.objects.attributes if catalogue else ())
        for way, episodes in probes.get(names.near(index), {}).items()
    ]
    return sorted(found, key=lambda one: one.success.value)
