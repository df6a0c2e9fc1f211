"""The centralised baseline: straight-through Gumbel-softmax (Jang et al. 2017), with the gradient shared."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.learner import Requirement, Setup
from nursery_lab.core.play import Outcome, Turn
from nursery_lab.learners.joint_host import JointHost
from nursery_lab.learners.policy.batches import Batch, Objectives
from nursery_lab.learners.policy.heads import LISTENER, SPEAKER, Decision, decisions_of
from nursery_lab.learners.policy.mechanisms import Mechanism, TrainingOptions
from nursery_lab.learners.reference_learner import ON_TOKENS


class JointOptions(TrainingOptions):
    relaxation: float = Field(2.0, ge=0.01, le=100, description="the temperature of the Gumbel-softmax")


class Joint(Mechanism):
    """Weaker isolation: one host fills both seats, and the listener's gradient goes back to the speaker.

    Marks are discrete and pass through the gateway. A listener learns as it settles, and a speaker afterwards.
    """

    Options = JointOptions
    coupling = "shared_gradient"
    door = "open"
    needs = ("target", "answer")
    requires: ClassVar[Sequence[Requirement]] = (
        ON_TOKENS,
        Requirement(
            lambda setup: [one.name for one in decisions_of(setup)] == [SPEAKER, LISTENER] and not setup.spec.sequel,
            "It can play only a game of one message, from which the receiver picks or makes the target.",
        ),
    )

    def __init__(self, setup: Setup, options: JointOptions, host: dict[str, Any], seat: str) -> None:
        self._host = JointHost(host, seat)
        super().__init__(setup, options)

    @classmethod
    def mechanism(cls, options: Any) -> str:
        return "Its listener is trained on the true target, and the gradient passes to its partner's speaker."

    def objectives(self, decision: Decision) -> Objectives:
        return {"shared_gradient" if decision.head.says else "cross_entropy": 1.0}

    def explores(self, decision: Decision) -> bool:
        return False

    def sway(self, decision: Decision, inputs: Arrays, turn: Turn) -> Array | None:
        """The likeliest mark under Gumbel noise is a draw from the policy."""
        if not (says := decision.head.says):
            return None
        shape = (turn.episodes, says.length, says.width, says.choices)
        self._noise = (np.zeros(shape) if turn.frozen else self.rng.gumbel(size=shape)).astype(np.float32)
        return self._noise

    def settle(self, outcome: Outcome) -> None:
        super().settle(outcome)
        decision = self.decisions[LISTENER]
        if outcome.role == decision.role:
            (batch,), (heard,) = self.experience(decision, self.objectives(decision)), decision.head.using("read")
            gradient = self.update(decision, batch, self.objectives(decision))[heard.name]
            self._host.leave(batch.inputs[heard.name], gradient[: len(batch.chosen)])

    def improve_one(self, decision: Decision) -> None:
        if decision.name != SPEAKER or SPEAKER not in self.played:
            return
        (batch,) = self.experience(decision, self.objectives(decision))
        if (gradient := self._host.take(self.traces[decision.role].moves[decision.steps[0]])) is not None:
            pull = gradient[:, :, None, : self._noise.shape[-1]]
            self.update(decision, batch._replace(pull=pull), self.objectives(decision))

    def update(self, decision: Decision, batch: Batch, objectives: Objectives, *also: str, **more: float) -> Arrays:
        if decision.head.says:
            batch = batch._replace(noise=self._noise, pull=0 * self._noise if batch.pull is None else batch.pull)
            return super().update(decision, batch, objectives, temperature=self.options.relaxation)
        (heard,) = decision.head.using("read")
        hot = np.eye(heard.shape[1] + 1, dtype=np.float32)[batch.inputs[heard.name]]  # `NOTHING` finds the last row
        return super().update(decision, batch._replace(inputs=batch.inputs | {heard.name: hot}), objectives, heard.name)
