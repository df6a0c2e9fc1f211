"""The `llm` learner on a carrier of signs."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from nursery_lab.core import seeds
from nursery_lab.core.arrays import Array, Arrays, pack, unpack
from nursery_lab.core.consulting import system_text
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.lexicon import Claim, Term, Use
from nursery_lab.core.play import Step
from nursery_lab.core.retelling import Retelling
from nursery_lab.core.signs import medium_of
from nursery_lab.core.signs.medium import Medium
from nursery_lab.learners.llm import actions, contract
from nursery_lab.learners.llm.attempts import Attempts
from nursery_lab.learners.llm.canvas import wording
from nursery_lab.learners.llm.canvas.forms import Forms, Met
from nursery_lab.learners.llm.context import Context
from nursery_lab.learners.llm.learner import Llm
from nursery_lab.learners.llm.lexicon import Hypothesis
from nursery_lab.models.requests import Prompt, Tool, estimate_prompt, estimate_tokens
from nursery_lab.models.seat_options import SeatOptions

_CALL_WRAPPING = 30  # tokens around a call's arguments


class Painter(Llm):
    """A language model that writes out each form that it sends, and is shown each that it receives."""

    makes_signs = True

    def __init__(self, setup: Setup, options: SeatOptions) -> None:
        super().__init__(setup, options)
        self._medium = _medium(setup)
        self._forms = Forms(self._medium, [])
        self._setting = contract.setting(setup, private_names=options.private_names)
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
        if (
            call := _CALL_WRAPPING + form + max(estimate_tokens(json.dumps(one)) for one in calls)
        ) > options.reply_tokens:
            raise BadInput(
                f"learner.reply_tokens is {options.reply_tokens}, but a call that holds a whole form can take {call}. "
                "Raise it, or make the channel's forms smaller."
            )
        system, episode = system_text(cls.prompts(setup, options)), 40 + 14 * choices + form
        frames = (Prompt(system, "\n".join([*learner._setting, *actions.in_words(tool)]), tool) for tool in tools)
        first, room = max(map(estimate_prompt, frames)) + episode, options.context_tokens - options.most_tokens
        if first + episode > room:
            raise BadInput(
                f"learner.context_tokens is {options.context_tokens}, but a turn with its forms needs about "
                f"{first + episode + options.most_tokens}. Run the model with a larger window."
            )
        return first, min(first + options.memory * setup.rounds * setup.episodes * (episode + form), room)

    def _tool(self, step: Step, choices: int) -> Tool:
        return wording.tool_for(step.verb, self._medium, choices, self._retelling.features)

    def begin(self, live: Sequence[int]) -> list[Attempts]:
        opened = super().begin(live)
        return [Attempts(one.episode, one.tool, partial(wording.fault_in, one.tool, self._medium)) for one in opened]

    def prompt(self, frame: Prompt, one: Attempts, room: int) -> Prompt:
        turn, context = self.turn, Context(self._setting)
        if self.options.memory:
            lines = partial(self._memory.lexicon.lines, self._retelling.features)
            whole, brief = ([*self._forms.key(), *lines(brief=brief)] for brief in (False, True))
            context = Context(self._setting, self._memory.episodes, whole, brief)
        now = [*self._episodes[turn.role][one.episode].lines, *self._retelling.turn(turn, one.episode)]
        return context.fitted(frame, [*now, "", *actions.in_words(one.tool), *filter(None, [one.notice])], room)

    def _public(self) -> Array | None:
        if self.turn.verb != "speak":
            return super()._public()
        forms = self._medium.blank(self.turn.episodes)
        for one in self.attempts:
            if one.arguments:
                forms[one.episode] = self._medium.parse(one.arguments["form"])
        return self._medium.normal(forms)  # so that it remembers what its partner got

    def conclude(self) -> None:
        turn, public, lexicon = self.turn, self._public(), self._memory.lexicon
        assert public is not None
        use: Use = "speaking" if turn.verb == "speak" else "listening"
        for one in self.attempts:
            episode, move = self._episodes[turn.role][one.episode], public[one.episode]
            form = move if use == "speaking" else turn.inbox[-1].content[one.episode]
            episode.lines += [*self._retelling.turn(turn, one.episode), self._what_was_done(move)]
            if turn.frozen:
                continue
            for seen in turn.observation.values():
                if seen.shape[-1] == len(self._retelling.features):
                    lexicon.see(seen[one.episode].reshape(-1, seen.shape[-1]))
            if one.arguments and not self._medium.is_blank(form[None])[0]:
                term = Term((self._forms.mark_for(form, use, self.rounds_played),))
                entry = lexicon.enter(use, term, self._hypothesis(one.arguments))
                episode.staked.append((entry, entry.hypotheses[-1]))

    def _what_was_done(self, move: Array) -> str:
        if move.ndim:
            return f"You sent: {wording.shown(self._medium, move)}"
        return f"You chose: {move + 1 if move >= 0 else 'nothing'}"

    def _hypothesis(self, given: dict[str, Any]) -> Hypothesis:
        gloss = " ".join(f"{key.capitalize()}: {given[key]}" for key in ("observed", "inferred") if given.get(key))
        features = self._features(given.get("features", ()))
        return Hypothesis(features, float(given["confidence"]), gloss, rounds=(self.rounds_played,) * 2)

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
