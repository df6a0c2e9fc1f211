"""Where a word ends: which of the marks beside a form belong to it, and which are filler."""

import dataclasses
import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.associations import LEAST_SHARE, Rows
from nursery_lab.metrics.dictionary import Meaning, Morpheme
from nursery_lab.metrics.language import NO_MARK

Uses = tuple[Array, Array]
"""The rows in which a morpheme is read, in order, and where it starts in each."""

_IN_NEARLY_ALL = 0.85
_RARE = 0.06
_MOST_STRAYS = 0.5  # marks a message
_MOSTLY = 0.7
_LEAST_BRANCH = 0.15
_MOST_BRANCHES = 3
_FEWEST_TO_BRANCH = 12  # rows


class _Edge(NamedTuple):
    """The `marks` that belong on one side of a form. `beside` is what stands there, at each of `cells`."""

    left: bool
    cells: tuple[Array, Array]
    beside: Array
    marks: list[int]


def without_frame(rows: Rows) -> Rows:
    """Blank what frames the messages: an end symbol, padding, and filler that leads. Else it would pass for words."""
    messages = np.where(_from_the_end_symbol(rows), NO_MARK, rows.messages)
    for side in (messages, messages[:, ::-1]):
        side[_padding(dataclasses.replace(rows, messages=side))] = NO_MARK
    return dataclasses.replace(rows, messages=messages)


def _from_the_end_symbol(rows: Rows) -> Array:
    """An end symbol is in nearly every message, and is followed only by itself, by padding, or by slips of those."""
    messages, weights = rows.messages, rows.weights / rows.weights.sum()
    cells = np.broadcast_to(weights[:, None], messages.shape)
    ends = np.zeros(messages.shape, bool)
    for symbol in np.flatnonzero(np.bincount(messages.ravel() + 1, cells.ravel())[1:] >= _IN_NEARLY_ALL).tolist():
        tail = np.logical_or.accumulate(messages == symbol, axis=1)
        others = tail & (messages != symbol) & (messages != NO_MARK)
        if others.any() and (messages != NO_MARK).all():
            others &= messages != np.bincount(messages[others], cells[others]).argmax()
        commonest = np.bincount(messages[others], cells[others], minlength=1).max()
        if weights[tail[:, -1]].sum() >= _IN_NEARLY_ALL and commonest < _RARE and cells[others].sum() < _MOST_STRAYS:
            ends |= tail
    return ends


def _padding(rows: Rows) -> Array:
    """The marks that fill messages up to one length. They come with every value, and only at the end."""
    messages, weights, padding = rows.messages, rows.weights, []
    shares = np.bincount(messages[:, -1] + 1, weights) / weights.sum()
    for symbol in np.flatnonzero(shares[1:] >= _RARE).tolist() if shares[0] <= 0.1 else ():
        held = weights * (messages == symbol).any(axis=1)
        rates = [np.bincount(column, held)[column] / np.bincount(column, weights)[column] for column in rows.meanings.T]
        if np.min(rates) >= 0.25 * np.max(rates):
            padding.append(symbol)
    while padding:
        trailing = np.logical_and.accumulate(np.isin(messages, padding)[:, ::-1], axis=1)[:, ::-1]
        nothing_left = (trailing | (messages == NO_MARK)).all(axis=1)
        at_end = [(trailing & (messages == symbol)).sum() / (messages == symbol).sum() for symbol in padding]
        if min(at_end) >= _MOSTLY and nothing_left.mean() < _RARE:
            return np.asarray(trailing & _ends_say_nothing(rows, trailing[:, -1]))
        padding.pop(int(np.argmin(at_end)))
    return np.zeros(messages.shape, bool)


def _ends_say_nothing(rows: Rows, padded: Array) -> bool:
    """Whether the last mark of the `padded` rows tells no more of any attribute than chance would let it."""
    ends = np.unique(rows.messages[padded, -1], return_inverse=True)[1]
    for column in rows.meanings[padded].T:
        values = np.unique(column, return_inverse=True)[1]
        table = np.zeros((ends.max() + 1, values.max() + 1))
        np.add.at(table, (ends, values), rows.weights[padded])
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        freedom = int(ends.max() * values.max())
        if ((table - expected) ** 2 / expected).sum() > freedom + 3 * math.sqrt(2 * freedom) + 1e-6:
            return False
    return True


