"""Ways of learning that share one pair of networks, so that a comparison of them is of the mechanism alone."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Requirement, Setup
from nursery_lab.core.options import Options
from nursery_lab.core.play import Turn
from nursery_lab.learners.policy.batches import Batch, Objectives, blocks
from nursery_lab.learners.policy.heads import LISTENER, SPEAKER, Decision
from nursery_lab.learners.policy.learner import PolicyLearner
from nursery_lab.learners.policy.options import BUILT, Architecture, NetworkOptions
from nursery_lab.learners.reference_learner import ON_TOKENS, REFERENCE_GAME
from nursery_lab.learners.tracing import Trace

_TINY = 1e-6
_SHARPNESS = 6.0  # an episode as unlike this one as most are counts for exp(-6) of one that is the same


class MechanismOptions(NetworkOptions):
    architecture: Architecture = Field("mlp", description='or "recurrent", "lstm", "transformer", "linear"')


class TrainingOptions(MechanismOptions):
    learning_rate: float = Field(0.01, gt=0, le=1, description="Adam's step size")


class ExploringOptions(TrainingOptions):
    exploration: float = Field(0.3, ge=0, le=100, description="the first bonus for varied moves; it falls to 0")


class Mechanism(PolicyLearner):
    """Whatever roles it holds, it has both networks."""

    Options: ClassVar[type[Options]] = MechanismOptions
    requires: ClassVar[Sequence[Requirement]] = (REFERENCE_GAME, ON_TOKENS)

    door: ClassVar[Literal["open", "closed"] | None] = None
    """The only door behind which it may play."""

    needs: ClassVar[tuple[str, ...]] = ()
    """Outcome fields, of which it must be told one."""

    def __init__(self, setup: Setup, options: Any) -> None:
        if isinstance(options, ExploringOptions) and setup.episodes < 2:
            raise BadInput("This learner compares the episodes of a round. Raise schedule.batch to 4 or more.")
        super().__init__(setup, options)

    @classmethod
    def biases(cls, options: Any) -> Sequence[str]:
        return BUILT[options.architecture], cls.mechanism(options)

    @classmethod
    def mechanism(cls, options: Any) -> str:
        raise NotImplementedError

    def holds(self, role: str) -> bool:
        return True

    @property
    def rate(self) -> float:
        return float(getattr(self.options, "learning_rate", 0))

    def reinforced(self, weight: float = 1.0) -> Objectives:
        left = 1 - self.round / max(self.setup.rounds, 1)
        return {"reinforce": weight, "entropy": weight * self.options.exploration * left}


class Frozen(Mechanism):
    """A control that keeps its random first weights. As a speaker it has a fixed code, which a listener can learn."""

    provenance = "control"

    @classmethod
    def mechanism(cls, options: Any) -> str:
        return "It never learns, and always gives an object the same message."

    def explores(self, decision: Decision) -> bool:
        """Drawing marks from such flat odds would hide its code, and make it an easy control to beat."""
        return decision.name != SPEAKER


class Rewarded(Mechanism):
    """Does more of whatever earned the task's reward (REINFORCE), as a speaker and as a listener."""

    Options = ExploringOptions
    door = "open"
    needs = ("reward", "success")

    @classmethod
    def mechanism(cls, options: Any) -> str:
        return "It learns from the task's reward alone."

    def objectives(self, decision: Decision) -> Objectives:
        return self.reinforced()


class SelfSupervisedOptions(ExploringOptions):
    reconstruction: float = Field(1.0, ge=0, le=100, description="weight of saying what its own listener can decode")
    imitation: float = Field(1.0, ge=0, le=100, description="weight of predicting its partner's message")


class SelfSupervised(Mechanism):
    """Predicts which scene a message came with, and which message a scene brings. It reads no outcome.

    Its listener learns across situations: what a message names is whatever keeps turning up with it. Its speaker
    predicts the partner's messages, and favours those from which its own listener gets the target back.
    """

    Options = SelfSupervisedOptions
    door = "closed"
    most_imitated = 2**16

    @classmethod
    def mechanism(cls, options: Any) -> str:
        return (
            "It takes a message to be about one of the things in view. Its speaker learns to predict its partner's "
            f"messages (imitation {options.imitation:g}) and to say what its own listener can decode (reconstruction "
            f"{options.reconstruction:g}), which favours one code for both directions."
        )

    def objectives(self, decision: Decision) -> Objectives:
        if decision.name == LISTENER:
            return {"contrast": 1.0}
        return self.reinforced(self.options.reconstruction) | {"imitation": self.options.imitation}

    def predicts_itself(self, decision: Decision) -> bool:
        return decision.name == SPEAKER

    def understood(self, trace: Trace) -> Array:
        return np.ones(trace.episodes, np.float32)

    def returns(self, decision: Decision, trace: Trace) -> Array:
        return np.asarray(np.log(self.self_understanding(trace) + 1e-4))


class IntrinsicOptions(ExploringOptions):
    influence: float = Field(1.0, ge=0, le=100, description="weight of a message's making a difference to the pick")
    curiosity: float = Field(1.0, ge=0, le=100, description="weight of what an episode taught its model of picks")


