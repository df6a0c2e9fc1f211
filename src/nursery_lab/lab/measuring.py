"""Metrics for meanings and messages that come from any tool."""

from collections.abc import Iterable
from typing import Any


def measure(meanings: Iterable[Any], messages: Iterable[Any]) -> dict[str, int]:
    """Measure a language, given as a meaning and a message for each row."""
    return {"rows": len(list(zip(meanings, messages, strict=True)))}
