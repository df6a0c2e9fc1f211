"""A probe that guesses the target from cues, and a bound on its advantage over chance.

For each cue it counts how often a candidate in each category was the target. Half of the episodes choose the best
cue and train it. The other half score that one guesser, so the interval needs no correction for the search.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from nursery_lab.core.arrays import Array
from nursery_lab.core.objects import Catalogue
from nursery_lab.metrics.intervals import clustered_mean
from nursery_lab.selfcheck.hygiene.results import Bound, Status
from nursery_lab.selfcheck.hygiene.sampling import Sight

CATEGORY_BITS = 16

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplicative hashing
_MOST_COLUMNS = 32
_ROW_PERIODS = (2, 3, 4, 5, 7, 8)

Cue = tuple[str, str]
"""What it is, in the user's words; and which reading of it."""


@dataclass(frozen=True)
class Choices:
    """Episodes with the same number of candidates.

    cues: (episodes, candidates) categories, below 2 ** `CATEGORY_BITS`.
    target, fresh: (episodes,); `fresh` is false where an episode repeats the candidates of the one before.
    """

    cues: dict[Cue, Array]
    candidates: int
    target: Array
    fresh: Array


def read_cues(sight: Sight, catalogue: Catalogue | None) -> Choices:
    action, target = sight.turns[-1], sight.answer.astype(np.int64)
    shape = (action.episodes, action.choices)
    cues = {cue: np.broadcast_to(_category(*parts), shape) for cue, parts in _cues(sight, catalogue)}
    return Choices(cues, action.choices, target, np.arange(len(target)) % sight.deal.repeats == 0)


def _cues(sight: Sight, catalogue: Catalogue | None) -> Iterator[tuple[Cue, tuple[Array | int, ...]]]:
    action, scene = sight.turns[-1], sight.scene
    episodes, count = action.episodes, action.choices
    row, place = np.arange(episodes)[:, None], np.arange(count)[None]
    yield ("the candidates' order", ""), (count, place)

    rows = {"itself": row, "cycle": row % count, "block": row * count // episodes}
    for reading, value in (rows | {f"every {period}": row % period for period in _ROW_PERIODS}).items():
        yield ("the row in the batch", reading), (count, place, value)

    fields = [(turn.step, *field) for turn in sight.turns for field in turn.observation.items()]
    fields += [(turn.step, "live", turn.live) for turn in sight.turns if turn.live is not None]
    layout = repr([(name, array.dtype.name, array.shape) for _, name, array in fields])
    yield ("the sizes of the turn", ""), (count, place, episodes, zlib.crc32(layout.encode()))

    numbers = scene.get("candidates") if catalogue else None
    numbers = numbers if numbers is not None and numbers.shape == (episodes, count) else None
    # Where every object is shown, its rank is its identity, which is a permitted feature.
    if numbers is not None and not sight.deal.everything:
        yield ("the order of candidates by object number", ""), (count, _rank(numbers))

    true = None
    if catalogue and numbers is not None and fields:
        true = catalogue.features_of(catalogue.candidate_codes(scene))
    for step, name, array in fields:
        values = np.nan_to_num(array.astype(np.float64), nan=-1e9, posinf=1e9, neginf=-2e9)
        if true is not None and name == "candidates" and array.shape == true.shape:
            what, readings = "departures from the catalogue's features", _departures(values - true)
        else:
            what, readings = f"the field {name!r}", _readings(values, (episodes, count), numbers, true)
        yield from (((what, f"{step} {reading}"), (count, value)) for reading, value in readings)


def _departures(difference: Array) -> Iterator[tuple[str, Array]]:
    """difference: (episodes, candidates, features)."""
    if difference.any():
        yield from _by_candidate(difference)
        yield from _by_episode(difference.sum((1, 2))[:, None], difference.shape[1])


def _readings(
    values: Array, shape: tuple[int, int], numbers: Array | None, true: Array | None
) -> Iterator[tuple[str, Array]]:
    episodes, count = shape
    if not values.size:
        return
    flat = values.reshape(episodes, -1) if values.shape[:1] == (episodes,) else values.reshape(1, -1)
    if values.shape[:2] == shape:
        yield from _by_candidate(values.reshape(episodes, count, -1))
    if true is not None and flat.shape[1] == true.shape[2]:
        yield "likeness", _rank((true * flat[:, None]).sum(2))
    if numbers is not None:
        yield "names an object", (flat[:, None, :_MOST_COLUMNS] == numbers[:, :, None]).any(2)
    yield from _by_episode(flat, count)


def _by_candidate(values: Array) -> Iterator[tuple[str, Array]]:
    """values: (episodes, candidates, columns)."""
    yield "rank of sum", _rank(values.sum(2))
    yield "rank of size", _rank(np.abs(values).sum(2))
    yield "sum", _level(values.sum(2))
    for index in range(min(values.shape[2], _MOST_COLUMNS)):
        yield f"rank of column {index}", _rank(values[:, :, index])


def _by_episode(values: Array, count: int) -> Iterator[tuple[str, Array]]:
    """values: (episodes, columns), or one row for all."""
    place = np.arange(count)[None]
    yield "largest column", _category(place, values.argmax(1)[:, None])
    yield "whole row", _category(place, *_level(values[:, :_MOST_COLUMNS]).T[:, :, None])
    for index, column in enumerate(values.T[:_MOST_COLUMNS, :, None]):
        yield f"column {index}", _category(place, _level(column))
        yield f"column {index} roughly", _category(place, (expit(column) * 16).astype(np.int64))
        yield f"column {index} counts to it", np.round(column) % count == place


def _level(values: Array) -> Array:
    """Whole numbers exactly, and others to four binary digits."""
    mantissa, exponent = np.frexp(values)
    whole = (values == np.round(values)) & (np.abs(values) < 2**31)
    return np.where(whole, values, 2**32 + 64 * exponent.astype(np.int64) + np.round(16 * mantissa)).astype(np.int64)


def _rank(values: Array) -> Array:
    """For each candidate, how many others of its episode are lower."""
    order = values.argsort(1)
    ordered = np.take_along_axis(values, order, 1)
    rises = np.concatenate([np.zeros((len(values), 1), bool), ordered[:, 1:] > ordered[:, :-1]], axis=1)
    ranks = np.empty(values.shape, np.int64)
    np.put_along_axis(ranks, order, np.maximum.accumulate(rises * np.arange(values.shape[1]), axis=1), 1)
    return ranks


def _category(*parts: Array | int) -> Array:
    mixed = np.ones((1, 1), np.uint64)
    for part in parts:
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ np.asarray(part).astype(np.uint64)) * _GOLDEN
    return (mixed >> np.uint64(64 - CATEGORY_BITS)).astype(np.uint16)


