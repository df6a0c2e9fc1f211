"""Objects and signs as pictures, where a run has them."""

import io
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from nursery_lab.analysis.audit import term_name, values_of
from nursery_lab.analysis.episodes import Probes
from nursery_lab.analysis.families import families_of
from nursery_lab.core.arrays import Array
from nursery_lab.core.marks import mark_name
from nursery_lab.core.objects import Catalogue
from nursery_lab.core.signs.likeness import distinct, form_number
from nursery_lab.core.signs.medium import Medium
from nursery_lab.core.signs.pictures import Picture, picture
from nursery_lab.records.record import Record
from nursery_lab.report.dictionary import plain

_MOST_SIDE = 32  # so that a page of many pictures stays small


@dataclass(frozen=True)
class Gallery:
    """views: (objects, height, width, channels), where learners saw images. forms: each known sign's cells, by name."""

    catalogue: Catalogue | None = None
    views: Array | None = None
    medium: Medium | None = None
    forms: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Record, probes: Probes, views: Array | None) -> Self:
        if (families := families_of(record)) is None:
            return cls(record.catalogue, views)
        gallery = cls(record.catalogue, views, families.medium)
        tested = (cells for ways in probes.values() for some in ways.values() for cells in some.forms.values())
        gallery.add(np.concatenate([families.heads, *tested]))
        for claim in (claim for seat in record.manifest.holders.values() for claim in record.lexicon(seat) or ()):
            if (form := families.medium.form_of(claim.term)) is not None:
                gallery.forms[term_name(claim.term)] = form
        return gallery

    def add(self, cells: Array) -> None:
        """(forms, width)."""
        assert self.medium
        known = distinct(cells.astype(self.medium.blank(0).dtype))[0]
        self.forms.update({mark_name(form_number(form)): form for form in known})

    def sign(self, name: str) -> Picture | None:
        return picture(self.medium, self.forms[name]) if self.medium and name in self.forms else None

    def values(self, number: int) -> list[str]:
        return values_of(number, self.catalogue) if self.catalogue else []

    def number_of(self, attributes: str) -> int:
        """Of the first attribute in a dictionary's heading."""
        known = [plain(one.name) for one in self.catalogue.objects.attributes] if self.catalogue else []
        return next((known.index(name) for name in (attributes, attributes.partition(" + ")[0]) if name in known), 0)

    def image(self, number: int) -> str | None:
        return None if self.views is None else as_png(self.views[number], _MOST_SIDE)


def is_image(array: Array) -> bool:
    return array.ndim == 3 and array.shape[2] in (1, 3, 4) and array.size > 0 and 0 <= array.min() <= array.max() <= 1


def as_png(image: Array, most_side: int = 256) -> str:
    """In base 64."""
    from PIL import Image

    file, colours = io.BytesIO(), np.broadcast_to(image[..., :3], (*image.shape[:2], 3))
    drawn = Image.fromarray((255 * colours.astype(np.float32)).round().astype(np.uint8))
    drawn.thumbnail((most_side, most_side))
    drawn.quantize(64).save(file, "png")
    return b64encode(file.getvalue()).decode()
