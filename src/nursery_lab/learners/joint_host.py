"""The one route beside the channel: in a joint host, a listener's gradient goes back to the speaker."""

from typing import Any

from nursery_lab.core.arrays import Array


class JointHost:
    """A listener leaves its gradient as it settles, and its partner takes it as it learns. Nothing outlasts a round."""

    def __init__(self, shared: dict[str, Any], seat: str) -> None:
        self._spoiled, self._seat = bool(shared.get("spoiled")), seat
        self._returned: dict[str, tuple[Array, Array]] = shared.setdefault("returned", {})

    def leave(self, heard: Array, gradient: Array) -> None:
        """(episodes, length) marks, and the loss's (episodes, length, symbols + 1) gradient by their one-hot rows."""
        self._returned[self._seat] = heard, gradient

    def take(self, said: Array) -> Array | None:
        """Only a message that arrived as it was sent passes a gradient. Under a control, that would be by luck."""
        (partner,) = self._returned.keys() - {self._seat}
        heard, gradient = self._returned.pop(partner)
        intact = (heard == said).all(1) & (heard[:, 0] >= 0)
        return gradient * intact[:, None, None] if intact.any() and not self._spoiled else None