FEWEST_SCORED = 200

_PRIOR = 2.0  # targets' worth of belief that a category tells nothing
_NEARLY = 0.9  # a plainer cue that does this well is the better explanation


class _Episodes:
    """Blocks laid end to end. A cell is one candidate of one episode."""

    def __init__(self, blocks: Sequence[Choices], rng: np.random.Generator) -> None:
        self._blocks = blocks
        self._sizes = np.concatenate([np.full(len(block.target), block.candidates) for block in blocks])
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._hit = np.concatenate([(b.target[:, None] == np.arange(b.candidates)).ravel() for b in blocks])
        self._chance = np.repeat(1 / self._sizes, self._sizes)
        self._tie_break = rng.random(len(self._hit)) * 1e-6
        self.cues = list(dict.fromkeys(cue for block in blocks for cue in block.cues))
        self.clusters = np.cumsum(np.concatenate([block.fresh for block in blocks]))

    def scores(self, cue: Cue, training: Array) -> Array:
        """For each cell, the log of how much oftener than chance its category was the target in `training`."""
        categories = np.concatenate(
            [
                b.cues[cue].ravel() if cue in b.cues else np.zeros(len(b.target) * b.candidates, int)
                for b in self._blocks
            ]
        )
        cells = np.repeat(training, self._sizes)
        hits, expected = (np.bincount(categories, cells * w, 2**CATEGORY_BITS) for w in (self._hit, self._chance))
        return np.asarray(np.log((hits + _PRIOR) / (expected + _PRIOR))[categories])

    def gains(self, scores: Array) -> Array:
        """For each episode, whether the best-scored candidate is the target, less chance."""
        scores = scores + self._tie_break
        best = scores == np.repeat(np.maximum.reduceat(scores, self._starts), self._sizes)
        return np.asarray(np.logical_or.reduceat(best & self._hit, self._starts) - 1 / self._sizes)


def bound_advantage(phase: str, role: str, blocks: Sequence[Choices], margin: float, rng: np.random.Generator) -> Bound:
    episodes = _Episodes(blocks, rng)
    quarter = rng.integers(4, size=episodes.clusters[-1] + 1)[episodes.clusters]
    scored = quarter >= 2
    if scored.sum() < FEWEST_SCORED:
        return Bound(phase=phase, role=role, status="inconclusive", scored=int(scored.sum()))
    chosen = _choose(episodes, training=quarter == 0, judging=quarter == 1)
    gains = episodes.gains(_together(episodes, chosen, ~scored))
    advantage = clustered_mean(gains[scored], episodes.clusters[scored])
    status: Status = "clean" if advantage.high < margin else "leak" if advantage.low > 0 else "inconclusive"
    cue = ", ".join(dict.fromkeys(what for what, _ in chosen))
    return Bound(phase=phase, role=role, status=status, scored=int(scored.sum()), cue=cue, advantage=advantage)


def _choose(episodes: _Episodes, *, training: Array, judging: Array) -> tuple[Cue, ...]:
    """The best single cue; or, if they do clearly better, all the telling cues together."""
    means: dict[tuple[Cue, ...], float] = {}
    telling = []
    for cue in episodes.cues:
        gains = episodes.gains(episodes.scores(cue, training))[judging]
        means[cue,] = float(gains.mean())
        if gains.mean() > 3 * gains.std() / np.sqrt(len(gains)):
            telling.append(cue)
    if len(telling) > 1:
        means[tuple(telling)] = float(episodes.gains(_together(episodes, telling, training))[judging].mean())
    best = max(means.values())
    return next(cues for cues, mean in means.items() if mean >= min(best, _NEARLY * best))


def _together(episodes: _Episodes, cues: Sequence[Cue], training: Array) -> Array:
    return np.asarray(sum(episodes.scores(cue, training) for cue in cues))
