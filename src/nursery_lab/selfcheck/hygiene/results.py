"""What the audit found."""

from typing import Literal

import msgspec

from nursery_lab.metrics.intervals import Estimate

Status = Literal["clean", "leak", "inconclusive"]
Kind = Literal[
    "label", "file_name", "seed", "id_or_hash", "error_text", "unlisted_text", "follows_labels", "unsteady", "writing"
]


class Field(msgspec.Struct, frozen=True):
    """`role` is empty for what a seat gets in no role. `shapes` are as sent, with `n` for the turn's episodes."""

    role: str
    path: str
    type: str
    shapes: tuple[str, ...]


class Leak(msgspec.Struct, frozen=True):
    kind: Kind
    path: str
    detail: str


class Pictures(msgspec.Struct, frozen=True):
    """The distinct pictures that were `shown`, and how many of them were `read` for writing."""

    shown: int
    read: int


class Bound(msgspec.Struct, frozen=True, kw_only=True):
    """How well a role could guess the target with no message.

    cue: what the probe relied on.
    advantage: its share of right guesses less chance, on the `scored` episodes; `None` if there were too few.
    """

    phase: str
    role: str
    status: Status
    scored: int
    cue: str | None = None
    advantage: Estimate | None = None


class Hygiene(msgspec.Struct, frozen=True, kw_only=True):
    """An audit of one world.

    names: the strings sent that the world chose.
    changed: what differed in the second play.
    bounds: empty where the world has no target.
    """

    ok: bool
    status: Status
    world: str
    seed: int
    fields: tuple[Field, ...]
    names: tuple[str, ...]
    changed: tuple[str, ...]
    leaks: tuple[Leak, ...]
    margin: float
    bounds: tuple[Bound, ...]
    pictures: Pictures | None = None
