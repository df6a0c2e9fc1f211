"""Positional and bag-of-symbols disentanglement (Chaabouni et al. 2020).

Both ask of each part of a message how much more it tells about one attribute than about any other.
"""

from typing import NamedTuple

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.information import labels, n_log_n, tally
from nursery_lab.metrics.language import NO_MARK, check_language, why_no_language
from nursery_lab.metrics.one_hot import without_one_hot
from nursery_lab.metrics.score import PERMUTATIONS, Score, permutation_null

_CONSTANT = 1e-9


class _Parts(NamedTuple):
    """Three (entries,) arrays: in `row`, `part` has `value`. A part without an entry has one more value, absent.

    A dense array of counts would have a column for each symbol of a large vocabulary.
    """

    row: Array
    part: Array
    value: Array


def posdis(meanings: Array, messages: Array, *, permutations: int = PERMUTATIONS, seed: int = 0) -> Score:
    """The parts are positions. Having no mark at a position is one of its values.

    meanings: (rows, attributes) integers. messages: (rows, length) integers, -1 for no mark.
    """
    check_language(meanings, messages)
    if reason := why_no_language(meanings, messages):
        return Score(None, reason)
    row, position = np.nonzero(messages != NO_MARK)
    return _mean_gap(meanings, _Parts(row, labels(position), messages[row, position]), permutations, seed)


def bosdis(meanings: Array, messages: Array, *, permutations: int = PERMUTATIONS, seed: int = 0) -> Score:
    """The parts are symbols, and a part's value is its count in the message. Arrays are as for `posdis`."""
    check_language(meanings, messages)
    if reason := why_no_language(meanings, messages):
        return Score(None, reason)
    row, position = np.nonzero(messages != NO_MARK)
    symbol = labels(messages[row, position])
    symbols = int(symbol.max()) + 1
    keys, counts = tally(row * symbols + symbol)
    return _mean_gap(meanings, _Parts(keys // symbols, keys % symbols, counts), permutations, seed)


def _mean_gap(meanings: Array, parts: _Parts, permutations: int, seed: int) -> Score:
    rows = len(meanings)
    varying = meanings[:, (meanings != meanings[0]).any(axis=0)]
    attributes = [labels(column) for column in without_one_hot(varying).T]
    note = None
    if len(attributes) < varying.shape[1]:
        note = f"one-hot columns were merged, which leaves {len(attributes)} of {varying.shape[1]}"
    if len(attributes) < 2:
        return Score(None, "only one attribute varies, and a gap needs two", note=note)

    level = labels(np.stack([parts.part, labels(parts.value)], axis=1))
    part_of_level = np.zeros(level.max() + 1, np.int64)
    part_of_level[level] = parts.part
    # With L(n) = n log n, rows * H = L(rows) - sum of L(count), so each entropy needs only that sum.
    of_parts = np.bincount(part_of_level, n_log_n(np.bincount(level))) + n_log_n(rows - np.bincount(parts.part))
    entropies = rows * np.log2(rows) - of_parts
    varies = entropies > _CONSTANT * rows
    if not varies.any():
        return Score(None, "every message holds the same symbols, in some order", note=note)

    terms = n_log_n(np.arange(rows + 1))  # no count is larger

    def shared(attribute: Array) -> Array:
        """(parts,): rows * (I(part; attribute) - H(part)). The second term cancels in a gap."""
        totals, seen = np.bincount(attribute), attribute[parts.row]
        cells, counts = tally(level * len(totals) + seen)
        present = np.bincount(part_of_level[cells // len(totals)], terms[counts])
        cells, counts = tally(parts.part * len(totals) + seen)
        whole = totals[cells % len(totals)]
        both: Array = present + np.bincount(cells // len(totals), terms[whole - counts] - terms[whole])
        return both

    def score(order: Array) -> float:
        second, best = np.sort([shared(attribute[order]) for attribute in attributes], axis=0)[-2:]
        return min(round(float(((best - second)[varies] / entropies[varies]).mean()), 12), 1.0)

    value = score(np.arange(rows))
    steps = len(attributes) * (len(parts.row) + rows)
    null = permutation_null(
        value, lambda rng: score(rng.permutation(rows)), permutations=permutations, seed=seed, steps=steps
    )
    return Score(value, null=null, note=note)
