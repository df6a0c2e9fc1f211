"""Finds the comparisons in a plan that could not tell one cause from another."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from nursery_lab.records.study_entries import Condition
from nursery_lab.studies.rules import Rule

_MOST_WARNINGS = 20
_SEAT = re.compile(r"^learner\.[a-z]\d*\.")


def setting_of(experiment: Mapping[str, Any], key: str) -> Any:
    """A dotted key's resolved value. For a setting of both learners, that of the first seat that has it."""
    keys = [key]
    if key.startswith("learner.") and not _SEAT.match(key):
        keys = [key.replace(".", f".{seat}.", 1) for seat in experiment["learner"]]
    return next((value for one in keys if (value := _look_up(experiment, one)) is not None), None)


def _look_up(table: Any, key: str) -> Any:
    for part in key.split("."):
        table = table.get(part) if isinstance(table, Mapping) else None
    return table


def comparison_warnings(conditions: Mapping[str, Condition], rules: Sequence[Rule]) -> list[str]:
    return list(islice(_warnings(conditions, rules), _MOST_WARNINGS))


def _warnings(conditions: Mapping[str, Condition], rules: Sequence[Rule]) -> Iterator[str]:
    for one, other in dict.fromkeys(_compared(conditions, rules)):
        differing = _axes(conditions[one], conditions[other])
        if len(differing) > 1:
            yield (
                f"{one} and {other} differ on {len(differing)} axes ({', '.join(differing)}), so a difference "
                "between them cannot be put down to one."
            )
        elif not differing:
            yield f"{one} and {other} have the same settings."


def _compared(conditions: Mapping[str, Condition], rules: Sequence[Rule]) -> Iterator[tuple[str, str]]:
    """The pairs that rules compare. With no rule, each condition and the most like it, which spares a grid."""
    for rule in rules:
        if isinstance(rule.against, str) and rule.against in conditions:
            yield from ((name, rule.against) for name in rule.subjects(conditions))
    names = list(conditions)
    for index, name in enumerate([] if rules else names):
        others = [*reversed(names[:index]), *names[index + 1 :]]
        if others and not any(len(_axes(conditions[name], conditions[other])) == 1 for other in others):
            nearest = min(others, key=lambda other: len(_axes(conditions[name], conditions[other])))
            yield (name, nearest) if index < names.index(nearest) else (nearest, name)


def _axes(one: Condition, other: Condition) -> list[str]:
    """The same setting of two seats is one axis. So are a control and its channel, against no control."""
    keys = {*one.settings, *other.settings}
    axes = {_SEAT.sub("learner.", key) for key in keys if any(_differences(one, other, key))}
    if not all(_look_up(condition.experiment, "schedule.control") for condition in (one, other)):
        axes.discard("schedule.control_channel")
    return sorted(axes)


def _differences(one: Condition, other: Condition, key: str) -> Iterator[bool]:
    """A setting of every learner is compared in the seats that both have: their number is an axis of its own."""
    keys = [key]
    if key.startswith("learner.") and not _SEAT.match(key):
        seats = one.experiment["learner"].keys() & other.experiment["learner"].keys()
        keys = [key.replace(".", f".{seat}.", 1) for seat in seats]
    for each in keys:
        first, second = ((_look_up(side.experiment, each), side.files.get(each)) for side in (one, other))
        yield first != second
