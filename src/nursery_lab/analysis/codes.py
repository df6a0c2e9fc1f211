"""Which message each speaker gives each object."""

from collections import Counter

import numpy as np

from nursery_lab.analysis.episodes import Episodes
from nursery_lab.core.arrays import Array

Code = dict[int, tuple[int, ...]]


def usual_messages(episodes: Episodes) -> Code:
    """For each target, the message most often sent for it; of equals, the first sent."""
    counts = Counter(zip(episodes.object.tolist(), map(tuple, episodes.sent.tolist()), strict=True))
    return {target: message for (target, message), _ in reversed(counts.most_common())}


def agreement(first: Code, second: Code) -> Array:
    """For each object that both speakers named, whether they sent the same message. Silence is not one."""
    both = sorted(first.keys() & second.keys())
    return np.array([first[target] == second[target] and max(first[target]) >= 0 for target in both], bool)
