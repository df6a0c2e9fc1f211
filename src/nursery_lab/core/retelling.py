"""A turn and an outcome as lines of text: what a model must be shown, and what the broker looks for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array
from nursery_lab.core.learner import Setup
from nursery_lab.core.marks import mark_name
from nursery_lab.core.play import Outcome, Turn
from nursery_lab.core.text import as_text

NOW = "# Now"
"""The heading of a prompt's last part, which holds the present turn."""
OUTCOME = "Outcome:"


@dataclass(frozen=True)
class Retelling:
    """features: a name for each, in the order of the arrays. choosers: the roles that act.

    answer: the field of an outcome that holds the right choices.
    """

    features: tuple[str, ...]
    choosers: frozenset[str]
    answer: str | None = None

    @classmethod
    def of(cls, setup: Setup, *, private: bool) -> "Retelling":
        """With names in common, two models could agree unprompted that S03 stands for F03."""
        count = setup.target_shape[-1] if setup.target_shape else 0
        order = seeds.stream(setup.seed, "feature names").permutation(count) if private else range(count)
        choosers = frozenset(step.role for step in setup.script if step.verb == "act")
        return cls(tuple(f"F{number + 1:02d}" for number in order), choosers, setup.spec.answer)

    def turn(self, turn: Turn, episode: int) -> list[str]:
        heard = [f"You received: {said(message.content[episode])}" for message in turn.inbox]
        return [*(line for name, rows in turn.observation.items() for line in self._seen(name, rows[episode])), *heard]

    def outcome(self, outcome: Outcome, episode: int) -> str | None:
        told = (self._told(name, rows[episode], outcome.role) for name, rows in sorted(outcome.fields.items()))
        words = "; ".join(filter(None, told))
        return f"{OUTCOME} {words}" if words else None

    def _seen(self, name: str, value: Array) -> Iterator[str]:
        if value.ndim < 2:
            yield f"{name.capitalize()}: {self._thing(value)}"
        else:
            yield f"{name.capitalize()}: " + " ".join(f"{n}=[{self._thing(row)}]" for n, row in enumerate(value, 1))

    def _thing(self, value: Array) -> str:
        if value.shape == (len(self.features),) and np.isin(value, (0, 1)).all():
            return " ".join(sorted(self.features[index] for index in np.flatnonzero(value))) or "none"
        return _numbers(value)

    def _told(self, name: str, value: Array, role: str) -> str | None:
        if name == "success":
            return "success" if value.all() else "failure"
        if name == self.answer and value.ndim:
            return f"the right choices were {_numbers(value + 1)}"
        if name not in ("target", "action") or value.ndim:
            return f"{name} {_numbers(value)}"
        if role not in self.choosers:  # a place among candidates that it never saw
            return None
        return f"the {'right choice' if name == 'target' else 'choice'} was {value + 1 if value >= 0 else 'none'}"


def said(marks: Array) -> str:
    if marks.dtype == np.uint8:  # prose, which its carrier keeps to one line
        return f'"{text}"' if (text := as_text(marks)) else "nothing"
    return " ".join(map(mark_name, marks.tolist())) if (marks >= 0).any() else "nothing"


def _numbers(value: Array) -> str:
    return " ".join(f"{number:g}" for number in value.ravel().tolist())
