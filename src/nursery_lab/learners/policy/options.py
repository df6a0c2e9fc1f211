"""The settings of `neural`, and what they favour."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

from nursery_lab.core.errors import BadInput
from nursery_lab.core.options import Options

Architecture = Literal["recurrent", "lstm", "transformer", "linear", "mlp"]

_IN_ORDER = "so a mark's meaning can depend on those before it."
BUILT: dict[Architecture, str] = {
    "recurrent": f"Its speaker and listener are recurrent networks (GRUs), {_IN_ORDER}",
    "lstm": f"Its speaker and listener are recurrent networks (LSTMs), {_IN_ORDER}",
    "transformer": f"Its speaker and listener are transformers, {_IN_ORDER}",
    "linear": "Its speaker and listener are linear: it chooses each mark on its own, and adds up what the marks mean. "
    "That favours a code with independent parts.",
    "mlp": "Its speaker and listener have one hidden layer each, and it chooses each part of a message on its own.",
}
_FALL = ("plasticity_from", "plasticity_to", "plasticity_rounds")


class NetworkOptions(Options):
    architecture: Architecture = Field("recurrent", description='"recurrent", "lstm", "transformer", "linear" or "mlp"')
    hidden: int = Field(64, ge=1, le=2048, description="units in each network; not if linear")
    embedding: int = Field(16, ge=1, le=1024, description="size of a mark's embedding; not if linear or mlp")


class LearningOptions(Options):
    """By default the annealed step size has the same mean as the constant one, so the two differ only in timing."""

    receiver_loss: Literal["reinforce", "cross_entropy"] = Field(
        "reinforce", description='"reinforce"; or "cross_entropy", where the outcome holds the right answer'
    )
    learning_rate: float = Field(0.006, ge=0, le=1, description="Adam's step size; 0 leaves it untrained")
    weight_decay: float = Field(0.0, ge=0, le=1, description="AdamW's pull of every weight towards 0")
    imitation: float = Field(1.0, ge=0, le=100, description="weight of saying what it understood")
    speaker_entropy: float = Field(0.1, ge=0, le=100, description="the speaker's first bonus for exploring")
    final_entropy: float = Field(-0.04, ge=-100, le=100, description="its last; below 0, synonyms are dropped")
    anneal_rounds: int = Field(1400, ge=1, description="rounds from the first bonus to the last")
    listener_entropy: float = Field(0.05, ge=0, le=100, description="the bonus for exploring in actions")
    informative: float = Field(0.0, ge=0, le=100, description="the bonus for messages that depend on what it knows")
    plasticity: Literal["constant", "annealed"] = Field("constant", description='or "annealed": the step size falls')
    plasticity_from: float = Field(1.9, gt=0, le=100, description="the first step size, in units of learning_rate")
    plasticity_to: float = Field(0.1, ge=0, le=100, description="the last")
    plasticity_rounds: int | None = Field(None, ge=2, examples=[500], description="of its fall, if not the whole run")

    @model_validator(mode="after")
    def _fall_fits(self) -> Self:
        for name in _FALL if self.plasticity == "constant" else ():
            if getattr(self, name) != LearningOptions.model_fields[name].default:
                raise BadInput(f'learner.{name} is set, but nothing is annealed. Set learner.plasticity = "annealed".')
        if self.plasticity_to > self.plasticity_from:
            raise BadInput("learner.plasticity_to is above learner.plasticity_from, so it would not fall. Lower it.")
        return self

    def rate(self, age: int, rounds: int) -> float:
        """The step size after `age` rounds of a run of `rounds`. It follows age alone, whatever has been achieved."""
        if self.plasticity == "constant":
            return self.learning_rate
        gone = min(age / max((self.plasticity_rounds or rounds) - 1, 1), 1)
        return self.learning_rate * (self.plasticity_from + gone * (self.plasticity_to - self.plasticity_from))

    def exploring(self, age: int) -> float:
        return self.speaker_entropy + min(age / self.anneal_rounds, 1) * (self.final_entropy - self.speaker_entropy)


class NeuralOptions(LearningOptions, NetworkOptions):
    self_prediction: float = Field(0.0, ge=0, le=100, description="weight of saying what its own listener can decode")
    recognition: float = Field(0.0, ge=0, le=100, description="weight of telling its rewarded picks from each other")
    ledger: Literal["tally", "policy"] = Field("tally", description='or "policy": drawn from its own networks')


def biases(options: LearningOptions) -> Iterator[str]:
    if not options.learning_rate:
        yield "Its learning rate is 0, so it keeps the random weights that it began with."
        return
    if options.receiver_loss == "cross_entropy":
        yield "Where it is told the right answer, it learns to give that one, by cross-entropy."
    if options.imitation:
        yield (
            f"It learns to say what it has understood (imitation {options.imitation:g}), "
            "which favours one code for both directions."
        )
    if options.informative:
        yield "It has a bonus for messages that depend on what it knows, whether or not they are heeded."
    if options.weight_decay:
        yield (
            f"Its weights decay ({options.weight_decay:g}), "
            "which favours a few rules that serve many objects over a memory of each."
        )
    first, last = options.speaker_entropy, options.final_entropy
    if first or last:
        course = f"goes from {first:g} to {last:g} over {options.anneal_rounds:,} rounds"
        yield f"Its speaker's bonus for varied messages {course if first != last else f'stays at {first:g}'}" + (
            ". Below 0, that favours one message for each object." if last < 0 else ", which keeps it trying others."
        )
    if options.plasticity == "annealed":
        span = f"its first {options.plasticity_rounds:,} rounds" if options.plasticity_rounds else "the whole run"
        yield (
            f"Its plasticity is annealed: over {span}, its step size falls in a line from {options.plasticity_from:g} "
            f"to {options.plasticity_to:g} times its learning rate. That favours the conventions that form early."
        )
