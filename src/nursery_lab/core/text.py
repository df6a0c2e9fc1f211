"""Text as arrays: a row of UTF-8 bytes for each episode, padded with zeros."""

from collections.abc import Sequence

import numpy as np

from nursery_lab.core.arrays import Array


def as_rows(texts: Sequence[str], width: int | None = None) -> Array:
    """(episodes, width) bytes. A longer text widens the array, and is never cut."""
    encoded = [text.encode(errors="replace") for text in texts]
    size = max([width or 1, *map(len, encoded)])
    return np.frombuffer(b"".join(one.ljust(size, b"\0") for one in encoded), np.uint8).reshape(-1, size).copy()


def as_text(row: Array) -> str:
    return row.astype(np.uint8).tobytes().rstrip(b"\0").decode(errors="replace")
