"""A user's PyTorch modules as a learner. Only a seat that builds one imports PyTorch."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Provenance, Setup
from nursery_lab.core.play import Turn
from nursery_lab.learners.policy.heads import Decision, Head
from nursery_lab.learners.policy.joint import SHARES, RelaxationOptions, SharesGradients
from nursery_lab.learners.policy.learner import Played
from nursery_lab.learners.policy.neural import NO_ANSWER, ActorCritic
from nursery_lab.learners.policy.options import LearningOptions, biases

if TYPE_CHECKING:
    from nursery_lab.learners.policy.torch_policy import TorchPolicy


class TorchOptions(RelaxationOptions, LearningOptions):
    cell: Literal["gru", "lstm", "none"] = Field("gru", description='that makes and reads messages; "lstm", or "none"')
    hidden: int = Field(64, ge=1, le=2048, description="units in that cell")
    embedding: int = Field(16, ge=1, le=1024, description="size of a mark's embedding")
    coupling: Literal["shared_gradient"] | None = Field(
        None, examples=["shared_gradient"], description="Gumbel-softmax, with one host in both seats"
    )


class TorchLearner(SharesGradients, ActorCritic):
    """Subclass this, and write `sender` and `receiver`. It supplies sampling, losses, snapshots and the ledger.

    They may go by `self.features`, `self.shape` (of one object), `self.symbols`, `self.length` and `self.options`.
    """

    Options: ClassVar[type[TorchOptions]] = TorchOptions
    provenance: ClassVar[Provenance] = "undeclared"
    options: TorchOptions

    def __init__(self, setup: Setup, options: TorchOptions) -> None:
        if options.coupling and setup.spec.answer is None:
            raise BadInput(f'learner.coupling is "{options.coupling}", {NO_ANSWER}')
        self.coupling, self.shape = options.coupling, setup.target_shape or ()
        self.symbols, self.length = setup.limits["symbols"], setup.limits["length"]
        super().__init__(setup, options)

    @property
    def features(self) -> int:
        return self.ledger.features

    @abstractmethod
    def sender(self) -> Any:
        """A module from (episodes, *shape) targets to the cell's first state, (episodes, hidden).

        With no cell, to (episodes, length, symbols) logits; and one more symbol, to stop, where messages may be short.
        """

    @abstractmethod
    def receiver(self) -> Any:
        """A module from the cell's last state and (episodes, candidates, *shape) to (episodes, candidates) logits.

        With no cell, the message comes as (episodes, length, symbols) one-hot rows. Where the receiver makes the
        target, there are no candidates, and the logits are (episodes, features).
        """

    @classmethod
    def biases(cls, options: TorchOptions) -> Sequence[str]:
        cell = "" if options.cell == "none" else f", with a {options.cell.upper()} that makes and reads messages"
        return (f"Its networks are the user's own{cell}.", *([SHARES] if options.coupling else biases(options)))

    def fitted(self, decision: Decision) -> Decision:
        """The modules get views as they are, with no encoder of the lab's."""
        inputs = tuple(replace(one, shape=(self.features,), raw=()) if one.raw else one for one in decision.head.inputs)
        return replace(decision, head=replace(decision.head, inputs=inputs))

    def add_policy(self, name: str, head: Head) -> "TorchPolicy":  # type: ignore[override]
        from nursery_lab.learners.policy.torch_policy import TorchPolicy

        build, seed = self.sender if head.says else self.receiver, seeds.derive(self.setup.seed, f"weights {name}")
        self.policies[name] = policy = TorchPolicy(head, build, self.shape, self.options, seed)  # type: ignore[assignment]
        return policy

    def check_size(self) -> None:
        return

    def rehearse(self) -> None:
        """There is nothing to compile."""

    def decide(self, decision: Decision, gathered: Arrays, turn: Turn) -> Played:
        self.policies[decision.name].parts.train(not turn.frozen)  # type: ignore[attr-defined]
        return super().decide(decision, gathered, turn)
