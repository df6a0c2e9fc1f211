"""Roth-Erev reinforcement: a move is as likely as the reward that it has earned, plus a weight to start from."""

import itertools
from collections import Counter

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.lexicon import USES
from nursery_lab.core.options import Options
from nursery_lab.core.play import NOTHING
from nursery_lab.learners.reference_learner import ReferenceLearner

MOST_MESSAGES = 65_536
_UNMET = -1
_BALLS = 2**32  # more than any urn can hold, so that an urn and a ball make one number


class UrnOptions(Options):
    initial_weight: float = Field(1.0, ge=1e-6, le=1e6, description="of every move in every urn")
    reward: float = Field(1.0, ge=0, le=1e6, description="the weight that a success adds to the move made")
    forgetting: float = Field(0.0, ge=0, lt=1, description="share of the earned weight lost with each episode")


class Urn(ReferenceLearner):
    """An urn of whole messages for each object, and an urn of objects for each message.

    It sees no likeness between two objects or two messages, and its speaking and its listening share no weight.
    """

    Options = UrnOptions
    provenance = "scratch"
    options: UrnOptions

    def __init__(self, setup: Setup, options: UrnOptions) -> None:
        super().__init__(setup, options)
        lengths = range(self.min_length, self.length + 1)
        if sum(self.symbols**length for length in lengths) > MOST_MESSAGES:
            raise BadInput(
                f"An urn holds every whole message, at most {MOST_MESSAGES:,}, but channel.symbols = {self.symbols} "
                f"and channel.length = {self.length} make more. Lower one of the two, or choose another learner.kind."
            )
        every = (marks for length in lengths for marks in itertools.product(range(self.symbols), repeat=length))
        if self.max_repeats < self.length:
            allowed = [marks for marks in every if max(Counter(marks).values()) <= self.max_repeats]
        else:
            allowed = list(every)
        self._sayable = np.array([marks + (NOTHING,) * (self.length - len(marks)) for marks in allowed], np.int16)
        self._said = _Register(self._sayable)
        self._heard = _Register(self._sayable[:0])
        self._objects = _Register(np.zeros((0, self.features), np.float32))
        self._sender, self._receiver = _Earnings(), _Earnings()

    def speak(self, targets: Array, frozen: bool) -> Array:
        urns, anything = self._objects.find(targets), self.rng.integers(len(self._sayable), size=len(targets))
        if frozen:
            drawn = self._sender.heaviest().draw(urns, 0.0, self.rng)
        else:
            drawn = self._sender.draw(urns, self.options.initial_weight * len(self._sayable), self.rng)
        messages: Array = self._sayable[np.where(drawn == _UNMET, anything, drawn)]
        return messages

    def listen(self, messages: Array, candidates: Array, frozen: bool) -> tuple[Array, Array]:
        earned = self._receiver.of(self._heard.find(messages)[:, None], self._objects.find(candidates))
        weights = earned + self.options.initial_weight
        running = (earned == earned.max(1, keepdims=True) if frozen else weights).cumsum(1)
        picks = (running[:, :-1] <= self.rng.random((len(messages), 1)) * running[:, -1:]).sum(1)
        return picks, weights[np.arange(len(picks)), picks] / weights.sum(1)

    def improve(self) -> None:
        spoken, heard = map(self.usage().get, USES)
        if spoken is not None and spoken.rewards is not None:
            said = self._said.find(spoken.messages)
            paid = (spoken.rewards > 0) & (said != _UNMET)  # a refused message was never sent
            self._reinforce(self._sender, self._objects.enter(spoken.meanings[paid]), said[paid], spoken.rewards, paid)
        if heard is not None and heard.rewards is not None:
            paid = heard.rewards > 0
            urns, balls = self._heard.enter(heard.messages[paid]), self._objects.enter(heard.meanings[paid])
            self._reinforce(self._receiver, urns, balls, heard.rewards, paid)

    def _reinforce(self, earnings: "_Earnings", urns: Array, balls: Array, rewards: Array, paid: Array) -> None:
        earnings.weights *= (1 - self.options.forgetting) ** len(rewards)
        earnings.add(urns, balls, self.options.reward * rewards[paid].astype(np.float64))

    def snapshot(self) -> Arrays:
        state = super().snapshot() | {"objects": self._objects.rows(), "heard": self._heard.rows()}
        for name, earnings in (("sender", self._sender), ("receiver", self._receiver)):
            state |= {f"{name}.keys": earnings.keys.copy(), f"{name}.weights": earnings.weights.copy()}
        return state

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._objects, self._heard = _Register(state["objects"]), _Register(state["heard"])
        self._sender = _Earnings(state["sender.keys"].copy(), state["sender.weights"].copy())
        self._receiver = _Earnings(state["receiver.keys"].copy(), state["receiver.weights"].copy())


