"""The `llm` learner on a carrier of signs."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays, pack, unpack
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.lexicon import Claim, Term, Use
from nursery_lab.core.play import Step
from nursery_lab.core.retelling import Retelling
from nursery_lab.core.signs import medium_of
from nursery_lab.core.signs.medium import Medium
from nursery_lab.games.signs.llm import wording
from nursery_lab.games.signs.llm.forms import Forms, Met
from nursery_lab.learners.llm import actions
from nursery_lab.learners.llm.attempts import Attempts
from nursery_lab.learners.llm.learner import CALL_WRAPPING, Llm, episode_tokens
from nursery_lab.learners.llm.lexicon import Hypothesis
from nursery_lab.models.requests import Tool, estimate_tokens
from nursery_lab.models.seat_options import SeatOptions


class SignLlm(Llm):
    """A language model that writes out each form that it sends, and is shown each that it receives."""

    def __init__(self, setup: Setup, options: SeatOptions) -> None:
        super().__init__(setup, options)
        self._medium = _medium(setup)
        self._forms = Forms(self._medium, [])
        self._setting += wording.setting(self._medium, seeds.stream(setup.seed, "glyph order"))

    @classmethod
    def retelling(cls, setup: Setup, options: SeatOptions) -> Any:
        return wording.FormRetelling(Retelling.of(setup, private=options.private_names), _medium(setup))

    @classmethod
    def prompts(cls, setup: Setup, options: SeatOptions) -> dict[str, str]:
        return {wording.CONTRACT_NAME: wording.CONTRACT} | ({"framing": options.framing} if options.framing else {})

    @classmethod
    def prompt_tokens(cls, setup: Setup, options: SeatOptions) -> tuple[int, int]:
        learner, choices = cls(setup, options), setup.shapes["candidates"][0]
        tools = [learner._tool(step, choices) for step in setup.script if step.role]
        form = estimate_tokens(learner._medium.text(learner._medium.random(1, np.random.default_rng(0))[0]))
        form = max(form, learner._medium.width)  # a tokenizer may take a drawing a cell at a time
        calls = (actions.largest(tool.schema) | {"form": ""} for tool in tools)
        call = CALL_WRAPPING + form + max(estimate_tokens(json.dumps(one)) for one in calls)
        if call > options.reply_tokens:
            raise BadInput(
                f"learner.reply_tokens is {options.reply_tokens}, but a call that holds a whole form can take {call}. "
                "Raise it, or make the channel's forms smaller."
            )
        episode = episode_tokens(choices) + form
        return learner._prompt_sizes(learner._setting, tools, episode, episode + form)

    def _tool(self, step: Step, choices: int) -> Tool:
        return wording.tool_for(step.verb, self._medium, choices, self._retelling.features)

    def begin(self, live: Sequence[int]) -> list[Attempts]:
        opened = super().begin(live)
        return [Attempts(one.episode, one.tool, partial(wording.fault_in, one.tool, self._medium)) for one in opened]

    def _ledger(self, *, brief: bool) -> list[str]:
        return [*self._forms.key(), *super()._ledger(brief=brief)]

    def _public(self) -> Array | None:
        if self.turn.verb != "speak":
            return super()._public()
        forms = self._medium.blank(self.turn.episodes)
        for one in self.attempts:
            if one.arguments:
                forms[one.episode] = self._medium.parse(one.arguments["form"])
        return self._medium.normal(forms)  # so that it remembers what its partner got

    def _claimed(self, one: Attempts, move: Array | None) -> Iterator[tuple[Use, Term, Hypothesis]]:
        use: Use = "speaking" if self.turn.verb == "speak" else "listening"
        form = move if use == "speaking" else self.turn.inbox[-1].content[one.episode]
        if one.arguments and form is not None and not self._medium.is_blank(form[None])[0]:
            yield use, Term((self._forms.mark_for(form, use, self.rounds_played),)), self._hypothesis(one.arguments)

    def _said(self, message: Array) -> str:
        return wording.shown(self._medium, message)

    def learn(self) -> Sequence[Claim]:
        return [self._forms.about_form(claim) for claim in super().learn()]

    def lexicon(self) -> Sequence[Claim]:
        return [self._forms.about_form(claim) for claim in super().lexicon()]

    def snapshot(self) -> Arrays:
        return super().snapshot() | {"forms": np.frombuffer(pack(self._forms.met), np.uint8)}

    def restore(self, state: Arrays) -> None:
        super().restore(state)
        self._forms = Forms(self._medium, unpack(state["forms"].tobytes(), list[Met]))


def _medium(setup: Setup) -> Medium:
    if (medium := medium_of(setup.channels["talk"])) is None:
        raise BadInput("The llm learner does not know this carrier's forms. Use a built-in carrier of signs.")
    return medium
