"""A ledger drawn from the policy: the learner asks its own networks what they would say and pick."""

from collections.abc import Callable, Mapping

import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.lexicon import USES, Use
from nursery_lab.learners.ledger import Usage

_RECALLED = 1024
_ALTERED = 0.5


class Introspection:
    """It recalls the latest targets, picks and messages, but not which went with which, nor what was rewarded."""

    def __init__(self, length: int, features: int) -> None:
        self.state: Arrays = {f"recalled.{use}": np.zeros((0, features), np.float32) for use in USES}
        self.state["recalled.heard"] = np.zeros((0, length), np.int32)

    def recall(self, uses: Mapping[Use, Usage]) -> None:
        news: Arrays = {use: usage.meanings for use, usage in uses.items()}
        news |= {"heard": uses["listening"].messages} if "listening" in uses else {}
        for name, rows in news.items():
            known = self.state[f"recalled.{name}"]
            self.state[f"recalled.{name}"] = np.concatenate([known, rows], dtype=known.dtype)[-_RECALLED:]

    def imagined(
        self, say: Callable[[Array], Array], prefer: Callable[[Array], Array], rng: np.random.Generator
    ) -> dict[Use, Usage]:
        """`say` gives the likeliest message for each target, and `prefer` the weight on each feature for each message.

        Some of the messages get a mark from another, so that a mark is credited only with what it brings about.
        """
        targets, picks, heard = (self.state[f"recalled.{name}"] for name in (*USES, "heard"))
        found: dict[Use, Usage] = {"speaking": Usage(say(targets), targets, None)} if len(targets) else {}
        if len(heard):
            rows = np.flatnonzero(rng.random(len(heard)) < _ALTERED)
            places, messages = rng.integers(heard.shape[1], size=len(rows)), heard.copy()
            messages[rows, places] = heard[rng.integers(len(heard), size=len(rows)), places]
            things = np.unique(picks, axis=0)
            logits = prefer(messages) @ things.T
            odds = np.exp(logits - logits.max(1, keepdims=True))
            found["listening"] = Usage(messages, odds @ things / odds.sum(1, keepdims=True), None)
        return found
