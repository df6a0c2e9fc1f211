"""What a built-in learner writes down: what it means in each episode, and what its marks or signs have gone with."""

import math
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.lexicon import USES, Claim, Use
from nursery_lab.core.signs import medium_of
from nursery_lab.learners.repertoire import Repertoire
from nursery_lab.learners.term_table import TermTable

_MOST_RAW_WEIGHTS = 2**23  # in each part of the lexicon, all of which goes into every snapshot


class Usage(NamedTuple):
    """A round's messages, the (episodes, features) that each went with, and their rewards if any were told."""

    messages: Array
    meanings: Array
    rewards: Array | None


class Ledger:
    """Several messages of one episode count as one, end to end. A game with no sender and target gets no lexicon."""

    def __init__(self, setup: Setup) -> None:
        shape, messages = setup.target_shape or (), len(setup.spec.talk.steps)
        self.features = math.prod(shape) if shape else 0
        self.raw = len(shape) > 1 or setup.raw
        self._tables: dict[Use, TermTable | Repertoire] = {}
        if not (messages and self.features):
            return
        if medium := medium_of(setup.limits):
            speaking, listening = (Repertoire(use, medium, self.features, setup.rounds) for use in USES)
            speaking.other, listening.other = listening, speaking
            self._tables = {"speaking": speaking, "listening": listening} if messages == 1 else {}
            return
        symbols, length = setup.limits["symbols"], messages * setup.limits["length"]
        if self.raw and symbols * length * self.features > _MOST_RAW_WEIGHTS:
            raise BadInput(
                f"A lexicon holds {self.features:,} numbers for each mark at each position, and at most "
                f"{_MOST_RAW_WEIGHTS:,} in all. Lower channel.symbols or channel.length, or use smaller observations."
            )
        self._tables = {use: TermTable(use, length, symbols, self.features, raw=self.raw) for use in USES}

    def note(self, meanings: Array) -> Arrays:
        """As booleans where that loses nothing. A raw observation is too large, so its checksum says which it was."""
        if self.raw:
            rows = np.ascontiguousarray(meanings, "<f4")
            return {"meaning_crc32": np.array([zlib.crc32(row) for row in rows], np.uint32)}
        flags = meanings.astype(bool)
        return {"meaning": flags if (flags == meanings).all() else meanings}

    def close_round(self, round_: int, uses: Mapping[Use, Usage]) -> list[Claim]:
        for use, (messages, meanings, rewards) in uses.items() if self._tables else ():
            worked = np.ones(len(messages)) if rewards is None else rewards.clip(0, 1)
            self._tables[use].count(round_, messages, meanings, worked)
        return [claim for table in self._tables.values() for claim in table.changes(round_)]

    def forget(self, uses: Iterable[Use]) -> None:
        """Drop the counts, but not the hypotheses that were entered, so that a change of mind still shows."""
        for use in uses:
            self._tables[use].state["counts"][:] = 0

    def claims(self) -> list[Claim]:
        return [claim for table in self._tables.values() for claim in table.claims()]

    def snapshot(self) -> Arrays:
        return {f"{use}.{name}": part for use, table in self._tables.items() for name, part in table.state.items()}

    def restore(self, state: Arrays) -> None:
        for use, table in self._tables.items():
            table.state = {name: state[f"{use}.{name}"].copy() for name in table.state}
