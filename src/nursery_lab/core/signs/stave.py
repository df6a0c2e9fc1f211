"""Tunes: for each beat a pitch, counted from 0 at the lowest, or `NOTHING` for a rest."""

import numpy as np

from nursery_lab.core.arrays import Array
from nursery_lab.core.play import NOTHING
from nursery_lab.core.signs.medium import Medium

_NEIGHBOUR = 0.5  # how much a pitch sounds like the next


class Stave(Medium):
    """A tune begins with its first tone: rests before it cannot be heard."""

    def __init__(self, pitches: int, beats: int) -> None:
        self.pitches, self.width, self.choices = pitches, beats, (beats, pitches + 1)
        self.runs = beats, beats
        self.notation = (
            f"up to {beats} beats, with spaces between; each is a pitch from 1 (low) to {pitches}, or - to rest"
        )

    def fits(self, cells: Array) -> Array:
        return np.asarray(((cells >= NOTHING) & (cells < self.pitches)).all(1))

    def normal(self, cells: Array) -> Array:
        beats = (cells >= 0).argmax(1)[:, None] + np.arange(self.width)
        return np.take_along_axis(cells, beats % self.width, 1).astype(np.int8)

    def make(self, chosen: Array) -> Array:
        return self.normal(chosen - 1)

    def trace(self, forms: Array) -> Array:
        return np.where(self.is_blank(forms)[:, None], NOTHING, forms.astype(np.int64) + 1)

    def percept(self, forms: Array) -> Array:
        apart = np.abs(forms[..., None] - np.arange(self.pitches))
        heard = ((apart == 0) + _NEIGHBOUR * (apart == 1)) * (forms[..., None] >= 0)
        return np.asarray(heard.reshape(len(forms), self.width * self.pitches), np.float32)

    def text(self, form: Array) -> str:
        return " ".join(str(pitch + 1) if pitch >= 0 else "-" for pitch in form.tolist())

    def parse(self, text: str) -> Array | None:
        pitches, beats = {"-": NOTHING} | {str(pitch + 1): pitch for pitch in range(self.pitches)}, text.split()
        if not (0 < len(beats) <= self.width and pitches.keys() >= set(beats)):
            return None
        return np.array([pitches[beat] for beat in beats] + [NOTHING] * (self.width - len(beats)), np.int8)
