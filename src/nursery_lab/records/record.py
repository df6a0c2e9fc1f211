"""Reads a run's entries back, typed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from nursery_lab.core.archives import refuse_archive
from nursery_lab.core.arrays import Array, Arrays, unpack
from nursery_lab.core.errors import BadInput
from nursery_lab.core.lexicon import Claim
from nursery_lab.core.objects import Catalogue
from nursery_lab.evidence.layout import RUN_LOG, canonical
from nursery_lab.evidence.reader import Reader, Unreadable, read
from nursery_lab.records.entries import Body, Manifest, ledger_of
from nursery_lab.records.subject import OF_MANY_RUNS, subject_of

T = TypeVar("T")

_body = msgspec.json.Decoder(Body).decode


class Entry(msgspec.Struct, frozen=True):
    """Actions and rewards come back in the types that they had in play, however they were stored."""

    body: Body
    data: bytes | None

    def holding(self, form: type[T]) -> T:
        return unpack(self.data or b"", form)

    def array(self) -> Array:
        array = self.holding(Array)
        return array.astype(np.int32) if self.body.kind == "action" else array

    def arrays(self) -> Arrays:
        fields = self.holding(Arrays)
        if self.body.kind == "outcome" and (reward := fields.get("reward")) is not None and reward.dtype == bool:
            fields["reward"] = reward.astype(np.float32)
        return fields


class Record:
    """A run as its evidence tells it."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        first = reader.row(RUN_LOG, 0)
        if first is None:
            raise Unreadable("it has no manifest. If it was stopped as it began, remove it and run again")
        self.head = _body(first.body)
        self.manifest = msgspec.json.decode(first.data or b"", type=Manifest)

    def entries(self, log: str, start: int = 0, but: str | None = None, /, **fields: Any) -> Iterator[Entry]:
        """The entries of a log, from `start`, whose body has all the given values and is not of the kind `but`."""
        # Bodies are canonical, so SQLite can drop nearly all the others by their bytes.
        fragments = (canonical({name: value})[1:-1] for name, value in fields.items())
        lacking = canonical({"kind": but})[1:-1] if but else None
        for row in self.reader.rows(log, *fragments, start=start, lacking=lacking):
            body = _body(row.body)
            if not fields or all(getattr(body, name) == value for name, value in fields.items()):
                yield Entry(body, row.data)

    def size(self, log: str) -> int:
        """Of a log that has no gaps."""
        return self.reader.size(log)

    def body(self, log: str, seq: int) -> Body:
        if (row := self.reader.row(log, seq)) is None:
            raise Unreadable(f"{log} entry {seq} is missing")
        return _body(row.body)

    def first(self, log: str, **fields: Any) -> Entry | None:
        return next(self.entries(log, **fields), None)

    @cached_property
    def seal(self) -> Body | None:
        entry = self.first(RUN_LOG, kind="seal")
        return entry.body if entry else None

    @cached_property
    def catalogue(self) -> Catalogue | None:
        name = self.manifest.catalogue
        return unpack(self.reader.blob(name), Catalogue) if name else None

    def snapshots(self, rounds_played: int) -> dict[str, bytes | None]:
        """Each seat's. Empty, if none was taken then."""
        entry = self.first(RUN_LOG, kind="snapshot", round=rounds_played)
        states = (entry.body.states if entry else None) or {}
        return {seat: self.reader.blob(name) if name else None for seat, name in states.items()}

    def lexicon(self, seat: str) -> list[Claim] | None:
        """The final lexicon, if one was committed."""
        entry = self.first(ledger_of(seat), kind="lexicon", final=True)
        return list(map(self.in_features, entry.holding(list[Claim]))) if entry else None

    def lexicon_history(self, seat: str) -> Iterator[tuple[Body, Claim]]:
        return ((body, self.in_features(claim)) for body, claim in self.native_history(seat))

    def native_history(self, seat: str) -> Iterator[tuple[Body, Claim]]:
        """Each claim as it was made."""
        for entry in self.entries(ledger_of(seat), kind="lexicon"):
            yield from ((entry.body, claim) for claim in entry.holding(list[Claim]))

    def in_features(self, claim: Claim) -> Claim:
        """A claim about images or embeddings, in terms of the world's features."""
        if self.catalogue is None or self.catalogue.lens is None:
            return claim
        return msgspec.structs.replace(claim, weights=self.catalogue.through_lens(claim.weights))


@contextmanager
def open_record(folder: Path) -> Iterator[Record]:
    try:
        with read(folder) as reader:
            yield Record(reader)
    except (Unreadable, msgspec.DecodeError) as error:
        refuse_archive(folder)
        if whole := OF_MANY_RUNS.get(subject_of(folder) or ""):
            raise BadInput(f"{folder} is {whole}, and this needs one run. Give a run's folder inside it.") from None
        raise BadInput(f"{folder} cannot be read as a run: {error}.") from None
