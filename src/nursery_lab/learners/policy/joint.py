"""The one route beside the channel: straight-through Gumbel-softmax (Jang et al. 2017), with the gradient shared."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.learner import Requirement
from nursery_lab.core.options import Options
from nursery_lab.core.play import Outcome, Turn
from nursery_lab.learners.policy.batches import Batch, Objectives
from nursery_lab.learners.policy.heads import LISTENER, SPEAKER, Decision, Head, has_one_message
from nursery_lab.learners.policy.learner import PolicyLearner
from nursery_lab.learners.policy.mechanisms import Mechanism, TrainingOptions
from nursery_lab.learners.reference_learner import ON_TOKENS

SHARES = "Its listener is trained on the true target, and the gradient passes to its partner's speaker."
ONE_MESSAGE = Requirement(
    has_one_message, "It can play only a game of one message, from which the receiver picks or makes the target."
)


class RelaxationOptions(Options):
    relaxation: float = Field(2.0, ge=0.01, le=100, description="the temperature of the Gumbel-softmax")


class SharesGradients(PolicyLearner):
    """Where it has a `coupling`, one host fills both seats. Marks are still discrete, and pass through the gateway.

    A listener learns as it settles, and leaves what it heard and the gradient there. Its partner takes them as it
    learns. So the host holds nothing between rounds.
    """

    coupling: str | None = None
    requires: ClassVar[Sequence[Requirement]] = (*PolicyLearner.requires, ON_TOKENS, ONE_MESSAGE)

    def join(self, host: dict[str, Any], seat: str) -> None:
        self._spoiled, self._seat = bool(host.get("spoiled")), seat
        self._returned: dict[str, tuple[Array, Array]] = host.setdefault("returned", {})

    def objectives(self, decision: Decision) -> Objectives:
        if not self.coupling:
            return super().objectives(decision)
        return {"shared_gradient" if decision.head.says else "cross_entropy": 1.0}

    def keeps(self, head: Head) -> bool:
        return not self.coupling and super().keeps(head)

    def explores(self, decision: Decision) -> bool:
        return not self.coupling and super().explores(decision)

    def sway(self, decision: Decision, inputs: Arrays, turn: Turn) -> Array | None:
        """The likeliest mark under Gumbel noise is a draw from the policy."""
        if not (self.coupling and (says := decision.head.says)):
            return None
        shape = (turn.episodes, says.length, says.width, says.choices)
        self._noise = (np.zeros(shape) if turn.frozen else self.rng.gumbel(size=shape)).astype(np.float32)
        return self._noise

    def settle(self, outcome: Outcome) -> None:
        super().settle(outcome)
        if self.coupling and outcome.role == self.setup.spec.talk.receiver:
            decision = self.decisions[LISTENER]
            (batch,), (heard,) = self.experience(decision, self.objectives(decision)), decision.head.using("read")
            gradient = self.update(decision, batch, self.objectives(decision))[heard.name]
            self._returned[self._seat] = batch.inputs[heard.name], gradient[: len(batch.chosen)]

    def improve_one(self, decision: Decision) -> None:
        """Only a message that arrived as it was sent passes a gradient. Under a control, that would be by luck."""
        if not self.coupling:
            return super().improve_one(decision)
        for batch in self.experience(decision, {}) if decision.name == SPEAKER else ():
            (partner,) = self._returned.keys() - {self._seat}
            heard, gradient = self._returned.pop(partner)
            intact = (heard == self.traces[decision.role].moves[decision.steps[0]]).all(1) & (heard[:, 0] >= 0)
            if intact.any() and not self._spoiled:
                pull = (gradient * intact[:, None, None])[:, :, None, : self._noise.shape[-1]]
                self.update(decision, batch._replace(pull=pull), self.objectives(decision))
        return None

    def update(self, decision: Decision, batch: Batch, objectives: Objectives, *also: str, **more: float) -> Arrays:
        if not self.coupling:
            return super().update(decision, batch, objectives)
        if decision.head.says:
            batch = batch._replace(noise=self._noise, pull=0 * self._noise if batch.pull is None else batch.pull)
            return super().update(decision, batch, objectives, temperature=self.options.relaxation)
        (heard,) = decision.head.using("read")
        hot = np.eye(heard.shape[1] + 1, dtype=np.float32)[batch.inputs[heard.name]]  # `NOTHING` finds the last row
        return super().update(decision, batch._replace(inputs=batch.inputs | {heard.name: hot}), objectives, heard.name)


class JointOptions(RelaxationOptions, TrainingOptions):
    pass


class Joint(SharesGradients, Mechanism):
    """Weaker isolation: one host fills both seats, and the listener's gradient goes back to the speaker."""

    Options = JointOptions
    coupling = "shared_gradient"
    door = "open"
    needs = ("target", "answer")

    @classmethod
    def mechanism(cls, options: Any) -> str:
        return SHARES
