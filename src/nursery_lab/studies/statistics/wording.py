"""A claim, and what a reader should know about its test, in words."""

import math
from collections.abc import Iterator

from nursery_lab.analysis.wording import counted
from nursery_lab.report.text import track
from nursery_lab.studies.rules import Rule
from nursery_lab.studies.statistics.comparisons import Comparison, Test, is_paired
from nursery_lab.studies.statistics.samples import Samples

_WAYS = ("below", "above")
_VERBS = {"greater": "is above", "less": "is below", "differs": "differs from", "equivalent": "equals"}


def relation(test: str, against: float | str, margin: float) -> str:
    other = f"that in {against}" if is_paired(against) else against if isinstance(against, str) else f"{against:g}"
    if test == "equivalent" and margin:
        return f"is within {margin:g} of {other}"
    return f"{_VERBS[test]} {other}" + (f" by more than {margin:g}" if margin else "")


def statement(rule: Rule, condition: str, measure: str) -> str:
    typical = "on the median seed, " if rule.of == "median" else ""
    return f"{typical}{measure} in {condition} {relation(rule.test, rule.against, rule.margin)}"


def fragile(leaning: str) -> str:
    return f"By the runs that count it is {leaning}, but the missing results could have changed that."


def caveats(test: Test, comparison: Comparison) -> Iterator[str]:
    rule, seeds, lost = test.rule, len(comparison.differences), len(comparison.lost)
    if not seeds:
        yield "No seed gave a value to test."
    elif rule.of == "mean" and (ways := [way for way, end in zip(_WAYS, test.bounds, strict=True) if math.isinf(end)]):
        yield (
            f"The difference has no known bound {' or '.join(ways)}, so one rare seed could move its mean any distance "
            'that way. A rule with of = "median" needs no bound.'
        )
    if lost and seeds:
        yield f"{lost:,} of {lost + seeds:,} seeds gave no {'whole pair' if is_paired(rule.against) else 'value'}."
    if comparison.unshared:
        yield f"Not paired, and not used: {counted(comparison.unshared, 'seed')} planned for only one of the two."
    if rule.test == "equivalent" and not rule.margin:
        yield "Equivalence can be shown only within a margin. Give the rule one."


def tracks(samples: Samples, condition: str, against: float | str) -> Iterator[str]:
    if not is_paired(against):
        return
    own, other = (samples[name].track if name in samples else None for name in (condition, str(against)))
    if own and other and own != other:
        kind = "A comparison with a control" if "control" in (own, other) else "A comparison across tracks"
        yield f"{kind}: {track(own)} against {track(other)}."
