"""How one episode's row of an array is shown: as marks, a sign, text, features, a picture or plain numbers."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from nursery_lab.analysis.audit import term_name
from nursery_lab.analysis.families import medium_in
from nursery_lab.analysis.spelling import spelling_in
from nursery_lab.core.arrays import Array
from nursery_lab.core.lexicon import Term
from nursery_lab.core.marks import mark_name
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.signs import medium_of
from nursery_lab.core.signs.medium import Medium
from nursery_lab.core.signs.pictures import picture
from nursery_lab.records.entries import ChannelFacts
from nursery_lab.records.record import Record
from nursery_lab.report.pictures import as_png, is_image

MOST_THINGS = 12
_MOST_NUMBERS = 32
_MOST_FEATURES = 64
_MOST_CHARACTERS = 24_000
_PIECE = 1000  # a template clips any longer text
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f\ufffd]")

Kind = Literal["words", "marks", "term", "sign", "text", "numbers", "features", "images", "objects", "success"]


@dataclass(frozen=True)
class Exhibit:
    """`kind` says which part of the template draws `value`. `more` things of that kind are left out."""

    kind: Kind
    value: Any
    more: int = 0


def text(words: str) -> Exhibit:
    kept = words[:_MOST_CHARACTERS]
    return Exhibit("text", [kept[at : at + _PIECE] for at in range(0, len(kept), _PIECE)], len(words) - len(kept))


@dataclass(frozen=True)
class Legend:
    """What a run's numbers stand for. glyphs: by mark, where the `main` channel has an alphabet."""

    catalogue: Catalogue | None
    channels: dict[str, ChannelFacts]
    media: dict[str, Medium | None]
    glyphs: str
    main: str

    @classmethod
    def of(cls, record: Record) -> Self:
        channels, spelling = record.manifest.channels, spelling_in(record)
        media = {name: medium_of(facts.limits) for name, facts in channels.items()}
        media[record.manifest.channel] = medium_in(record)
        glyphs = spelling.alphabet if spelling else ""
        return cls(record.catalogue, channels, media, glyphs, record.manifest.channel)

    def term(self, term: Term) -> Exhibit:
        if (medium := self.media.get(self.main)) and (form := medium.form_of(term)) is not None:
            return Exhibit("sign", picture(medium, form))
        return Exhibit("term", " ".join(self._names(term.marks)) if self.glyphs else term_name(term))

    def message(self, channel: str, row: Array) -> Exhibit:
        facts, medium = self.channels[channel], self.media[channel]
        if facts.natural:
            return text(row.tobytes().decode(errors="replace").replace("\0", " ").strip())
        if medium and medium.are_normal(row[None]):
            return Exhibit("sign", picture(medium, row))
        if "symbols" not in facts.limits or row.ndim != 1 or row.dtype.kind not in "iu":
            return self.bare(row)
        marks = np.trim_zeros(row.astype(int) + 1, "b") - 1
        names = self._names(marks.tolist()) if channel == self.main else list(map(mark_name, marks.tolist()))
        return Exhibit("marks", names[:_MOST_NUMBERS], max(len(names) - _MOST_NUMBERS, 0))

    def bare(self, row: Array) -> Exhibit:
        """With none of the world's words, as a seat has it."""
        if row.dtype == np.uint8 and row.ndim == 1 and row.size:
            words = row.tobytes().rstrip(b"\0").decode(errors="replace")
            if not _NOT_TEXT.search(words) and (words or not self._are_features(row)):
                return text(words)
        if self._are_features(row):
            rows = np.atleast_2d(row) > 0
            return Exhibit("features", rows[:MOST_THINGS].tolist(), max(len(rows) - MOST_THINGS, 0))
        if row.ndim in (3, 4) and row.size and is_image(row.reshape(-1, *row.shape[-2:])):
            images = row.reshape(-1, *row.shape[-3:])
            return Exhibit("images", list(map(as_png, images[:MOST_THINGS])), max(len(images) - MOST_THINGS, 0))
        first = row.ravel()[:_MOST_NUMBERS].tolist()
        written = (f"{n:.3g}" if isinstance(n, float) else str(n).lower() for n in first)
        return Exhibit("numbers", " ".join(written), row.size - len(first))

    def worded(self, row: Array) -> Exhibit:
        """As the operator can read it: features get their names."""
        if self.catalogue and row.ndim == 1 and self._are_features(row):
            named = sorted(self.catalogue.features[row > 0].tolist())
            attributes = self.catalogue.objects.attributes
            return Exhibit("words", " · ".join(attributes[index].values[value] for index, value in named) or "nothing")
        return self.bare(row)

    def values(self, codes: Array) -> list[str]:
        attributes = self.catalogue.objects.attributes if self.catalogue else ()
        return [attribute.values[code] for attribute, code in zip(attributes, codes, strict=True)]

    def _names(self, marks: Any) -> list[str]:
        return [self.glyphs[mark] if 0 <= mark < len(self.glyphs) else mark_name(mark) for mark in marks]

    def _are_features(self, row: Array) -> bool:
        width = len(self.catalogue.features) if self.catalogue else 0
        fits = 0 < width <= _MOST_FEATURES and row.ndim in (1, 2) and row.shape[-1] == width
        return fits and bool(((row == 0) | (row == 1)).all())
