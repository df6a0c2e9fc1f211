"""Words that are known by their place, where a search among short runs of marks would fail or take long."""

import math
from typing import NamedTuple

import numpy as np

from nursery_lab.metrics.associations import LEAST_SHARE, Rows
from nursery_lab.metrics.dictionary import Morpheme

_WIDEST = 8
_MANY_NAMES = 100
_LEAST_PURITY = 0.7


class _Slot(NamedTuple):
    """worth: what its words tell of the attribute, in nats, less a cost for each word (Schwarz 1978)."""

    worth: float
    places: range
    words: list[Morpheme]


def slot_words(rows: Rows, attributes: list[int]) -> list[Morpheme]:
    """The words of each attribute that has some neighbouring places to itself. None, unless there are two marks:
    every short run then stands everywhere, so only its place tells what it says."""
    if np.unique(rows.messages).tolist() != [0, 1]:
        return []
    length = rows.messages.shape[1]
    spans = [range(start, end) for start in range(length) for end in range(start + 1, min(start + _WIDEST, length) + 1)]
    best = [max((_slot(rows, one, span) for span in spans), key=lambda slot: slot.worth) for one in attributes]
    found = [slot for slot in best if slot.words]
    places = [place for slot in found for place in slot.places]
    return [word for slot in found for word in slot.words] if len(places) == len(set(places)) else []


def whole_names(rows: Rows, attributes: list[int]) -> list[Morpheme]:
    """Where one attribute has many values, and each has its long message: those messages. Otherwise none."""
    if not rows.repeats_count or len(attributes) != 1 or rows.messages.shape[1] <= _WIDEST:
        return []
    values = rows.meanings[:, attributes[0]]
    habits = (rows.counts > 1) & (rows.counts >= _LEAST_PURITY * np.bincount(values, rows.counts)[values])
    habits &= (rows.messages[:, 0] >= 0) & (np.diff((rows.messages >= 0).astype(int)) <= 0).all(1)  # with no gap
    if habits.sum() < _MANY_NAMES or rows.counts[habits].sum() < _LEAST_PURITY * rows.counts.sum():
        return []
    return [
        Morpheme(tuple(marks[marks >= 0].tolist()), ((attributes[0], value),), 0, 0, 1.0)
        for value, marks in zip(values[habits].tolist(), rows.messages[habits], strict=True)
    ]


def _slot(rows: Rows, attribute: int, places: range) -> _Slot:
    numbers = rows.messages[:, places.start : places.stop] @ (1 << np.arange(len(places)))
    values, total = rows.meanings[:, attribute], float(rows.weights.sum())
    size = int(values.max()) + 1
    table = np.bincount(numbers * size + values, rows.weights, size << len(places)).reshape(-1, size)
    said, meant, met = table.sum(1), table.sum(0), table > 0
    told = float((table[met] * np.log(table[met] * total / np.outer(said, meant)[met])).sum())
    pure = table.max(1).sum() >= _LEAST_PURITY * total
    words = [
        Morpheme(tuple(number >> bit & 1 for bit in range(len(places))), ((attribute, value),), places.start, 0, 1.0)
        for number, value in enumerate(table.argmax(1).tolist())
        if pure and table[number, value] >= max(2 * LEAST_SHARE * meant[value], said[number] / 2) > 0
    ]
    return _Slot(told - np.count_nonzero(said) * math.log(total) / 2, places, words)
