"""What an update is given. It needs no JAX, so that a learner's kind and options can be checked without waiting."""

from typing import Any, Literal, NamedTuple

import numpy as np

from nursery_lab.core.arrays import Array, Arrays

Objective = Literal[
    "reinforce", "entropy", "information", "cross_entropy", "imitation", "contrast", "recognition", "shared_gradient"
]
Objectives = dict[Objective, float]
"""The functions of `objectives.py` that add up to a loss, each with its weight."""

BLOCK = 128
"""The episodes that are set against each other, so that the cost is not the square of the batch."""


class Batch(NamedTuple):
    """A decision's episodes in one round.

    chosen: (episodes, parts), with `NOTHING` where there was no choice.
    counts: 1 for each episode that the learner played itself. returns: what followed from it.
    imitated: how much each of the other rows weighs, in which `chosen` is what its partner said.
    answers: (episodes, parts), the right choices.
    noise, pull: for `shared_gradient`, the Gumbel noise of each choice, and the gradient that came back for it.
    """

    inputs: dict[str, Any]
    chosen: Any
    counts: Any
    returns: Any
    imitated: Any
    answers: Any = None
    noise: Any = None
    pull: Any = None

    @staticmethod
    def own(inputs: Arrays, chosen: Array, returns: Array | None = None, answers: Array | None = None) -> "Batch":
        counts, zeros = (chosen >= 0).any(1).astype(np.float32), np.zeros(len(chosen), np.float32)
        return Batch(inputs, chosen, counts, zeros if returns is None else returns.astype(np.float32), zeros, answers)

    def padded(self, rows: int) -> "Batch":
        if len(self.chosen) == rows:
            return self
        inputs = {name: padded(part, rows) for name, part in self.inputs.items()}
        return Batch(inputs, *(None if part is None else padded(part, rows) for part in self[1:]))


def joined(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    inputs = {name: np.concatenate([part.inputs[name] for part in parts]) for name in parts[0].inputs}
    columns = zip(*(part[1:] for part in parts), strict=True)
    return Batch(inputs, *(None if column[0] is None else np.concatenate(column) for column in columns))


def padded(array: Array, rows: int) -> Array:
    if len(array) == rows:
        return array
    return np.concatenate([array, np.zeros((rows - len(array), *array.shape[1:]), array.dtype)])


def blocks(episodes: int) -> list[slice]:
    size = -(-episodes // -(-episodes // BLOCK))
    return [slice(at, at + size) for at in range(0, episodes, size)]


def probability(logits: Array, chosen: Array) -> Array:
    """(..., choices) and (...) to (...)."""
    rows = logits.reshape(-1, logits.shape[-1])
    picked = rows[np.arange(len(rows)), chosen.ravel(), None]
    return np.asarray(1 / np.exp(np.minimum(rows - picked, 50)).sum(1)).reshape(chosen.shape)
