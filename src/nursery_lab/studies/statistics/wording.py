"""A claim, and what a reader should know about its test, in words."""

from collections.abc import Iterator

from nursery_lab.studies.rules import Rule
from nursery_lab.studies.statistics.comparisons import Comparison, is_paired
from nursery_lab.studies.statistics.methods import Sign, Student, TooFew
from nursery_lab.studies.statistics.samples import Samples

_FEW_SEEDS = 5
_VERBS = {"greater": "is above", "less": "is below", "differs": "differs from", "equivalent": "equals"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def relation(test: str, against: float | str, margin: float) -> str:
    other = f"that in {against}" if is_paired(against) else against if isinstance(against, str) else f"{against:g}"
    if test == "equivalent" and margin:
        return f"is within {margin:g} of {other}"
    return f"{_VERBS[test]} {other}" + (f" by more than {margin:g}" if margin else "")


def statement(rule: Rule, condition: str, measure: str) -> str:
    return f"{measure} in {condition} {relation(rule.test, rule.against, rule.margin)}"


def fragile(leaning: str) -> str:
    return f"By the runs that count it is {leaning}, but the missing results could have changed that."


def caveats(rule: Rule, comparison: Comparison, alpha: float) -> Iterator[str]:
    method, seeds, lost = comparison.method(), len(comparison.pairs), len(comparison.lost)
    if isinstance(method, TooFew):
        yield "One seed gives no spread, so there is no test." if seeds else "No seed gave a value to test."
    elif isinstance(method, Sign):
        others = 1 - alpha ** (1 / seeds)
        yield (
            f"All {seeds:,} seeds gave the same difference, so this is a sign test, of the median and not the mean. "
            f"Up to {others:.0%} of seeds might give another."
        )
    elif isinstance(method, Student) and seeds < _FEW_SEEDS:
        yield f"With {seeds} seeds, the t test rests wholly on their being normally distributed."
    if lost and seeds:
        yield f"{lost:,} of {lost + seeds:,} seeds gave no {'whole pair' if comparison.paired else 'value'}."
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
        yield f"{kind}: {own} against {other}."
