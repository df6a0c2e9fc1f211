"""The arrays that the metrics take: a meaning and a message for each row."""

import numpy as np

from nursery_lab.core.arrays import Array

NO_MARK = -1


def check_messages(messages: Array) -> None:
    if messages.ndim != 2 or messages.dtype.kind not in "iu" or int(messages.min(initial=0)) < NO_MARK:
        raise ValueError("messages must be (rows, length) integers, with -1 for no mark and nothing lower")


def check_language(meanings: Array, messages: Array, *, fractions: bool = False) -> None:
    check_messages(messages)
    if meanings.ndim != 2 or len(meanings) != len(messages):
        raise ValueError(f"meanings must be ({len(messages)}, attributes), to match the messages, not {meanings.shape}")
    if meanings.dtype.kind not in ("biuf" if fractions else "biu") or not np.isfinite(meanings).all():
        raise ValueError(f"meanings must be {'finite numbers' if fractions else 'integers'}")


def why_no_language(meanings: Array, messages: Array) -> str | None:
    """The reason why nothing that relates messages to meanings is defined, if there is one."""
    if len(messages) < 2:
        return "there are fewer than two rows"
    if (messages == NO_MARK).all():
        return "every message is empty"
    if (messages == messages[0]).all():
        return "every message is the same"
    if (meanings == meanings[0]).all():
        return "every meaning is the same"
    return None
