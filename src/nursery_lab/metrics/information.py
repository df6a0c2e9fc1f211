"""Plug-in entropy and mutual information, in bits (Shannon 1948). Both are biased in small samples."""

import numpy as np

from nursery_lab.core.arrays import Array

_MOST_LABEL = 2**62


def entropy(x: Array) -> float:
    """The entropy of (rows,) integer labels. In (rows, columns), each whole row is a label."""
    return _entropy(_keys(x)[0])


def mutual_information_bits(x: Array, y: Array) -> float:
    """The mutual information between two arrays of labels, each as `entropy` takes them."""
    if len(x) != len(y):
        raise ValueError(f"x has {len(x)} rows, but y has {len(y)}")
    (left, _), (right, span) = _small_keys(x), _small_keys(y)
    return max(_entropy(left) + _entropy(right) - _entropy(left * span + right), 0.0)


def labels(x: Array) -> Array:
    """(rows,) numbers from 0 without gaps, equal where the rows of `x` are equal."""
    return _dense(_keys(x)[0])[0]


def tally(keys: Array) -> tuple[Array, Array]:
    """The distinct values of (rows,) integers from 0, and how often each occurs."""
    if keys.max(initial=0) > 8 * len(keys) + 1024:
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    (present,) = counts.nonzero()
    return present, counts[present]


def n_log_n(counts: Array) -> Array:
    """n log2 n, which is 0 at 0."""
    counts = counts.astype(np.float64)
    terms: Array = counts * np.log2(np.where(counts > 0, counts, 1))
    return terms


def _entropy(keys: Array) -> float:
    shares = tally(keys)[1] / max(len(keys), 1)
    return abs(float(n_log_n(shares).sum()))


def _dense(keys: Array) -> tuple[Array, int]:
    distinct, places = np.unique(keys, return_inverse=True)
    return places, len(distinct)


def _small_keys(x: Array) -> tuple[Array, int]:
    keys, span = _keys(x)
    return (keys, span) if span <= len(keys) else _dense(keys)


def _keys(x: Array) -> tuple[Array, int]:
    """One integer for each row, and a bound on them. Sorting whole rows would be many times slower."""
    if x.ndim not in (1, 2) or x.dtype.kind not in "biu":
        raise ValueError("labels must be (rows,) or (rows, columns) integers")
    keys, span = np.zeros(len(x), np.int64), 1
    for column in np.atleast_2d(x.T) if len(x) else ():
        low, high = int(column.min()), int(column.max())
        if max(high, -low) < 2**30:
            digits, base = column.astype(np.int64) - low, high - low + 1
        else:
            digits, base = _dense(column)
        if span * base > _MOST_LABEL:
            keys, span = _dense(keys)
        keys, span = keys * base + digits, span * base
    return keys, span
