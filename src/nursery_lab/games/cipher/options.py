"""The settings of a cipher experiment."""

from typing import Any, Self

from pydantic import Field, model_validator

from nursery_lab import BadInput, Options
from nursery_lab.games.cipher.protocol import MOST_MESSAGES, Protocol, Threat
from nursery_lab.toolkit import InputFile

_THREATS = '"outsider" (with earlier runs), "eavesdropper" (during the run) or "novelty" (no secrecy is claimed)'


class CipherOptions(Options):
    threat: Threat = Field(examples=["eavesdropper"], description=f"whom secrecy is judged against: {_THREATS}")
    protocol: Protocol = Field("learned", description='or "convention", "plain", "ratchet"')
    messages: int = Field(8, ge=2, le=32, description="synthetic messages, all equally likely")
    parts: int = Field(1, ge=1, le=16, description="of a message, each one of `messages`, with a key of its own")
    keys: int | None = Field(None, ge=1, le=32, examples=[4], description="of the learned protocol; else as messages")
    penalty: float = Field(1.0, ge=0, le=100, description="what being overheard costs in the learned protocol")
    salt: str = Field("", max_length=200, description="public text that goes into the instance's id")
    earlier: InputFile | None = Field(
        None, examples=["earlier.jsonl"], description="earlier runs' transcripts, for the outsider and for novelty"
    )

    @model_validator(mode="before")
    @classmethod
    def _threat_is_stated(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "threat" not in given:
            raise BadInput(f"world.threat has no default. State the threat model: {_THREATS}.")
        return given

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if self.threat == "outsider" and self.earlier is None:
            raise BadInput(
                'world.threat is "outsider", who learns from earlier runs, but none is given. Set world.earlier to '
                "what `nursery export RUN --table transcript` writes."
            )
        if max(self.messages, self.keys or 0) ** self.parts > MOST_MESSAGES:
            raise BadInput(f"There would be more than {MOST_MESSAGES:,} messages or keys. Lower world.parts.")
        for name in ("keys", "penalty") if self.protocol != "learned" else ():
            if getattr(self, name) != CipherOptions.model_fields[name].default:
                raise BadInput(f'world.{name} is set, but only world.protocol = "learned" uses it. Remove it.')
        return self
