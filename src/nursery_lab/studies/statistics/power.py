"""How many seeds a claim needs: at the very least, and to have a good chance."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import msgspec
import numpy as np
from scipy import special

from nursery_lab.analysis.wording import counted
from nursery_lab.core.arrays import Array
from nursery_lab.records.study_entries import MOST_RUNS
from nursery_lab.studies.rules import Rule
from nursery_lab.studies.statistics import wording
from nursery_lab.studies.statistics.bounds import TIE
from nursery_lab.studies.statistics.comparisons import CHANCE, Test, sides
from nursery_lab.studies.statistics.methods import at_least, holm

_HUGE = 1e100  # stands for the best value of a measure that has none


class SeedsNeeded(msgspec.Struct, frozen=True):
    """For a new study whose seeds vary as these did, at `alpha`, the strictest step of Holm's correction.

    basis: `observed_effect`, if the true difference is the one seen here; `stated_margin`, to show equivalence
        within the margin if the true difference is zero.
    power_80, power_90: `None` if it is more than a study may have.
    """

    basis: Literal["observed_effect", "stated_margin"]
    alpha: float
    power_80: int | None
    power_90: int | None


def seeds_needed(test: Test, differences: Array, alpha: float) -> SeedsNeeded | None:
    """`None` where the seeds lean against the claim, or no number of them would do."""
    rule, (least, most) = test.rule, test.bounds
    if len(differences) < 2 or test.name == "paired_exact":
        return None
    centre = np.median if test.name == "sign" else np.mean
    equivalence, upwards = rule.test == "equivalent", centre(differences) > 0
    values = (differences - centre(differences)).clip(least, most) if equivalence else differences
    up, down, bound = (values, least), (-values, -most), -rule.margin if equivalence else rule.margin
    ways = {"greater": [up], "less": [down], "differs": [up if upwards else down], "equivalent": [up, down]}[rule.test]
    if any(centre(some) <= bound + TIE or (math.isinf(floor) and test.name != "sign") for some, floor in ways):
        return None
    tail = alpha / 2 if rule.test == "differs" else alpha
    power_of = _power_of_signs if test.name == "sign" else _power_of_means

    def enough(power: float, seeds: int) -> bool:
        return sum(1 - power_of(*way, bound, tail, seeds) for way in ways) <= 1 - power

    needed = (_fewest(partial(enough, power)) for power in (0.8, 0.9))
    return SeedsNeeded("stated_margin" if equivalence else "observed_effect", alpha, *needed)


def _power_of_signs(values: Array, _: float, bound: float, tail: float, seeds: int) -> float:
    share = ((values > bound + TIE).sum() + 0.5) / (len(values) + 1)  # a pilot with no exception has not ruled one out
    critical = int((at_least(np.arange(seeds + 1), seeds, 0.5) > tail).sum())
    return float(at_least(critical, seeds, share)) if critical <= seeds else 0.0


def _power_of_means(values: Array, floor: float, bound: float, tail: float, seeds: int) -> float:
    """Gaffke's bound lies below the mean by the supposed seed's pull and by the seeds' spread, joined as errors are."""
    mean, error = float(values.mean()), max(float(values.std(ddof=1)), TIE) / math.sqrt(seeds)
    usual, most = (mean - floor) / (seeds + 1), (mean - floor) * (1 - tail ** (1 / seeds))
    low = mean - usual - math.hypot(most - usual, special.ndtri(tail) * error)
    return float(special.ndtr((low - bound) / error))


def _fewest(enough: Callable[[int], bool]) -> int | None:
    most = 1
    while not enough(most):
        if most == MOST_RUNS:
            return None
        most = min(2 * most, MOST_RUNS)
    return bisect_left(range(most), True, lo=most // 2 + 1, key=enough)


def too_few_seeds(
    rules: Sequence[Rule], primary: str, chances: Mapping[str, float | None], seeds: int, alpha: float
) -> Iterator[str]:
    """Says which claims no result on this many seeds could support. `chances` has that of each condition."""
    claims = [(rule, name) for rule in rules for name in rule.subjects(chances)]
    tests = [_test(rule, rule.measure or primary, chances[name]) for rule, name in claims]
    known: dict[tuple[object, ...], float] = {}

    def best_p(test: Test, count: int) -> float:
        """A rule's conditions mostly share it."""
        if (key := (test.name, test.rule.test, test.rule.margin, test.bounds, count)) not in known:
            known[key] = _best_p(test, count)
        return known[key]

    def shown(family: list[Test], count: int) -> list[bool]:
        return [p <= alpha for p in holm([best_p(test, count) for test in family])]

    def ever_shown(test: Test) -> bool:
        return bool(_fewest(lambda count: best_p(test, count) <= alpha / len(tests)))

    def lacks_a_bound(test: Test) -> bool:
        return any(map(math.isinf, test.bounds)) and ever_shown(_of_the_median(test))

    def named(indices: list[int]) -> str:
        first = wording.statement(claims[indices[0]][0], claims[indices[0]][1], tests[indices[0]].measure)
        return f"the claim that {first:.300}" + (f", or {len(indices) - 1:,} more" if indices[1:] else "")

    short = [index for index, enough in enumerate(shown(tests, seeds)) if not enough]
    hopeless = {index for index in short if not ever_shown(tests[index])}
    if unbounded := [index for index in short if index in hopeless and lacks_a_bound(tests[index])]:
        yield (
            f"No number of seeds can settle {named(unbounded)}: the measure has no known bound, so one rare seed could "
            'move its mean any distance. Give the rule of = "median", or the measure\'s bounds = [least, most].'
        )
    if beyond := sorted(hopeless.difference(unbounded)):
        yield f"No number of seeds up to {MOST_RUNS:,} can settle {named(beyond)}. Check its against and margin."
    if short := [index for index in short if index not in hopeless]:
        # Those that can never be shown still count in Holm's correction.
        def fewest(family: list[Test]) -> int | None:
            return _fewest(lambda count: all(ok or n in hopeless for n, ok in enumerate(shown(family, count))))

        needed, medians = fewest(tests), fewest([_of_the_median(test) for test in tests])
        instead = f' With of = "median", at least {medians:,} would.' if medians and medians < (needed or 0) else ""
        yield (
            f"{counted(seeds, 'seed')} cannot settle {named(short)}, even if every seed bears it out in full. "
            f"It takes at least {needed:,} seeds, and more if they vary.{instead}"
        )


def _test(rule: Rule, measure: str, chance: float | None) -> Test:
    own, other = sides(rule, measure, (), [chance] if rule.against == CHANCE and chance is not None else ())
    return Test(rule, measure, own.less(other))


def _of_the_median(test: Test) -> Test:
    return replace(test, rule=test.rule.model_copy(update={"of": "median"}))


def _best_p(test: Test, seeds: int) -> float:
    """If every seed gave the greatest difference that there is; or, for equivalence, none."""
    least, most = np.clip(test.bounds, -_HUGE, _HUGE)
    nothing = np.clip(0, least, most)
    best = {"greater": [most], "less": [least], "differs": [least, most], "equivalent": [nothing]}[test.rule.test]
    return min(test.p_values(np.full(seeds, value)).claim for value in best)
