"""Which message each speaker gives each object."""

from collections import Counter

from nursery_lab.analysis.episodes import Episodes

Code = dict[int, tuple[int, ...]]


def usual_messages(episodes: Episodes) -> Code:
    """For each target, the message most often sent for it; of equals, the first sent."""
    counts = Counter(zip(episodes.object.tolist(), map(tuple, episodes.sent.tolist()), strict=True))
    return {target: message for (target, message), _ in reversed(counts.most_common())}


def agreement(first: Code, second: Code) -> dict[int, bool]:
    """For each object that both speakers named, whether they sent the same message. Silence is not one."""
    return {one: first[one] == second[one] and max(first[one]) >= 0 for one in first.keys() & second.keys()}
