"""The `neural` learner's settings, and what they favour."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from nursery_lab.core.options import Options

_BUILT = {
    "recurrent": "Its speaker and listener are recurrent networks, so a mark's meaning can depend on those before it.",
    "linear": "Its speaker and listener are linear: it chooses each mark on its own, and adds up what the marks mean. "
    "That favours a code with independent parts.",
    "transformer": "Its speaker and listener are transformers, so a mark's meaning can depend on those before it.",
}


class NeuralOptions(Options):
    architecture: Literal["recurrent", "linear", "transformer"] = Field(
        "recurrent", description='or "linear", "transformer"'
    )
    hidden: int = Field(64, ge=1, le=2048, description="units in the speaker, and in the listener; not if linear")
    embedding: int = Field(16, ge=1, le=1024, description="size of a mark's embedding")
    learning_rate: float = Field(0.006, ge=0, le=1, description="Adam's step size; 0 leaves it untrained")
    weight_decay: float = Field(0.0, ge=0, le=1, description="AdamW's pull of every weight towards 0")
    imitation: float = Field(1.0, ge=0, le=100, description="weight of saying what it understood")
    speaker_entropy: float = Field(0.1, ge=0, le=100, description="the speaker's first bonus for exploring")
    final_entropy: float = Field(-0.04, ge=-100, le=100, description="its last; below 0, synonyms are dropped")
    anneal_rounds: int = Field(1400, ge=1, description="rounds from the first bonus to the last")
    listener_entropy: float = Field(0.05, ge=0, le=100, description="the listener's bonus for exploring")


class LinearOptions(NeuralOptions):
    architecture: Literal["linear"] = Field("linear", description='for another, set kind = "neural"')


class TransformerOptions(NeuralOptions):
    architecture: Literal["transformer"] = Field("transformer", description='for another, set kind = "neural"')


def biases(options: NeuralOptions) -> Iterator[str]:
    yield _BUILT[options.architecture]
    if not options.learning_rate:
        yield "Its learning rate is 0, so it keeps the random weights that it began with."
        return
    if options.imitation:
        yield (
            f"It learns to say what it has understood (imitation {options.imitation:g}), "
            "which favours one code for both directions."
        )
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
