"""The `neural` learner: it learns from its own turns and their outcomes, and from nothing else."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, get_args

import numpy as np
from pydantic import Field

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Requirement, Setup
from nursery_lab.core.lexicon import Use
from nursery_lab.core.play import Turn
from nursery_lab.learners.ledger import Usage
from nursery_lab.learners.policy.batches import Objectives
from nursery_lab.learners.policy.heads import LISTENER, SPEAKER, Decision, has_one_message
from nursery_lab.learners.policy.introspection import Introspection
from nursery_lab.learners.policy.learner import PolicyLearner
from nursery_lab.learners.policy.options import BUILT, LearningOptions, NeuralOptions, biases
from nursery_lab.learners.term_table import REVIEW_EVERY
from nursery_lab.learners.tracing import Trace

_LEAST_UNDERSTOOD = 0.01  # so that one hopeless message does not outweigh a round's rewards
NO_ANSWER = (
    'but no seat is told the right answer. Add "target" to world.outcome, or "answer" where the receiver makes the '
    "object."
)


class ActorCritic(PolicyLearner):
    """It learns from its rewards; and, where it is set to, from the right answers."""

    options: LearningOptions

    def __init__(self, setup: Setup, options: LearningOptions) -> None:
        if options.receiver_loss == "cross_entropy" and setup.spec.answer is None:
            raise BadInput(f'learner.receiver_loss is "cross_entropy", {NO_ANSWER}')
        self.decay = options.weight_decay
        super().__init__(setup, options)

    @property
    def rate(self) -> float:
        return self.options.rate(self.round, self.setup.rounds)

    def objectives(self, decision: Decision) -> Objectives:
        options, spec, step = self.options, self.setup.spec, self.setup.script[decision.steps[0]]
        if not options.learning_rate:
            return {}
        if not (says := decision.head.says):
            if options.receiver_loss == "cross_entropy" and spec.answer in spec.feedback.get(decision.role, ()):
                return {"cross_entropy": 1.0}
            return {"reinforce": 1.0, "entropy": options.listener_entropy}
        # The bonus is shared among the parts of a sign, so that a canvas of many cells is not drowned in it.
        parts = says.length * says.width if self.media[step.channel] else 1
        objectives: Objectives = {"reinforce": 1.0, "entropy": options.exploring(self.round) / parts}
        if options.imitation and decision.name in self.imitating:
            objectives["imitation"] = options.imitation
        if options.informative and step.verb == "speak":
            objectives["information"] = options.informative
        return objectives


class Neural(ActorCritic):
    """An actor-critic in JAX, trained from scratch on its rewards."""

    Options: ClassVar[type[NeuralOptions]] = NeuralOptions
    options: NeuralOptions
    introspection: Introspection | None
    requires: ClassVar[Sequence[Requirement]] = (
        *PolicyLearner.requires,
        Requirement(lambda setup: any(step.verb == "settle" for step in setup.script), "It needs a game with rewards."),
    )

    def prepare(self) -> None:
        self.introspection, setup = None, self.setup
        if self.options.ledger == "policy":
            points = LISTENER not in self.decisions or self.decisions[LISTENER].head.using("option")
            if not (has_one_message(setup) and points) or self.ledger.raw or any(self.media.values()):
                raise BadInput(
                    'learner.ledger is "policy", which needs one message of tokens, and a pick among objects that are '
                    'seen as features. Set it to "tally".'
                )
            self.introspection = Introspection(setup.limits["length"], self.ledger.features)

    def usage(self) -> dict[Use, Usage]:
        """At each review, a ledger drawn from the policy starts again from what the networks would do now."""
        uses, played = super().usage(), self.round + 1
        if self.introspection:
            self.introspection.recall(uses)
            if played % REVIEW_EVERY == 0 or played == self.setup.rounds:
                rng = seeds.stream(self.setup.seed, "introspection", self.round)
                uses = self.introspection.imagined(self._would_say, self._would_prefer, rng)
                self.ledger.forget(uses)
        return uses

    def _would_say(self, targets: Array) -> Array:
        decision, count = self.decisions[SPEAKER], len(targets)
        step, seen = decision.steps[0], Trace(count, {str(self.setup.spec.target): targets})
        turn = Turn(verb="speak", role=decision.role, step=step, episodes=count, observation={}, frozen=True)
        chosen = self.decide(decision, self.senses.gather(decision.head, seen, {}), turn).chosen
        return self._message(step, decision.head, chosen)

    def _would_prefer(self, messages: Array) -> Array:
        return self.policies[LISTENER].prefer(self.hearing(messages), len(messages))

    def snapshot(self) -> Arrays:
        return super().snapshot() | (self.introspection.state if self.introspection else {})

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        if self.introspection:  # a parent may have kept a tally
            self.introspection.state = {name: state.get(name, own) for name, own in self.introspection.state.items()}

    @classmethod
    def tuned(cls, tuning: Mapping[str, Any]) -> dict[str, Any]:
        """The defaults that it takes from its game. A kind that names an architecture keeps that."""
        free = len(get_args(cls.Options.model_fields["architecture"].annotation)) > 1
        return {name: value for name, value in tuning.items() if free or name != "architecture"}

    @classmethod
    def biases(cls, options: NeuralOptions) -> Sequence[str]:
        own = {
            "self_prediction": "Where it holds both roles, it favours messages from which its own listener finds the "
            "target (self-prediction {:g}). So it tells more of an object than the task may need.",
            "recognition": "Its listener also learns to tell each pick that was rewarded from the round's others "
            "(recognition {:g}).",
        }
        given = [words.format(weight) for name, words in own.items() if (weight := getattr(options, name))]
        return BUILT[options.architecture], *biases(options), *given * bool(options.learning_rate)

    def objectives(self, decision: Decision) -> Objectives:
        objectives = super().objectives(decision)
        if self.options.recognition and "reinforce" in objectives and decision.head.using("option"):
            objectives["recognition"] = self.options.recognition
        return objectives

    def predicts_itself(self, decision: Decision) -> bool:
        return bool(self.options.self_prediction) and decision.name == SPEAKER and self.hears_itself

    def returns(self, decision: Decision, trace: Trace) -> Array | None:
        rewards, weight = trace.rewards, self.options.self_prediction
        if rewards is None or not self.predicts_itself(decision):
            return rewards
        return np.asarray(rewards + weight * np.log(self.self_understanding(trace) + _LEAST_UNDERSTOOD))


class LinearOptions(NeuralOptions):
    architecture: Literal["linear"] = Field("linear", description='for another, set kind = "neural"')


class Linear(Neural):
    """The neural learner, with a linear speaker and listener."""

    Options = LinearOptions


class TransformerOptions(NeuralOptions):
    architecture: Literal["transformer"] = Field("transformer", description='for another, set kind = "neural"')


class Transformer(Neural):
    """The neural learner, with a small causal transformer as its speaker and another as its listener."""

    Options = TransformerOptions
