"""The interventions that work on any carrier's messages."""

from collections.abc import Iterable

import numpy as np

from nursery_lab.core.arrays import Array, narrowed
from nursery_lab.core.carrier import Carrier
from nursery_lab.core.edits import Edit, Edited, EditName

_ON_WHOLE_MESSAGES: tuple[EditName, ...] = ("mute", "constant", "shuffle")


def offered(carriers: Iterable[Carrier]) -> set[EditName]:
    """The interventions that every one of the carriers can take."""
    return set.intersection(*({*_ON_WHOLE_MESSAGES, *carrier.edits} for carrier in carriers))


def apply_edit(edit: Edit, carrier: Carrier, sent: Array, rng: np.random.Generator) -> Edited:
    donor = _donors(len(sent), edit.within, rng)
    if edit.name == "mute":
        return Edited(carrier.empty(len(sent)))
    if edit.name == "constant":
        donor = np.full_like(donor, donor[0])
    if edit.name in _ON_WHOLE_MESSAGES:
        return Edited(sent[donor], {"donor": donor})
    return carrier.edit(edit.name, sent, donor, rng)


def _donors(episodes: int, within: int | None, rng: np.random.Generator) -> Array:
    """For each episode another one of its group: the next in a random circle."""
    circles = rng.permuted(np.arange(episodes).reshape(-1, within or episodes), axis=1)
    donor = np.empty(episodes, np.int64)
    donor[circles] = np.roll(circles, 1, axis=1)
    return narrowed(donor)
