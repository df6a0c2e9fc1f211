"""Displays of affect: one of six pictures. Their names stay in this file and in reports."""

import numpy as np
from pydantic import Field

from nursery_lab import BadInput, Marks, Options
from nursery_lab.games.affect import palette
from nursery_lab.toolkit import Array, Arrays, Font, TokenOptions, Tokens

_FACES = {
    "happy": "....... .#...#. ....... ....... #.....# .#...#. ..###..",
    "sad": "....... .#...#. ....... ....... ..###.. .#...#. #.....#",
    "laughing": ".#...#. #.#.#.# ....... ####### #.....# .#...#. ..###..",
    "crying": "###.### .#...#. .#...#. ....... ..###.. .#...#. .#####.",
    "confused": "....### .#..... .....#. ....... ....... .##..#. #..##..",
    "surprised": "##...## ##...## ....... ..###.. .#...#. .#...#. ..###..",
}
NAMES = tuple(_FACES)
FACES = np.array([[cell == "#" for cell in face.replace(" ", "")] for face in _FACES.values()])

_DERIVED = (
    ("confused", "sad", "crying"),
    ("surprised", "laughing", "happy"),
    ("confused", "confused", "happy"),
)
"""After a failure, a success, and an outcome that the seat was not told; by its confidence: low, middling, high."""
_CONFIDENCE_EDGES = (1 / 3, 2 / 3)


class DisplayOptions(Options):
    order: list[int] = Field([0, 1, 2, 3, 4, 5], description="the picture that each mark shows")
    font: int | None = Field(None, ge=0, lt=2**31, examples=[1], description="six unfamiliar pictures, for the faces")
    derived: bool = Field(False, description="the gateway makes each display from its seat's confidence and outcome")


class Displays(Tokens):
    """One of six pictures. A learner is told how each looks, and never what it is called."""

    Options: type[Options] = DisplayOptions  # type: ignore[assignment,misc]

    def __init__(self, options: DisplayOptions) -> None:
        if sorted(options.order) != list(range(len(NAMES))):
            raise BadInput(f"channel.order is {options.order!r:.60}. Give each number from 0 to 5 once.")
        super().__init__(TokenOptions.model_validate({"symbols": len(NAMES), "length": 1}))
        pictures = FACES if options.font is None else Font(palette.SIDE, len(NAMES), options.font).glyphs
        self.limits |= palette.as_limits(pictures[options.order]) | ({"derived": 1} if options.derived else {})
        self.derived = options.derived
        self._marks = np.array([[options.order.index(NAMES.index(name)) for name in row] for row in _DERIVED], np.int16)

    @property
    def space(self) -> Marks:
        looks = tuple(map(tuple, palette.looks_of(self.limits).astype(int).tolist()))
        return Marks(len(NAMES), 1, 1, 1, looks)

    def derive(self, note: Arrays, told: Arrays, episodes: int) -> Array:
        """A note with no confidence counts as middling, so that leaving it out is no seventh display."""
        if "reward" not in told:
            return self.empty(episodes)
        confidence = note.get("confidence", np.zeros(0))
        level = np.digitize(confidence.astype(float), _CONFIDENCE_EDGES) if confidence.shape == (episodes,) else 1
        outcome = np.where(told.get("known", True), told["reward"] > 0, 2)
        return np.asarray(self._marks[outcome, level][:, None])


def name_of(look: Array) -> str | None:
    return next((name for name, face in zip(NAMES, FACES, strict=True) if np.array_equal(look, face)), None)
