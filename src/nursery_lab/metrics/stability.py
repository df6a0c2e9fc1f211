"""When a code settled, and how often its learners changed their minds."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.score import Score

_NEAR = 0.8
_LEAST_WINDOWS = 20


def rounds_to_convention(rounds: Array, gain: Array, convention: Array, least_gain: float) -> Score:
    """The round from which both curves stay at 80% or more of their level over the last tenth of training.

    All are (windows,): where each window ends, its success less chance, and its share of final messages.
    """
    if not rounds.shape == gain.shape == convention.shape:
        raise ValueError("the three curves must have the same length")
    if len(rounds) < _LEAST_WINDOWS:
        return Score(None, f"training had fewer than {_LEAST_WINDOWS} rounds")
    tail = len(rounds) // 10
    if gain[-tail:].mean() < least_gain:
        return Score(None, "success never settled above chance")
    low = (gain < _NEAR * gain[-tail:].mean()) | (convention < _NEAR * convention[-tail:].mean())
    if low[-tail:].any():
        return Score(None, "the code was still changing at the end, or the batch is too small to tell")
    return Score(float(rounds[np.flatnonzero(low)[-1]]) if low.any() else 0.0)


def revision_rate(changed_in: Array, rounds: int) -> Score:
    """Changes of mind for each 100 rounds, from the round of each change."""
    if rounds == 0:
        return Score(None, "there was no training")
    late = int((changed_in >= 0.8 * rounds).sum())
    return Score(100 * len(changed_in) / rounds, note=f"{late} of {len(changed_in)} fell in the last fifth of training")
