"""Fits a prompt to the window.

The oldest episodes go first, down to the last. Then the ledger loses its glosses and earlier hypotheses. The
contract, the ledger's present claims and the turn itself are never cut.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nursery_lab.core.errors import BadInput
from nursery_lab.core.retelling import NOW
from nursery_lab.models.requests import Prompt, estimate_prompt, estimate_tokens

_LEFT_OUT = "Earlier episodes are left out."


@dataclass(frozen=True)
class Context:
    """What a model is shown before the turn. `episodes` has the lines of each, oldest first."""

    setting: Sequence[str]
    episodes: Sequence[Sequence[str]] = ()
    ledger: Sequence[str] = ()
    brief_ledger: Sequence[str] = ()

    def fitted(self, frame: Prompt, now: Sequence[str], room: int) -> Prompt:
        """`frame` with its user text, in at most `room` tokens."""
        for ledger in (self.ledger, self.brief_ledger):
            least = estimate_prompt(replace(frame, user=self._text(1, ledger, now)))
            if least <= room:
                spare, kept = room - least, 1
                for episode in reversed(self.episodes[:-1]):
                    if (spare := spare - estimate_tokens("\n".join(episode)) - 2) < 0:
                        break
                    kept += 1
                return replace(frame, user=self._text(kept, ledger, now))
        raise BadInput(
            f"the contract, the ledger and this turn need about {least:,} tokens, and the window leaves {room:,}. "
            "Run the model with a larger window, and set learner.context_tokens to it"
        )

    def _text(self, kept: int, ledger: Sequence[str], now: Sequence[str]) -> str:
        past = [_LEFT_OUT] * (kept < len(self.episodes)) + ["\n".join(lines) for lines in self.episodes[-kept:]]
        parts = {"# Setting": "\n".join(self.setting), "# Past episodes": "\n\n".join(past)}
        parts |= {"# Your ledger": "\n".join(ledger), NOW: "\n".join(now)}
        return "\n\n".join(f"{heading}\n{text}" for heading, text in parts.items() if text)
