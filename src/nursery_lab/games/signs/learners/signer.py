"""`neural` as it is set for signs, on any carrier."""

from collections.abc import Mapping
from typing import Any

from nursery_lab.games.signs.carriers.carrier import Signs
from nursery_lab.learners.policy.neural import Neural


class Signer(Neural):
    """Makes its own signs, on any carrier of them, or picks tokens. It is `neural` with the settings for signs."""

    @classmethod
    def tuned(cls, tuning: Mapping[str, Any]) -> dict[str, Any]:
        return {**tuning, **Signs.tuning}
