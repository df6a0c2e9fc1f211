"""Distances between all pairs of rows. Each function gives a (rows, rows) array."""

from collections.abc import Callable

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.language import NO_MARK


def hamming(rows: Array) -> Array:
    """The number of columns that differ."""
    total = np.zeros((len(rows), len(rows)), np.min_scalar_type(rows.shape[1]))
    for column in np.ascontiguousarray(rows.T):
        total += column[:, None] != column
    return total


def euclidean(rows: Array) -> Array:
    """Euclidean distance, in units that keep the squares finite."""
    scaled = rows / (np.abs(rows.astype(np.float64)).max() or 1.0)
    # Differences, not products: the short cut through a Gram matrix breaks ties between equal distances.
    return np.array([np.sqrt(np.einsum("ij,ij->i", apart := scaled - row, apart)) for row in scaled])


def cosine(rows: Array) -> Array:
    """One minus the cosine. No row may be all zeros."""
    scaled = rows / np.abs(rows.astype(np.float64)).max(axis=1, keepdims=True)
    units = scaled / np.linalg.norm(scaled, axis=1, keepdims=True)
    distances: Array = np.round(1 - units @ units.T, 14)
    return distances


def levenshtein(messages: Array) -> Array:
    """The fewest insertions, deletions and substitutions of marks."""
    marks = [[mark for mark in message if mark != NO_MARK] for message in messages.tolist()]
    # Given one list twice, rapidfuzz fills a triangle pair by pair, which is slower than its vector path.
    distances: Array = cdist(marks, list(marks), scorer=Levenshtein.distance, dtype=np.int32)
    return distances


def edit(messages: Array) -> Array:
    """Levenshtein distance over the two messages' mean length, as in EGG. Two empty messages are 0 apart."""
    lengths = (messages != NO_MARK).sum(axis=1)
    distances: Array = 2 * levenshtein(messages) / np.maximum(lengths[:, None] + lengths, 1)
    return distances


BETWEEN_MEANINGS: dict[str, Callable[[Array], Array]] = {"hamming": hamming, "euclidean": euclidean, "cosine": cosine}
BETWEEN_MESSAGES: dict[str, Callable[[Array], Array]] = {"edit": edit, "levenshtein": levenshtein, "hamming": hamming}
