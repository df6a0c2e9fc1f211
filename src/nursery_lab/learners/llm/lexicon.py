"""A model's own claims about the marks, with the count of how each has fared."""

import json
from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import USES, Claim, Event, Term, Use
from nursery_lab.core.marks import mark_name

_EARLIER_SHOWN = 2


class Hypothesis(msgspec.Struct):
    """`features` are places in the arrays. The model gives the first three fields, and the lab counts the rest."""

    features: tuple[int, ...]
    confidence: float
    gloss: str
    support: int = 0
    against: int = 0
    rounds: tuple[int, int] = (0, 0)


class Entry(msgspec.Struct):
    """`hypotheses` ends with the present one. `changes` have yet to be given to the ledger."""

    use: Use
    term: Term
    hypotheses: list[Hypothesis]
    changes: list[tuple[Event, Hypothesis]] = []

    def note(self, event: Event) -> None:
        self.changes.append((event, msgspec.structs.replace(self.hypotheses[-1])))


class Lexicon(msgspec.Struct):
    """`counts` has, for each feature, the things seen with it; and last, all things seen."""

    counts: list[int]
    entries: list[Entry] = []

    def see(self, things: Array) -> None:
        self.counts = np.add(self.counts, [*(things > 0).sum(0), len(things)]).tolist()

    def enter(self, use: Use, term: Term, claimed: Hypothesis) -> Entry:
        entry = next((one for one in self.entries if (one.use, one.term) == (use, term)), None)
        if entry is None:
            self.entries.append(entry := Entry(use, term, [claimed]))
            entry.note("first_use")
        elif (held := entry.hypotheses[-1]).features != claimed.features:
            entry.hypotheses.append(claimed)
            entry.note("revised" if claimed.features else "abandoned")
        else:
            held.confidence, held.gloss = claimed.confidence, claimed.gloss or held.gloss
            held.rounds = held.rounds[0], claimed.rounds[1]
        return entry

    def changes(self) -> list[Claim]:
        claims = [self._claim(entry, *change) for entry in self.entries for change in entry.changes]
        for entry in self.entries:
            entry.changes = []
        return claims

    def claims(self) -> list[Claim]:
        uses = [use for use in USES if any(entry.use == use for entry in self.entries)]
        rates = [Claim(term=Term(), use=use, weights=self._base(), confidence=1.0) for use in uses]
        return rates + [self._claim(entry, "held", entry.hypotheses[-1]) for entry in self.entries]

    def lines(self, names: Sequence[str], *, brief: bool) -> Iterator[str]:
        def told(one: Hypothesis) -> str:
            meaning = " ".join(sorted(names[index] for index in one.features)) or "unknown"
            return f"{meaning} (worked {one.support}, failed {one.against})"

        for entry in self.entries:
            *earlier, held = entry.hypotheses
            marks = " ".join(map(mark_name, entry.term.marks))
            where = "" if entry.term.position is None else f" at position {entry.term.position + 1}"
            line = f"{'Sending' if entry.use == 'speaking' else 'Receiving'} {marks}{where}: {told(held)}"
            if not brief:
                line += "".join(f"; earlier {told(one)}" for one in earlier[-_EARLIER_SHOWN:])
                # Quoted, so that the model's own words cannot pass for a line of the lab's.
                line += f"; {json.dumps(held.gloss)}" if held.gloss else ""
            yield line

    def _base(self) -> Array:
        return np.divide(self.counts[:-1], max(self.counts[-1], 1))

    def _claim(self, entry: Entry, event: Event, one: Hypothesis) -> Claim:
        """A named feature is raised from its base rate toward 1, as far as the model is confident."""
        weights = self._base()
        weights[list(one.features)] += one.confidence * (1 - weights[list(one.features)])
        return Claim(
            term=entry.term,
            use=entry.use,
            event=event,
            weights=weights,
            confidence=one.confidence,
            support=float(one.support),
            against=float(one.against),
            rounds=one.rounds,
            gloss=one.gloss,
        )
