"""A native lexicon: for each mark at each position, the features that it has gone with."""

import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.lexicon import Claim, Event, Term, Use

_HALF_LIFE_EPISODES = 12_800
REVIEW_EVERY = 10
_PRIOR_EPISODES = 2.0  # a term's weights start at the base rates, with this much weight
_ENOUGH_SUPPORT = 8.0
# A term is held to mean the feature that it raises most above the base rate. The gaps between these
# three keep chance wobbles out of the ledger.
_ADOPT, _SWITCH, _DROP = 0.35, 0.15, 0.15
_UNUSED, _OPEN = -2, -1
_STANDARD_ERRORS = 4.0  # among hundreds of pixels, some lift by nearly this much through chance alone


class TermTable:
    """Counts from a learner's own episodes, for one use: speaking or listening.

    The last row counts every message, and gives the base rates. `raw` features are pixels, or an embedding's numbers.
    """

    def __init__(self, use: Use, length: int, symbols: int, features: int, *, raw: bool = False) -> None:
        self._raw = raw
        self._use = use
        self._symbols = symbols
        self._offsets = np.arange(length) * symbols
        rows = length * symbols + 1
        self.state: Arrays = {
            "counts": np.zeros((rows, features + 2), np.float32),  # each feature, then support, then uses
            "held": np.full(rows - 1, _UNUSED),  # the feature that the ledger last gave each term
            "since": np.zeros(rows, np.int64),
            "latest": np.zeros(rows, np.int64),
        }
        if raw:
            self.state["squares"] = np.zeros(features, np.float32)

    def count(self, round_: int, messages: Array, meanings: Array, worked: Array) -> None:
        """Add episodes: (episodes, length) marks, (episodes, features), and (episodes,) from 0 to 1."""
        counts = self.state["counts"]
        episodes = len(messages)
        present = np.zeros((episodes, len(counts)), np.float32)
        terms, whole = messages + self._offsets, messages.min(initial=0) >= 0
        present[np.arange(episodes)[:, None], terms if whole else np.where(messages < 0, -1, terms)] = 1
        present[:, -1] = whole or (messages >= 0).any(1)
        evidence = np.empty((episodes, counts.shape[1]), np.float32)
        evidence[:, :-2], evidence[:, -2], evidence[:, -1] = meanings * worked[:, None], worked, 1
        added = present.T @ evidence
        kept = np.float32(0.5 ** (episodes / _HALF_LIFE_EPISODES))
        counts *= kept
        counts += added
        if self._raw:
            self.state["squares"] *= kept
            self.state["squares"] += present[:, -1] @ (evidence[:, :-2] * meanings)
        self.state["latest"][added[:, -1] > 0] = round_

    def changes(self, round_: int) -> list[Claim]:
        """Entries for terms first used in this round and, now and then, for changes of mind."""
        held, uses = self.state["held"], self.state["counts"][:-1, -1]
        events: list[tuple[int, Event]] = []
        for row in ((held == _UNUSED) & (uses > 0)).nonzero()[0].tolist():
            held[row], self.state["since"][row] = _OPEN, round_
            events.append((row, "first_use"))
        if round_ % REVIEW_EVERY == REVIEW_EVERY - 1:
            events += self._review()
        return self._claims(events)

    def claims(self) -> list[Claim]:
        """The base rates, and every term still in use."""
        return self._claims([(row, "held") for row in np.flatnonzero(self.state["counts"][:, -1] >= 0.5).tolist()])

    def _weights(self) -> Array:
        counts = self.state["counts"]
        base = counts[-1, :-2] / max(counts[-1, -2], 1e-6)
        weights: Array = (counts[:, :-2] + _PRIOR_EPISODES * base) / (counts[:, -2:-1] + _PRIOR_EPISODES)
        return weights

    def _lifts(self, weights: Array) -> Array:
        """A raw feature's is in standard deviations, less what chance could give, since its range says little."""
        lifts: Array = weights - weights[-1]
        if not self._raw:
            return lifts
        support = self.state["counts"][:, -2:-1]
        variances = (self.state["squares"] / max(support[-1, 0], 1e-6) - weights[-1] ** 2).clip(0)
        spread = np.sqrt(variances + 0.1 * variances.mean() + 1e-6)  # so that a pixel seldom lit does not stand out
        beyond_chance: Array = lifts / spread - _STANDARD_ERRORS / np.sqrt(support + _PRIOR_EPISODES)
        return beyond_chance

    def _review(self) -> list[tuple[int, Event]]:
        counts, held = self.state["counts"][:-1], self.state["held"]
        lift = self._lifts(self._weights())[:-1]
        best = lift.argmax(1)
        believed = held >= 0
        standing = np.where(believed, lift[np.arange(len(held)), np.maximum(held, 0)], 0)
        abandoned = believed & (counts[:, -1] < 1)
        revised = (counts[:, -2] >= _ENOUGH_SUPPORT) & (lift.max(1) >= np.maximum(_ADOPT, standing + _SWITCH))
        contradicted = believed & ~revised & ~abandoned & (standing < _DROP)
        held[revised] = best[revised]
        held[abandoned | contradicted] = _OPEN
        found: dict[Event, Array] = {"revised": revised, "contradicted": contradicted, "abandoned": abandoned}
        return [(row, event) for event, rows in found.items() for row in np.flatnonzero(rows).tolist()]

    def _claims(self, events: list[tuple[int, Event]]) -> list[Claim]:
        if not events:
            return []
        weights, counts = self._weights(), self.state["counts"]
        strongest = self._lifts(weights).argmax(1)
        claims = []
        for row, event in events:
            position, mark = divmod(row, self._symbols)
            brief = self._raw and event not in ("revised", "held")  # only a hypothesis is worth a whole image
            claims.append(
                Claim(
                    term=Term((mark,), position) if row < len(counts) - 1 else Term(),
                    use=self._use,
                    event=event,
                    weights=weights[row, : 0 if brief else None].clip(0, 1),
                    confidence=min(max(float(weights[row, strongest[row]]), 0.0), 1.0),
                    support=float(counts[row, -2]),
                    against=max(float(counts[row, -1] - counts[row, -2]), 0.0),
                    rounds=(int(self.state["since"][row]), int(self.state["latest"][row])),
                )
            )
        return claims
