"""Five small classifiers that learn to name a message from its marks. Each gives the same answer every time.

Each takes the `known` (episodes, length) marks with the `meant` (episodes, parts, messages) one-hot rows, and the
`unknown` marks; and gives such scores for each row of those. A missing mark, -1, is a mark like any other.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse
from scipy.special import softmax

from nursery_lab.toolkit import Array

Classifier = Callable[[Array, Array, Array], Array]

MOST_KNOWN = 4000
"""Episodes to learn from. More are thinned evenly."""

_STEPS, _RATE, _MOMENTUM = 100, 2.0, 0.9
_NEIGHBOURS, _BLOCK = 15, 500
_DEPTH, _LEAST_TO_SPLIT = 12, 8
_HIDDEN, _WIDE, _ADAM_STEPS, _BATCH, _ADAM_RATE, _DECAY = 128, 32, 500, 64, 0.02, 0.2


def table(known: Array, meant: Array, unknown: Array) -> Array:
    """Counts for each whole message: the best attack on a small code. An unseen one gets the base rates."""
    kinds = np.unique(np.concatenate([known, unknown]), axis=0, return_inverse=True)[1]
    counts = np.zeros((kinds.max() + 1, *meant.shape[1:]))
    np.add.at(counts, kinds[: len(known)], meant)
    scores: Array = counts[kinds[len(known) :]] + meant.mean(0) / 2
    return scores


def linear(known: Array, meant: Array, unknown: Array) -> Array:
    """Multinomial logistic regression on each mark at each position."""
    inputs, asked = _one_hot(known, unknown)
    # Rare marks take larger steps, but only by a square root: learned as fast as common ones, noise drowns the signal.
    counts = np.maximum(inputs.sum(0), 1)[:, None]
    rates = _RATE / known.shape[1] / np.sqrt(counts * counts.max())
    weights, velocity = np.zeros((2, inputs.shape[1], meant[0].size), np.float32)
    for _ in range(_STEPS):
        velocity = _MOMENTUM * velocity + rates * (inputs.T @ _errors(meant, inputs @ weights))
        weights += velocity
    return np.asarray(asked @ weights).reshape(-1, *meant.shape[1:])


def network(known: Array, meant: Array, unknown: Array) -> Array:
    """One hidden layer, twice as wide as the default receiver's, trained by Adam. It reads wide marks as bits."""
    wide = max(known.max(), unknown.max()) >= _WIDE
    inputs, asked = _bits(known, unknown) if wide else (one.toarray() for one in _one_hot(known, unknown))
    inputs, asked, rng = (
        inputs - np.float32(inputs.mean(0)),
        asked - np.float32(inputs.mean(0)),
        np.random.default_rng(0),
    )
    shapes = (inputs.shape[1], _HIDDEN), (_HIDDEN,), (_HIDDEN, meant[0].size), (meant[0].size,)
    weights = [(rng.normal(size=shape) / np.sqrt(shape[0])).astype(np.float32) for shape in shapes]
    (first, bias, second, last), moments = weights, [np.zeros((2, *shape), np.float32) for shape in shapes]
    for step, rows in enumerate(rng.integers(len(known), size=(_ADAM_STEPS, _BATCH)), 1):
        hidden = np.maximum(inputs[rows] @ first + bias, 0)
        errors = _errors(meant[rows], hidden @ second + last) / _BATCH
        back = errors @ second.T * (hidden > 0)
        pulls = inputs[rows].T @ back, back.sum(0), hidden.T @ errors, errors.sum(0)
        for weight, (mean, square), pull in zip(weights, moments, pulls, strict=True):
            mean += 0.1 * (pull - mean)
            square += 0.01 * (pull**2 - square)
            weight += _ADAM_RATE * (1 - step / _ADAM_STEPS) * (mean / (np.sqrt(square) + 1e-8) - _DECAY * weight)
    return np.asarray(np.maximum(asked @ first + bias, 0) @ second + last).reshape(-1, *meant.shape[1:])


def _errors(meant: Array, logits: Array) -> Array:
    return np.asarray(meant - softmax(logits.reshape(meant.shape), axis=2)).reshape(len(meant), -1)


def neighbours(known: Array, meant: Array, unknown: Array) -> Array:
    """A vote of the nearest by Hamming distance, and of all that tie with the last of them."""
    inputs, asked = _one_hot(known, unknown)
    votes, last = [], -min(_NEIGHBOURS, len(known))
    for start in range(0, len(unknown), _BLOCK):
        alike = (asked[start : start + _BLOCK] @ inputs.T).toarray()
        near = alike >= np.partition(alike, last, axis=1)[:, last, None]
        votes.append(np.tensordot(near.astype(np.float32), meant, 1))
    return np.concatenate(votes)


def tree(known: Array, meant: Array, unknown: Array) -> Array:
    """A decision tree on the marks' binary digits, split by Gini impurity (Breiman et al. 1984)."""
    bits, asked = _bits(known, unknown)
    return np.stack([_grown(bits, part, asked, _DEPTH) for part in meant.swapaxes(0, 1)], 1)


def _bits(known: Array, unknown: Array) -> tuple[Array, Array]:
    both = np.concatenate([known, unknown]).astype(np.int16)
    places = np.arange(int(both.max()).bit_length() + bool(both.min() < 0), dtype=np.int16)
    bits = (both[..., None] >> places & 1).reshape(len(both), -1).astype(bool)
    return bits[: len(known)], bits[len(known) :]


def _grown(bits: Array, meant: Array, asked: Array, depth: int) -> Array:
    counts = meant.sum(0)
    scores = np.tile(counts, (len(asked), 1))
    if not (depth and asked.size) or len(bits) < _LEAST_TO_SPLIT or np.count_nonzero(counts) == 1:
        return scores
    on = bits.T.astype(np.float32) @ meant
    purity = sum((side**2).sum(1) / np.maximum(side.sum(1), 1) for side in (on, counts - on))
    if not (parts := bits.any(0) & ~bits.all(0)).any():
        return scores
    best = int(np.argmax(purity * parts))
    for value in (False, True):
        here, there = bits[:, best] == value, asked[:, best] == value
        scores[there] = _grown(bits[here], meant[here], asked[there], depth - 1)
    return scores


def _one_hot(known: Array, unknown: Array) -> tuple[sparse.csr_array, sparse.csr_array]:
    both = np.concatenate([known, unknown]).astype(np.int64) + 1
    length, size = both.shape[1], int(both.max()) + 1
    columns, starts = (both + size * np.arange(length)).ravel(), np.arange(len(both) + 1) * length
    whole = sparse.csr_array((np.ones(both.size, np.float32), columns, starts), shape=(len(both), size * length))
    return whole[: len(known)], whole[len(known) :]


ARCHITECTURES: dict[str, Classifier] = {one.__name__: one for one in (table, linear, neighbours, tree, network)}


def guesses(known: Array, meant: Array, unknown: Array, names: Iterable[str] = ARCHITECTURES) -> dict[str, Array]:
    """What each architecture names for each row of `unknown`. `meant` is (episodes,) or (episodes, parts) numbers."""
    kept = np.linspace(0, len(known) - 1, min(len(known), MOST_KNOWN)).round().astype(int)
    labels = np.eye(meant.max() + 1, dtype=np.float32)[meant[kept].reshape(len(kept), -1)]
    distinct, back = np.unique(unknown, axis=0, return_inverse=True)
    named = {name: ARCHITECTURES[name](known[kept], labels, distinct).argmax(2)[back] for name in names}
    return {name: guess.reshape(-1, *meant.shape[1:]) for name, guess in named.items()}
