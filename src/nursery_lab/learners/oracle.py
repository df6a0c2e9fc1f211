"""The control at the top: a pair that is told the world's answers, and shares a code agreed beforehand."""

from typing import Any

import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Learner, Setup, step_of
from nursery_lab.core.play import NOTHING, Move, Turn


class Oracle(Learner):
    """A control that is given the world's key, and writes the target's number in marks. It shows what is possible."""

    provenance = "control"
    is_given_the_key = True

    def __init__(self, setup: Setup, options: Any) -> None:
        super().__init__(setup, options)
        if "views" not in setup.key:
            raise BadInput("This world gives the oracle no key. Choose another learner.kind.")
        self._views = setup.key["views"]
        self._numbers = {look.tobytes(): number for number, looks in enumerate(self._views) for look in looks}
        self._heard: dict[str, Array] = {}  # by role
        self._check_channels()

    def _check_channels(self) -> None:
        self._need(self.setup.spec.talk.channel, len(self._views))

    def _need(self, channel: str, messages: int) -> None:
        limits = self.setup.channels[channel]
        if "symbols" not in limits or limits["max_repeats"] < limits["length"]:
            raise BadInput("The oracle needs a channel of tokens that may repeat. Remove channel.max_repeats.")
        if limits["symbols"] ** limits["length"] < messages:
            raise BadInput(f"The oracle needs {messages:,} different messages on the channel {channel}. Widen it.")

    def play(self, turn: Turn) -> Move:
        step = step_of(turn, self.setup)
        for message in turn.inbox:
            self._heard[turn.role] = self._read(message.channel, message.content)
        if turn.verb == "speak":
            number = self._meant(turn)
            return Move(self._written(step.channel, number), {"number": number})
        action = self._action(turn, step.part)
        return Move(action, {"number": self._heard[turn.role]})

    def _meant(self, turn: Turn) -> Array:
        return self._known(turn.observation[str(self.setup.spec.target)])

    def _action(self, turn: Turn, part: int) -> Array:
        heard = self._heard[turn.role] % len(self._views)
        if (candidates := turn.observation.get(self.setup.spec.candidates or "")) is None:
            return np.asarray(self.setup.key["codes"][heard, part])
        return np.asarray((self._known(candidates) == heard[:, None]).argmax(1))

    def _known(self, seen: Array) -> Array:
        """Each view's object, or `NOTHING`."""
        shape = seen.shape[: seen.ndim - self._views.ndim + 2]
        rows = seen.reshape(int(np.prod(shape)), -1)
        return np.array([self._numbers.get(row.tobytes(), NOTHING) for row in rows], np.int32).reshape(shape)

    def _places(self, channel: str) -> tuple[int, Array]:
        """The base, and what each position is worth in it. Positions that no number reaches are all worth the most."""
        base, length = (self.setup.channels[channel][name] for name in ("symbols", "length"))
        return base, np.array([min(base**position, 2**31) for position in range(length)], np.int64)

    def _written(self, channel: str, numbers: Array) -> Array:
        base, places = self._places(channel)
        return np.asarray(numbers.clip(0)[:, None] // places % base)

    def _read(self, channel: str, marks: Array) -> Array:
        return np.asarray(marks.clip(0) @ self._places(channel)[1])

    def snapshot(self) -> Arrays:
        return {"nothing": np.zeros(1)}

    def restore(self, state: Arrays) -> None:
        return
