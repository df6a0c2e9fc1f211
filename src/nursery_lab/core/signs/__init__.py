"""Signs: messages that are drawn or sung. Carriers, learners and analysis all take their geometry from here."""

from collections.abc import Mapping

from nursery_lab.core.signs.canvas import Canvas, Font
from nursery_lab.core.signs.lattice import Lattice
from nursery_lab.core.signs.medium import Medium
from nursery_lab.core.signs.stave import Stave

_BY_LIMITS: dict[frozenset[str], type[Medium]] = {
    frozenset({"side"}): Canvas,
    frozenset({"side", "glyphs", "font"}): Font,
    frozenset({"grid", "strokes"}): Lattice,
    frozenset({"pitches", "beats"}): Stave,
}


def medium_of(limits: Mapping[str, int]) -> Medium | None:
    """What a channel with these limits carries, if that is signs."""
    kind = _BY_LIMITS.get(frozenset(limits))
    return kind(**limits) if kind else None