class _Register:
    """Numbers distinct rows, in the order in which they are entered."""

    def __init__(self, rows: Array) -> None:
        self._dtype, self._width = rows.dtype, rows.shape[1]
        self._numbers: dict[bytes, int] = {}
        self.enter(rows)

    def find(self, rows: Array) -> Array:
        """(..., width) to (...), with `_UNMET` for a row that was never entered."""
        numbers = map(self._numbers.get, self._as_bytes(rows), itertools.repeat(_UNMET))
        return np.fromiter(numbers, np.int64).reshape(rows.shape[:-1])

    def enter(self, rows: Array) -> Array:
        return np.array([self._numbers.setdefault(row, len(self._numbers)) for row in self._as_bytes(rows)], np.int64)

    def rows(self) -> Array:
        return np.frombuffer(b"".join(self._numbers), self._dtype).reshape(-1, self._width)

    def _as_bytes(self, rows: Array) -> list[bytes]:
        whole = np.ascontiguousarray(rows, self._dtype).view(f"V{self._width * self._dtype.itemsize}")
        found: list[bytes] = whole.ravel().tolist()
        return found


class _Earnings:
    """The weight that each ball has earned in each urn. A dense table of objects by messages would not fit.

    keys: sorted, so that an urn's balls stand together. The last is in no urn, and keeps every search in bounds.
    """

    def __init__(self, keys: Array | None = None, weights: Array | None = None) -> None:
        self.keys = np.array([np.iinfo(np.int64).max]) if keys is None else keys
        self.weights = np.zeros(1) if weights is None else weights

    def of(self, urns: Array, balls: Array) -> Array:
        keys = urns * _BALLS + balls
        places = self.keys.searchsorted(keys)
        return np.where(self.keys[places] == keys, self.weights[places], 0.0)

    def add(self, urns: Array, balls: Array, amounts: Array) -> None:
        keys = urns * _BALLS + balls
        if (fresh := keys[self.keys[self.keys.searchsorted(keys)] != keys]).size:
            fresh = np.unique(fresh)
            places = self.keys.searchsorted(fresh)
            self.keys, self.weights = np.insert(self.keys, places, fresh), np.insert(self.weights, places, 0)
        np.add.at(self.weights, self.keys.searchsorted(keys), amounts)

    def draw(self, urns: Array, unearned: float, rng: np.random.Generator) -> Array:
        """A ball from each urn, by weight; or `_UNMET`, which weighs `unearned`, and is all that an empty urn gives."""
        first, end = self.keys.searchsorted(urns * _BALLS), self.keys.searchsorted((urns + 1) * _BALLS)
        before = np.concatenate([[0], self.weights.cumsum()])
        points = before[first] + rng.random(len(urns)) * (before[end] - before[first] + unearned)
        places = np.minimum(before.searchsorted(points, "right") - 1, end)
        return np.where(places < end, self.keys[places] % _BALLS, _UNMET)

    def heaviest(self) -> "_Earnings":
        """The same urns, with a weight of 1 for the balls that have earned most, and 0 for the rest."""
        _, firsts, urns = np.unique(self.keys // _BALLS, return_index=True, return_inverse=True)
        most = np.maximum.reduceat(self.weights, firsts)[urns]
        return _Earnings(self.keys, ((self.weights == most) & (most > 0)).astype(np.float64))
