"""How much of the channel a speaker uses. Shuffling rows changes neither metric, so they have no null."""

from nursery_lab.core.arrays import Array
from nursery_lab.metrics.information import entropy, labels
from nursery_lab.metrics.language import NO_MARK, check_messages
from nursery_lab.metrics.score import Score

_NO_ROWS = Score(None, "there are no messages")


def entropy_bits(messages: Array) -> Score:
    """The plug-in entropy of whole messages, (rows, length) integers with -1 for no mark."""
    check_messages(messages)
    if not len(messages):
        return _NO_ROWS
    distinct = int(labels(messages).max()) + 1
    capped = distinct == len(messages) > 1
    return Score(entropy(messages), note="no message recurs, so this is only log2 of the rows" if capped else None)


def vocabulary_use(messages: Array, symbols: int | None = None) -> Score:
    """The number of distinct symbols sent. The note sets it beside `symbols`, the size of the vocabulary."""
    check_messages(messages)
    if not len(messages):
        return _NO_ROWS
    marks = messages[messages != NO_MARK]
    if not len(marks):
        return Score(0.0, note="every message is empty")
    used = int(labels(marks).max()) + 1
    if symbols is not None and symbols < used:
        raise ValueError(f"the messages use {used} symbols, but the vocabulary has {symbols}")
    share = "" if symbols is None else f"{used} of {symbols} symbols, "
    return Score(float(used), note=f"{share}as varied as {2 ** entropy(marks):.1f} used equally")
