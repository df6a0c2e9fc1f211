"""How long a seat may take to answer."""

from nursery_lab.core import frames

_LEAST_START_SECONDS = 120.0


def seconds_for(request: frames.Request, turn_seconds: float) -> float:
    """Importing and compiling get more time than a turn."""
    starting = isinstance(request, frames.Load | frames.Start)
    return max(turn_seconds, _LEAST_START_SECONDS) if starting else turn_seconds
