"""One-hot columns, which would otherwise count as attributes of their own and hide every gap."""

import numpy as np

from nursery_lab.core.arrays import Array


def without_one_hot(meanings: Array) -> Array:
    """(rows, attributes), where each run of 0/1 columns with exactly one 1 in every row has become one column."""
    ones = [_rows_with_one(column) for column in meanings.T]
    every_row = _rows_with_one(np.ones(len(meanings), np.int64))
    columns, start = [], 0
    while start < len(ones):
        covered, end = 0, start
        while end < len(ones) and covered != every_row and (rows := ones[end]) is not None and not rows & covered:
            covered, end = covered | rows, end + 1
        if covered == every_row and end > start + 1:
            columns.append(meanings[:, start:end].argmax(axis=1))
            start = end
        else:
            columns.append(meanings[:, start])
            start += 1
    return np.stack(columns, axis=1) if columns else meanings


def _rows_with_one(column: Array) -> int | None:
    """A bit for each row, or None if the column is not all 0 and 1."""
    if not ((column == 0) | (column == 1)).all():
        return None
    return int.from_bytes(np.packbits(column == 1).tobytes())