class Intrinsic(Mechanism):
    """Rewards itself when a message sways the pick (after Jaques et al. 2019), and when its model of that improves.

    It has a model of its partner's picks, and one of its own. Neither is ever shown the speaker's target. A true
    message has most influence only because a listener cannot pick what is not there.
    """

    Options = IntrinsicOptions
    door = "closed"
    needs = ("picked",)

    @classmethod
    def mechanism(cls, options: Any) -> str:
        return (
            f"It rewards itself for messages that sway the pick (influence {options.influence:g}), judged by its own "
            f"model of the picks that it sees, and for what improves that model (curiosity {options.curiosity:g}). "
            "It never compares a pick with the target."
        )

    def prepare(self) -> None:
        for name in (SPEAKER, LISTENER):
            self.add_policy(f"{name} model", self.decisions[LISTENER].head)

    def rehearse(self) -> None:
        super().rehearse()
        self.motive(SPEAKER, np.zeros((1, self.setup.limits["length"])), np.zeros((1, self.ledger.features), "f4"))

    def objectives(self, decision: Decision) -> Objectives:
        return self.reinforced()

    def returns(self, decision: Decision, trace: Trace) -> Array:
        picked = trace.told["picked"] if trace.made is None else trace.made
        return self.motive(decision.name, trace.moves[self.setup.spec.talk.steps[0]], picked)

    def motive(self, name: str, messages: Array, picked: Array) -> Array:
        """Train a model on (episodes, ...) picks, and give each episode's intrinsic reward."""
        model, heard, things = self.policies[f"{name} model"], self.hearing(messages), self.senses.objects(picked)
        before, otherwise = np.log(_among_others(model.prefer(heard, len(things)), things) + _TINY)
        inputs = heard | {model.head.using("option")[0].name: things[:, None]}
        batch = Batch.own(inputs, np.zeros((len(things), 1), np.int32))
        model.update(batch, self.setup.episodes, {"contrast": 1.0}, self.rate)
        after = np.log(_among_others(model.prefer(heard, len(things)), things)[0] + _TINY)
        return np.asarray(self.options.influence * (before - otherwise) + self.options.curiosity * (after - before))


class EpisodicOptions(MechanismOptions):
    capacity: int = Field(1024, ge=1, le=16_384, description="the latest episodes that it remembers")
    recall: float = Field(1.0, ge=0, le=100, description="how far each episode that it recalls sways a move")


class Episodic(Mechanism):
    """Its weights never change. It recalls episodes like this one, and leans towards what went well in them.

    After model-free episodic control (Blundell et al. 2016).
    """

    Options = EpisodicOptions
    door = "open"
    needs = ("reward", "success")

    @classmethod
    def mechanism(cls, options: Any) -> str:
        return (
            f"Its weights are frozen. It remembers its last {options.capacity:,} episodes and their rewards, those "
            "spoken and those heard together, which favours one code for both directions."
        )

    def prepare(self) -> None:
        marks = self._coded(np.zeros((1, self.setup.limits["length"])))[:0]
        things = np.zeros((0, self.decisions[LISTENER].head.outputs), np.float32)
        self._episodes: Arrays = {"meanings": things, "messages": marks, "rewards": np.zeros(0, np.float32)}

    def _coded(self, messages: Array) -> Array:
        says = self.decisions[SPEAKER].head.says
        assert says
        choices = np.where(messages < 0, says.symbols, messages)[..., None]
        return np.asarray(choices == np.arange(says.choices), np.float32).reshape(len(messages), -1)

    def sway(self, decision: Decision, inputs: Arrays, turn: Turn) -> Array:
        cue = inputs[decision.head.using("flat", "read")[0].name]
        if says := decision.head.says:
            return self._recalled(cue, "meanings", "messages").reshape(len(cue), says.length, 1, -1)
        return self._recalled(self._coded(cue), "messages", "meanings")

    def _recalled(self, cues: Array, by: str, what: str) -> Array:
        """For each cue, the sum of `what` over past episodes, weighted by likeness and by how well they went."""
        keys, values, rewards = self._episodes[by], self._episodes[what], self._episodes["rewards"]
        recalled = np.zeros((len(cues), values.shape[1]), np.float32)
        if not len(keys):
            return recalled
        usual_distance, sizes = 2 * keys.var(0).sum() + _TINY, (keys**2).sum(1)
        lessons = self.options.recall * (rewards - rewards.mean())[:, None] * values
        for rows in blocks(len(cues)):
            distances = ((cues[rows] ** 2).sum(1)[:, None] - 2 * cues[rows] @ keys.T + sizes).clip(0)
            recalled[rows] = np.exp(-_SHARPNESS / usual_distance * distances) @ lessons
        return recalled

    def improve(self) -> None:
        for messages, meanings, rewards in self.usage().values():
            assert rewards is not None  # it `needs` them
            new = {"meanings": self.senses.objects(meanings), "messages": self._coded(messages), "rewards": rewards}
            for name, old in self._episodes.items():
                self._episodes[name] = np.concatenate([old, new[name]], dtype=np.float32)[-self.options.capacity :]

    def snapshot(self) -> Arrays:
        return super().snapshot() | {f"memory.{name}": part for name, part in self._episodes.items()}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._episodes = {name: state[f"memory.{name}"].copy() for name in self._episodes}


def _among_others(sought: Array, things: Array) -> Array:
    """(2, episodes): how likely each thing is made by its own row of `sought`, and on average by the others."""
    found = np.empty((2, len(things)))
    for rows in blocks(len(things)):
        scores = sought[rows] @ things[rows].T
        odds = np.exp(scores - scores.max(1, keepdims=True))
        odds /= odds.sum(1, keepdims=True)
        found[:, rows] = odds.diagonal(), odds.mean(0)
    return found