def whole_words(rows: Rows, morphemes: list[Morpheme], uses: list[Uses], free: Array) -> list[Morpheme]:
    """Each form with one more mark, if one belongs to it. Where that mark varies, the form was the stem of synonyms.

    A form may take the `free` marks, and those of other forms with its meaning: they are pieces of one word.
    """
    marks = np.pad(rows.messages, ((0, 0), (0, 1)), constant_values=NO_MARK)
    loose = np.where(np.pad(free, ((0, 0), (0, 1))), marks, NO_MARK)
    meanings: dict[Meaning, int] = {}
    owners = np.full(marks.shape, -1)
    for morpheme, (used, starts) in zip(morphemes, uses, strict=True):
        owner = meanings.setdefault(morpheme.meaning, len(meanings))
        owners[used[:, None], starts[:, None] + np.arange(len(morpheme.form))] = owner
    having = cache(lambda mark: (loose == mark).any(axis=1))
    in_words = {mark for morpheme in morphemes for mark in morpheme.form}

    offers = []
    for index, (morpheme, (used, starts)) in enumerate(zip(morphemes, uses, strict=True)):
        once, firsts, times = np.unique(used, return_index=True, return_counts=True)
        weights, edges = rows.weights[once] / rows.weights[once].sum(), []
        for left, columns in enumerate([starts[firsts] + len(morpheme.form), starts[firsts + times - 1] - 1]):
            same = owners[once, columns] == meanings[morpheme.meaning]
            beside = np.where(same, marks[once, columns], loose[once, columns])
            edges.append(_Edge(bool(left), (once, columns), beside, []))
        if weights[(edges[0].beside >= 0) | (edges[1].beside >= 0)].sum() < _MOSTLY:
            continue
        edges = [edge._replace(marks=_belonging(rows, morpheme, edge, loose, having, in_words)) for edge in edges]
        habits = (rows.counts[once] > 2) & (rows.weights[once] > 0.5)  # a form that these say once needs no repeating
        for sides in (edges[:1], edges[1:], edges):
            longer = np.any([np.isin(edge.beside, edge.marks) for edge in sides], axis=0)
            share = weights[longer].sum()
            if len(sides) == 1 and len(sides[0].marks) == 1 and share > 0.5:
                share /= 1 - weights[_slipped(rows, sides[0])].sum()
            repeated = all(mark in morpheme.form for edge in sides for mark in edge.marks)
            if share >= _MOSTLY and not (repeated and weights[habits & ~longer].sum() >= LEAST_SHARE):
                offers.append((len(sides), sum(len(edge.marks) for edge in sides), -share, index, sides))

    grown: dict[int, list[Morpheme]] = {}
    given = np.zeros(marks.shape, bool)
    for *_, index, sides in sorted(offers, key=lambda offer: offer[:4]):
        taken = [np.isin(edge.beside, edge.marks) & ~given[edge.cells] for edge in sides]
        if index not in grown and np.any(taken, axis=0).mean() >= 0.5:
            for edge, some in zip(sides, taken, strict=True):
                given[edge.cells[0][some], edge.cells[1][some]] = True
            grown[index] = [_longer(morphemes[index], mark, left=edge.left) for edge in sides for mark in edge.marks]
    return [one for index, stem in enumerate(morphemes) for one in grown.get(index, [stem])]


def _belonging(
    rows: Rows, morpheme: Morpheme, edge: _Edge, loose: Array, having: Callable[[int], Array], in_words: set[int]
) -> list[int]:
    """Filler is as loose in the rows of other meanings. A mark that other words hold too must nearly always come."""
    used, others, marks = edge.cells[0], ~rows.holding(morpheme.meaning), []
    shares = np.bincount(edge.beside + 1, rows.weights[used])[1:] / rows.weights[used].sum()
    for mark in np.flatnonzero(shares >= _LEAST_BRANCH).tolist():
        elsewhere = np.average(having(mark)[others], weights=rows.weights[others])
        its_own = elsewhere < (0.8 if shares[mark] >= _MOSTLY else 0.5) * shares[mark]
        if rows.counts[used[edge.beside == mark]].sum() > 1 and (its_own or (mark in in_words and shares[mark] >= 0.8)):
            marks.append(mark)
    if shares[marks].sum() >= _MOSTLY or rows.counts[used].sum() < _FEWEST_TO_BRANCH:
        return marks
    # Where words share few marks, no branch is a synonym's own. But together they are fewer than stand there elsewhere.
    branches = [mark for mark in np.flatnonzero(shares >= _LEAST_BRANCH).tolist() if mark in in_words]
    there = loose[others, np.bincount(edge.cells[1] % loose.shape[1]).argmax()]
    select = len(branches) <= _MOST_BRANCHES and np.isin(there, branches).sum() <= 0.75 * (there >= 0).sum()
    return branches if select and shares[branches].sum() >= 0.8 else marks


def _slipped(rows: Rows, edge: _Edge) -> Array:
    """The uses of a form that have a mark beside them which no other use has."""
    times = np.bincount(edge.beside + 1, rows.counts[edge.cells[0]])
    return np.asarray((edge.beside >= 0) & (times[edge.beside + 1] == 1))


def _longer(stem: Morpheme, mark: int, *, left: bool) -> Morpheme:
    position = stem.position if stem.position is None else stem.position - left
    return replace(stem, form=(mark, *stem.form) if left else (*stem.form, mark), position=position)
