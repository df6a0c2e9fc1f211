"""The search for the morphemes of a corpus.

It takes the pairing of a run of marks with a meaning that tells most, strikes both from the rows that hold them,
and goes on with what is left (competitive linking: Melamed 2000). Then it reads the corpus again with what it has,
grows forms into whole words, drops those that are no longer needed, and looks once more.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, permutations

import numpy as np
from msgspec.structs import replace

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.associations import LEAST_SHARE, Rows, Runs, Tally
from nursery_lab.metrics.dictionary import Dictionary, Form, Meaning, Morpheme
from nursery_lab.metrics.slots import slot_words, whole_names
from nursery_lab.metrics.word_edges import whole_words, without_frame

_MOST_ROUNDS = 3
_MOST_PASSES = 12
_MOST_TRIED = 3_000  # in one pass
_MOST_STEPS = 12
_PASS_DEPTH = 0.4  # striking can raise a pairing's worth, so all are counted again below this share of the best
_MARGIN = 1.0  # nats, beyond the log of the number of pairings tried
_WEAK_EVIDENCE = 4.0
_NEARLY_ALWAYS = 0.9
_MOSTLY = 0.7
_FEWEST_REPEATS = 4

_Test = Callable[[Tally, int], Array]


def find_morphemes(rows: Rows, attributes: list[int]) -> Dictionary:
    """The dictionary of `rows`, for those `attributes`."""
    if words := slot_words(rows, attributes) or whole_names(rows, attributes):
        return _Search(rows, attributes, words).dictionary()
    search = _Search(without_frame(rows), attributes)
    for _ in range(_MOST_ROUNDS):
        if not search.link(_is_clear):
            break
        search.settle()
    if search.unsaid[:, attributes].mean() > 0.5 and search.link(_is_promising):
        search.settle()
    if search.morphemes and search.link_the_rest():
        search.settle()
    if search.morphemes and search.link_irregular_wholes():
        search.settle()
    if search.morphemes and search.link_leftovers():
        search.settle()
    return search.dictionary()


def _is_promising(tally: Tally, _: int) -> Array:
    """For a corpus too small to make much clear. Held-out rows still decide whether anything was found."""
    return np.asarray((tally.evidence() > _WEAK_EVIDENCE) & (tally.used >= 0.6 * tally.present))


def _is_clear(tally: Tally, tried: int) -> Array:
    """Beyond chance, given how many pairings were tried; or all but perfect, which is all that a few objects allow."""
    perfect = (tally.used >= _NEARLY_ALWAYS * tally.present) & (tally.used * tally.spread >= _MOSTLY * tally.meant)
    return np.asarray((tally.evidence() > math.log(tried) + _MARGIN) | perfect)


def _fills_a_gap(tally: Tally, _: int) -> Array:
    """The run comes only where its meaning is otherwise unsaid."""
    return np.asarray(tally.used >= _NEARLY_ALWAYS * tally.present)


def _is_likely(tally: Tally, _: int) -> Array:
    return np.asarray((tally.evidence() > _WEAK_EVIDENCE) & (tally.used >= 2 * LEAST_SHARE * tally.meant))


def _says_it_again(tally: Tally, tried: int) -> Array:
    sure = (tally.used >= _MOSTLY * tally.present) & (tally.used >= 3 * LEAST_SHARE * tally.meant)
    return np.asarray(sure & (tally.evidence() > math.log(tried) + _MARGIN))


class _Search:
    def __init__(self, rows: Rows, attributes: list[int], known: Sequence[Morpheme] = ()) -> None:
        self.rows, self.runs, self.attributes = rows, Runs(rows), attributes
        self.morphemes = list(known)
        self.precedes: tuple[tuple[int, int], ...] = ()
        self._align()

    def link(self, test: _Test, wanted: Array | None = None) -> bool:
        """Add the pairings that pass `test`, best first. `wanted`, (rows, attributes), stands in for the unsaid."""
        before, unsaid = len(self.morphemes), self.unsaid if wanted is None else wanted
        refused = set[tuple[int, Meaning]]()
        for _ in range(_MOST_PASSES):
            if not (self.free.any() and unsaid[:, self.attributes].any()):
                break
            queue, floor, tried = self._queue(test, unsaid, refused)
            if not queue:
                break
            while queue:
                _, size, run, meaning = heapq.heappop(queue)
                tally, rows, starts = self.runs.uses(run, meaning, self.free, unsaid)
                if tally.used * tally.spread <= 1.5 or (worth := round(float(tally.worth()), 6)) < floor:
                    continue
                if queue and (-worth, size, run, meaning) > queue[0]:
                    heapq.heappush(queue, (-worth, size, run, meaning))
                    continue
                form, position = self.runs.spelled(run)
                if not test(tally, tried) or self._is_a_fragment(form, meaning):
                    refused.add((run, meaning))
                    continue
                precision = float(1 - tally.wrong / tally.present)
                self.morphemes.append(Morpheme(form, meaning, position, 0, precision))
                self.free[rows[:, None], starts[:, None] + np.arange(size)] = False
                for attribute, _ in meaning:
                    unsaid[rows, attribute] = self.unsaid[rows, attribute] = False
        return len(self.morphemes) > before

    def link_the_rest(self) -> bool:
        """What is too weak to find alone, but likely now that the attribute is known to be said."""
        said = np.average(~self.unsaid, axis=0, weights=self.rows.weights) > 1 / 3
        added = self.link(_fills_a_gap, self.unsaid & said)
        wordless = np.zeros_like(self.unsaid)
        for attribute in np.flatnonzero(said).tolist():
            wordless[:, attribute] = self._share_said(attribute)[self.rows.meanings[:, attribute]] < 0.5
        added |= self.link(_is_likely, self.unsaid & wordless)
        return self.link(_says_it_again, ~self.unsaid) | added

    def link_irregular_wholes(self) -> bool:
        """With two attributes a fused word names one object, so its only evidence is that it is said again."""
        rows, before = self.rows, len(self.morphemes)
        if len(self.attributes) != 2 or rows.repeats_count:
            return False
        unsaid = self.unsaid[:, self.attributes]
        if np.average(unsaid, axis=0, weights=rows.weights).max() > 0.5:
            return False
        gaps = np.bincount(rows.units, rows.weights * unsaid.all(axis=1))
        for unit in np.flatnonzero((gaps >= _MOSTLY) & (np.bincount(rows.units, rows.counts) >= _FEWEST_REPEATS)):
            own, forms = np.flatnonzero(rows.units == unit), Counter[Form]()
            for row in own:
                stretches = groupby(zip(self.free[row], rows.messages[row].tolist(), strict=True), lambda at: at[0])
                for form in [tuple(mark for _, mark in marks) for free, marks in stretches if free]:
                    forms[form] += int(rows.counts[row])
            for form, count in forms.most_common(1):
                if count >= rows.counts[own].sum() / 2:
                    meaning = tuple((attribute, int(rows.meanings[own[0], attribute])) for attribute in self.attributes)
                    self.morphemes.append(Morpheme(form, meaning, None, 0, 1.0))
        return len(self.morphemes) > before

    def link_leftovers(self) -> bool:
        """A word that is said once is known by elimination: all else in its row is read, and one value is not."""
        rows, before = self.rows, len(self.morphemes)
        unsaid = self.unsaid[:, self.attributes]
        stretches = (np.diff(self.free.astype(np.int8), axis=1, prepend=0) > 0).sum(axis=1)
        if unsaid.mean() > 0.5 or (stretches[~unsaid.any(axis=1)] > 0).sum() > 0.1 * len(unsaid):
            return False
        known = {one.form for one in self.morphemes}
        for row in np.flatnonzero((unsaid.sum(axis=1) == 1) & (stretches == 1)).tolist():
            attribute = self.attributes[int(unsaid[row].argmax())]
            value, form = int(rows.meanings[row, attribute]), tuple(rows.messages[row, self.free[row]].tolist())
            if form in known or rows.weights[row] < LEAST_SHARE * self.runs.meant[attribute][value]:
                continue
            own = [one.form for one in self.morphemes if one.meaning == ((attribute, value),)]
            if any(_could_slip_into(other, form) for other in own):
                continue
            self.morphemes.append(Morpheme(form, ((attribute, value),), None, 0, 1.0))
            known.add(form)
        return len(self.morphemes) > before

    def settle(self) -> None:
        """Read the corpus again, until each morpheme is a whole word that earns its place."""
        for _ in range(_MOST_STEPS):
            self.morphemes = _merged(self.morphemes)
            self._align()
            if not (self._prune() or self._grow() or self._fuse()):
                return
        self.morphemes = _merged(self.morphemes)
        self._align()

    def dictionary(self) -> Dictionary:
        """The morphemes with their positions, support and precision, and the unmarked values."""
        self.precedes = self._precedes()
        found = self._so_far()
        free = found.order == "free"
        spoken = [self._placed(morpheme, *uses, free=free) for morpheme, uses in zip(*self._uses(), strict=True)]
        found = replace(found, morphemes=tuple(spoken))
        heard, counts = found.starts(self.rows.messages), self.rows.counts
        kinds = {(one.form, one.position): index for index, one in enumerate(spoken)}
        heard = np.array([kinds[one.form, one.position] for one in spoken] + [-1])[heard]
        for index, one in enumerate(spoken):
            present = (heard == kinds[one.form, one.position]).any(axis=1)
            if present.any():
                right = counts[present & self.rows.holding(one.meaning)].sum()
                spoken[index] = replace(one, precision=float(right / counts[present].sum()))
        morphemes = sorted([*spoken, *self._unmarked()], key=lambda one: (one.meaning, -one.support, one.form))
        return replace(found, morphemes=tuple(morphemes))

    def _queue(
        self, test: _Test, unsaid: Array, refused: set[tuple[int, Meaning]]
    ) -> tuple[list[tuple[float, int, int, Meaning]], float, int]:
        """The best pairings as a heap, with the least worth that this pass takes. Ties go to the shorter form."""
        runs, meanings, tally, tried = self.runs.pairings(self.free, unsaid, self.attributes)
        if not len(runs):
            return [], 0.0, tried
        worth = tally.worth().round(6)
        passing = np.flatnonzero(test(tally, tried) & (worth > 0))
        queue: list[tuple[float, int, int, Meaning]] = []
        floor = 0.0
        for index in passing[np.argsort(-worth[passing], kind="stable")]:
            if worth[index] < floor or len(queue) == _MOST_TRIED:
                break
            run = int(runs[index])
            meaning = tuple((attribute, value) for attribute, value in meanings[index].tolist() if attribute >= 0)
            if (run, meaning) not in refused and not self._is_a_fragment(self.runs.spelled(run)[0], meaning):
                floor = floor or _PASS_DEPTH * worth[index]
                queue.append((-float(worth[index]), int(self.runs.sizes[run]), run, meaning))
        heapq.heapify(queue)
        return queue, floor, tried

    def _is_a_fragment(self, form: Form, meaning: Meaning) -> bool:
        """What a slip leaves of a word still goes with the word's meaning."""
        values = set(meaning)
        return any(
            len(one.form) > len(form) and _within(form, one.form)
            for one in self.morphemes
            if not values.isdisjoint(one.meaning)
        )

    def _so_far(self) -> Dictionary:
        return Dictionary(tuple(self.morphemes), self.rows.meanings.shape[1], self.precedes)

    def _align(self) -> None:
        found = self._so_far()
        self.starts = found.starts(self.rows.messages, self.rows.meanings)
        self.free, self.unsaid = self.rows.messages >= 0, np.ones(self.rows.meanings.shape, bool)
        for morpheme, (rows, starts) in zip(*self._uses(), strict=True):
            self.free[rows[:, None], starts[:, None] + np.arange(len(morpheme.form))] = False
            for attribute, _ in morpheme.meaning:
                self.unsaid[rows, attribute] = False

    def _uses(self) -> tuple[list[Morpheme], list[tuple[Array, Array]]]:
        """The morphemes, and for each the rows and starts at which it was last read."""
        rows, starts = np.nonzero(self.starts >= 0)
        order = np.argsort(parts := self.starts[rows, starts], kind="stable")
        bounds = np.searchsorted(parts[order], np.arange(len(self.morphemes) + 1))
        spans = [order[bounds[index] : bounds[index + 1]] for index in range(len(self.morphemes))]
        return self.morphemes, [(rows[span], starts[span]) for span in spans]

    def _prune(self) -> bool:
        weights = self.rows.weights
        kept = [
            morpheme
            for morpheme, (rows, _) in zip(*self._uses(), strict=True)
            if weights[rows].sum() >= LEAST_SHARE * weights[self.rows.holding(morpheme.meaning)].sum()
        ]
        dropped, self.morphemes = len(kept) < len(self.morphemes), kept
        return dropped

    def _grow(self) -> bool:
        grown = whole_words(self.rows, *self._uses(), self.free)
        changed, self.morphemes = grown != self.morphemes, grown
        return changed

    def _fuse(self) -> bool:
        """Add a second value to a form that only comes with it, where nothing else says it."""
        before, weights = list(self.morphemes), self.rows.weights
        for index, (morpheme, (rows, _)) in enumerate(zip(*self._uses(), strict=True)):
            gaps = (weights[rows, None] * self.unsaid[rows]).sum(axis=0) >= _NEARLY_ALWAYS * weights[rows].sum()
            if len(morpheme.meaning) > 1 or not gaps.any() or len(np.unique(self.rows.units[rows])) < 3:
                continue
            for attribute in sorted(set(self.attributes).intersection(np.flatnonzero(gaps).tolist())):
                shares = np.bincount(self.rows.meanings[rows, attribute], weights[rows]) / weights[rows].sum()
                meaning = tuple(sorted([*morpheme.meaning, (attribute, int(shares.argmax()))]))
                both, alone = (weights[self.rows.holding(one)].sum() for one in (meaning, morpheme.meaning))
                if shares.max() >= _NEARLY_ALWAYS and both <= 0.5 * alone + 1e-9:
                    self.morphemes[index] = replace(morpheme, meaning=meaning)
                    break
        return self.morphemes != before

    def _precedes(self) -> tuple[tuple[int, int], ...]:
        values, places = self._so_far().values(), {}
        for attribute in self.attributes:
            says = values[self.starts, attribute] >= 0
            if says.any():
                places[attribute] = np.where(says.any(axis=1), says.argmax(axis=1), np.nan)
        weights, pairs = self.rows.weights, []
        for (one, here), (other, there) in permutations(places.items(), 2):
            before, after = weights[here < there].sum(), weights[here > there].sum()
            if before > 0 and before >= _NEARLY_ALWAYS * (before + after):
                pairs.append((one, other))
        return tuple(pairs)

    def _placed(self, morpheme: Morpheme, rows: Array, starts: Array, *, free: bool) -> Morpheme:
        """In free order, a position is kept only where it tells two meanings of a form apart."""
        position, shares = morpheme.position, np.bincount(starts, self.rows.weights[rows], minlength=1)
        if free and sum(one.form == morpheme.form for one in self.morphemes) == 1:
            position = None
        elif not free and shares.max() >= 0.95 * shares.sum():
            position = int(shares.argmax())
        return replace(morpheme, position=position, support=int(self.rows.counts[np.unique(rows)].sum()))

    def _share_said(self, attribute: int) -> Array:
        """For each value, the share of its rows that say it. It is 1 for a value in no row."""
        meant = self.runs.meant[attribute]
        unsaid = np.bincount(self.rows.meanings[:, attribute], self.rows.weights * self.unsaid[:, attribute])
        return np.asarray(1 - unsaid / np.maximum(meant, 1e-9))

    def _unmarked(self) -> list[Morpheme]:
        """Silence says a value if that value alone has no form. A value of one object, such as a typo, is no rival."""
        found, counts = [], self.rows.counts
        for attribute in self.attributes:
            shares = self._share_said(attribute)
            silent = np.flatnonzero((shares < LEAST_SHARE) & (self.runs.meant[attribute] > 1.5))
            column = self.rows.meanings[:, attribute]
            if len(silent) == 1 and (others := column != silent[0]).any() and shares[column[others]].mean() >= 0.5:
                unsaid = self.unsaid[:, attribute]
                support = int(counts[unsaid & ~others].sum())
                precision = support / int(counts[unsaid].sum())
                found.append(Morpheme((), ((attribute, int(silent[0])),), None, support, precision))
        return found


def _merged(morphemes: list[Morpheme]) -> list[Morpheme]:
    """A form that has one meaning in two places is one part that moves."""
    times = Counter((one.form, one.meaning) for one in morphemes)
    firsts = {(one.form, one.meaning): one for one in reversed(morphemes)}
    return [replace(firsts[key], position=None) if count > 1 else firsts[key] for key, count in times.items()]


def _within(part: Form, whole: Form) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole) - len(part) + 1))


def _could_slip_into(form: Form, other: Form) -> bool:
    same = sum(a == b for a, b in zip(form, other, strict=False))
    return _within(other, form) or _within(form, other) or (len(form) == len(other) and same > 0)
