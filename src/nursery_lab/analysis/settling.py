"""What would settle a verdict that the tests left open."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.judging import Finding, Judgement, Part

_RESTS_ON = ("above_chance", "signalling", "listening", "one_code", "shared")
_SPARE = 2  # the next estimate may lie nearer to its threshold than this one did
_MOST_TIMES = 100
_MOST_EPISODES = 100_000


def to_settle(findings: Mapping[str, Finding], schedule: Mapping[str, Any], least: int | None, models: bool) -> str:
    """One sentence. `least` is the fewest episodes on which a finding is judged, if any was."""
    open_ = {name: one for name in _RESTS_ON if (one := findings.get(name)) and one.status not in ("pass", "fail")}
    if schedule["test_episodes"] and schedule.get("probes") is not None and any(map(_lacks_a_test, open_.values())):
        return "To settle it, play the tests that were left out: remove schedule.probes."
    if least is None:
        usual = 160 if models else 2000
        return f"To settle it, play the run again with its tests: set schedule.test_episodes = {usual}."
    parts = [part for one in open_.values() for part in _parts(one) if part.status == "inconclusive"]
    setting = "population_episodes" if "one_code" in open_ and len(open_) <= 2 else "test_episodes"
    if parts and setting == "test_episodes" and all(part.episodes is None for part in parts):
        return "To settle it, train the pair, or give it more objects: on so few, it may agree by luck."
    times = max((_times(part, least) for part in parts), default=4)
    wanted = _round_up(times * schedule[setting])
    if times > _MOST_TIMES or wanted > _MOST_EPISODES:
        return "The pair lies so near a threshold that more tests may not settle it: raise schedule.rounds."
    return f"To settle it, test for longer: set schedule.{setting} = {wanted}."


def _lacks_a_test(finding: Finding) -> bool:
    statuses = [one.status for one in (finding, *_sides(finding))] + [part.status for part in _parts(finding)]
    return "not_run" in statuses


def _sides(finding: Finding) -> list[Judgement]:
    return [side for way in DIRECTIONS if (side := getattr(finding, way))]


def _parts(finding: Finding) -> Iterator[Part]:
    return (part for side in _sides(finding) or [finding] for part in side.parts)


def _times(part: Part, least: int) -> float:
    """An interval narrows with the square root of the episodes."""
    too_few = least / max(part.episodes or least, 1)
    if too_few > 1 or part.interval is None or part.estimate is None or part.threshold is None:
        return _SPARE * max(too_few, 2)
    reach = (part.interval[1] - part.interval[0]) / 2
    return _SPARE * max(reach / max(abs(part.estimate - part.threshold), 1e-3), 1) ** 2


def _round_up(number: float) -> int:
    scale: int = 10 ** int(math.log10(number))
    return next(step * scale for step in (1, 2, 5, 10) if step * scale >= number)
