"""Which message each speaker gives each object."""

from collections import Counter

from nursery_lab.analysis.episodes import Episodes
from nursery_lab.core.arrays import Array

Code = dict[int, tuple[int, ...]]


def usual_messages(episodes: Episodes) -> Code:
    """For each target, the message most often sent for it; of equals, the first sent."""
    return _commonest(episodes.object, episodes.sent)


def usual_forms(episodes: Episodes) -> Code:
    """Where messages are signs: the same for their exact cells."""
    return _commonest(episodes.object, episodes.forms["sent"])


def _commonest(objects: Array, messages: Array) -> Code:
    counts = Counter(zip(objects.tolist(), map(tuple, messages.tolist()), strict=True))
    return {target: message for (target, message), _ in reversed(counts.most_common())}


def agreement(first: Code, second: Code) -> dict[int, bool]:
    """For each object that both speakers named, whether they sent the same message. Silence is not one."""
    return {one: first[one] == second[one] and max(first[one]) >= 0 for one in first.keys() & second.keys()}
