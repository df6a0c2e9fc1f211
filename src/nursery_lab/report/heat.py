"""Marks against attribute values, counted from what frozen speakers sent. It owes nothing to the ledgers."""

from dataclasses import dataclass

import numpy as np

from nursery_lab.analysis.audit import term_name
from nursery_lab.analysis.directions import speaker_of
from nursery_lab.analysis.episodes import Episodes, Probes
from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import Term
from nursery_lab.core.objects import Catalogue
from nursery_lab.records import probes as names
from nursery_lab.records.record import Record

_MOST_ROWS = 24
_MOST_COLUMNS = 32


@dataclass(frozen=True)
class HeatRow:
    """`shares`: of the `episodes` that had the term, those whose target had each column's value."""

    term: str
    episodes: int
    shares: list[float]


@dataclass(frozen=True)
class HeatMap:
    """`columns` gives each attribute's values. `terms` and `values` count all that there are, shown or not."""

    speaker: str
    columns: list[tuple[str, list[str]]]
    base: HeatRow
    rows: list[HeatRow]
    terms: int
    values: int


def heat_maps(record: Record, probes: Probes) -> list[HeatMap]:
    catalogue = record.catalogue
    if catalogue is None:
        return []
    spoken = {way: episodes for way, episodes in probes.get(names.SEEN, {}).items() if are_marks(episodes.sent)}
    return [_heat_map(speaker_of(way), episodes, catalogue) for way, episodes in spoken.items()]


def are_marks(messages: Array) -> bool:
    return messages.ndim == 2 and messages.dtype.kind in "iu" and messages.dtype != np.uint8  # bytes are prose


def _heat_map(speaker: str, episodes: Episodes, catalogue: Catalogue) -> HeatMap:
    features = _commonest_features(catalogue)
    attributes, values = catalogue.features[features].T
    has = catalogue.objects.codes[episodes.object][:, attributes] == values
    base = has.mean(0)
    used = [
        (int(uses), position, int(mark))
        for position, marks in enumerate(episodes.sent.T)
        for mark, uses in zip(*np.unique(marks[marks >= 0], return_counts=True), strict=True)
    ]
    rows = {}
    for uses, position, mark in sorted(used, key=lambda one: -one[0])[:_MOST_ROWS]:
        shares = has[episodes.sent[:, position] == mark].mean(0)
        # In the order of their strongest value, a compositional code shows as a diagonal.
        place = (int((shares - base).argmax()), position, mark)
        rows[place] = HeatRow(term_name(Term((mark,), position)), uses, shares.tolist())
    columns = [
        (attribute.name, [attribute.values[value] for value in values[attributes == index]])
        for index, attribute in enumerate(catalogue.objects.attributes)
        if index in attributes
    ]
    everything = HeatRow("any message", len(episodes), base.tolist())
    ordered = [rows[place] for place in sorted(rows)]
    return HeatMap(speaker, columns, everything, ordered, len(used), len(catalogue.features))


def _commonest_features(catalogue: Catalogue) -> Array:
    """In the order of the user's table."""
    objects = catalogue.objects
    counts = [np.bincount(objects.codes[:, n], minlength=len(one.values)) for n, one in enumerate(objects.attributes)]
    pairs = catalogue.features.tolist()
    kept = sorted(range(len(pairs)), key=lambda n: (-counts[pairs[n][0]][pairs[n][1]], pairs[n]))[:_MOST_COLUMNS]
    return np.array(sorted(kept, key=lambda n: pairs[n]))
