"""The `llm` learner: one model call for each move, with its ledger claim in the same call."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import msgspec
import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.errors import BadInput
from nursery_lab.core.learner import Setup
from nursery_lab.core.lexicon import Claim, Term, Use
from nursery_lab.core.model_learner import system_text
from nursery_lab.core.play import NOTHING, Move, Outcome, Step
from nursery_lab.core.prose import one_line
from nursery_lab.core.retelling import Retelling, said
from nursery_lab.core.text import as_rows
from nursery_lab.learners.llm import actions, contract
from nursery_lab.learners.llm.attempts import Attempts
from nursery_lab.learners.llm.caller import Caller
from nursery_lab.learners.llm.context import Context, Room
from nursery_lab.learners.llm.faults import fault_in_move
from nursery_lab.learners.llm.lexicon import Hypothesis, Lexicon
from nursery_lab.learners.llm.memory import Episode, Memory
from nursery_lab.models.requests import Prompt, Tool, estimate_prompt, estimate_tokens
from nursery_lab.models.seat_options import SeatOptions

CALL_WRAPPING = 30  # tokens around a call's arguments


class Llm(Caller):
    """A language model on any server, with a private ledger and frozen weights."""

    schedule = {"rounds": 40, "batch": 1, "checkpoint_every": 5, "snapshot_every": 10, "test_batch": 20}

    def __init__(self, setup: Setup, options: SeatOptions) -> None:
        super().__init__(setup, options)
        self._retelling = self.retelling(setup, options)
        self._setting = contract.setting(setup, private_names=_has_private_names(setup, options))
        self._memory = Memory(Lexicon([0] * (len(self._retelling.features) + 1)))
        self._episodes: dict[str, list[Episode]] = {}  # of this round, by role
        self._steps: dict[str, int] = {}

    @classmethod
    def retelling(cls, setup: Setup, options: SeatOptions) -> Retelling:
        return Retelling.of(setup, private=_has_private_names(setup, options))

    @classmethod
    def prompts(cls, setup: Setup, options: SeatOptions) -> dict[str, str]:
        framing = {"framing": options.framing} if options.framing else {}
        return contract.contract(setup) | framing

    @classmethod
    def prompt_tokens(cls, setup: Setup, options: SeatOptions) -> tuple[int, int]:
        if not all({"symbols", "length"} <= limits.keys() or "bytes" in limits for limits in setup.channels.values()):
            raise BadInput('The llm learner needs a channel of tokens or prose. Set channel.carrier = "tokens".')
        learner, choices = cls(setup, options), setup.candidate_count or 1
        tools = [learner._tool(step, choices) for step in setup.script if step.role]
        call = CALL_WRAPPING + max(estimate_tokens(json.dumps(actions.largest(tool.schema))) for tool in tools)
        if call > options.reply_tokens:
            raise BadInput(
                f"learner.reply_tokens is {options.reply_tokens}, but the call that the model is asked for can take "
                f"{call}. Raise it; room for reasoning goes in learner.reasoning_tokens."
            )
        sent = [setup.channels[step.channel] for step in setup.script if step.sends]
        longest = episode_tokens(choices) + sum(limits.get("bytes", 0) for limits in sent)
        # A seat sees the candidates in half of its episodes, and a thing has about one feature in five.
        thing = 5 + 3 * max(len(learner._retelling.features) // 5, 1)
        usual = (
            36
            + choices * thing // 2
            + sum(limits.get("bytes", 0) // 4 + 4 * limits.get("length", 0) for limits in sent)
        )
        return learner._prompt_sizes(contract.setting(setup, private_names=True), tools, longest, usual)

    def _prompt_sizes(self, setting: Sequence[str], tools: Sequence[Tool], episode: int, kept: int) -> tuple[int, int]:
        """Of the first prompt and the last, given the tokens that an episode takes, and that it leaves in memory."""
        setup, options = self.setup, self.options
        system = system_text(self.prompts(setup, options))
        frames = (Prompt(system, "\n".join([*setting, *actions.in_words(tool)]), tool) for tool in tools)
        first, room = max(map(estimate_prompt, frames)) + episode, self._window
        if first + episode > room:
            raise BadInput(
                f"learner.context_tokens is {options.context_tokens}, but a turn needs about "
                f"{first + episode + options.most_tokens} with its reply. Run the model with a larger window."
            )
        return first, min(first + options.memory * setup.rounds * setup.episodes * kept, room)

    def _tool(self, step: Step, choices: int) -> Tool:
        return actions.tool_for(step.verb, self._limits(step), choices, self._retelling.features)

    def _limits(self, step: Step) -> dict[str, int]:
        return self.setup.channels[step.channel] if step.sends else self.setup.limits

    def begin(self, live: Sequence[int]) -> list[Attempts]:
        turn = self.turn
        if turn.step <= self._steps.get(turn.role, turn.step):  # no call of `learn` ends a test's rounds
            self._episodes[turn.role] = [Episode([f"You are the {turn.role}."]) for _ in range(turn.episodes)]
        self._steps[turn.role] = turn.step
        step = self.setup.script[turn.step]
        tool, repeats = self._tool(step, turn.choices), self._limits(step).get("max_repeats", 0)
        return [Attempts(episode, tool, partial(fault_in_move, tool, repeats)) for episode in live]

    def prompt(self, frame: Prompt, one: Attempts, room: Room) -> Prompt:
        turn, context = self.turn, Context(self._setting)
        if self.options.memory:
            context = Context(self._setting, self._memory.episodes, self._ledger(brief=False), self._ledger(brief=True))
        now = [*self._episodes[turn.role][one.episode].lines, *self._retelling.turn(turn, one.episode)]
        return context.fitted(frame, [*now, "", *actions.in_words(one.tool), *filter(None, [one.notice])], room)

    def _ledger(self, *, brief: bool) -> list[str]:
        return list(self._memory.lexicon.lines(self._retelling.features, brief=brief))

    def compose(self) -> Move:
        meaning = np.zeros((self.turn.episodes, len(self._retelling.features)), bool)
        confidence = np.zeros(self.turn.episodes, np.float16)
        for one in self.attempts:
            if one.arguments:
                meaning[one.episode, list(self._features(one.arguments.get("features", ())))] = True
                confidence[one.episode] = one.arguments.get("confidence", 0)
        return Move(self._public(), {"confidence": confidence} | ({"meaning": meaning} if meaning.size else {}))

    def _public(self) -> Array | None:
        turn, step = self.turn, self.setup.script[self.turn.step]
        if turn.verb == "reflect":
            return None
        if step.sends and "bytes" in self.setup.channels[step.channel]:
            texts = {one.episode: one_line(one.arguments["text"]) for one in self.attempts if one.arguments}
            return as_rows([texts.get(episode, "") for episode in range(turn.episodes)])
        length = (self.setup.channels[step.channel]["length"],) if step.sends else ()
        public = np.full((turn.episodes, *length), NOTHING)
        for one in self.attempts:
            if given := one.arguments:
                numbers = [int(symbol[1:]) for symbol in given["symbols"]] if step.sends else int(given["choice"])
                public[one.episode] = np.subtract(numbers, 1)
        return public

    def _features(self, names: Sequence[str]) -> tuple[int, ...]:
        return tuple(sorted(set(map(self._retelling.features.index, names))))

    def conclude(self) -> None:
        """Enter the turn in its episodes, and its claims in the lexicon."""
        turn, public, lexicon = self.turn, self._public(), self._memory.lexicon
        for one in self.attempts:
            episode, move = self._episodes[turn.role][one.episode], None if public is None else public[one.episode]
            episode.lines += [*self._retelling.turn(turn, one.episode), self._what_was_done(move, one.arguments or {})]
            if turn.frozen or contract.in_prose(self.setup):
                continue
            for seen in turn.observation.values():
                if seen.ndim > 1 and seen.shape[-1] == len(self._retelling.features):
                    lexicon.see(seen[one.episode].reshape(-1, seen.shape[-1]))
            for use, term, hypothesis in self._claimed(one, move):
                entry = lexicon.enter(use, term, hypothesis)
                episode.staked.append((entry, entry.hypotheses[-1]))

    def _claimed(self, one: Attempts, move: Array | None) -> Iterator[tuple[Use, Term, Hypothesis]]:
        heard = [
            message.content[one.episode]
            for message in self.turn.inbox
            if message.channel == self.setup.spec.talk.channel
        ]
        use: Use = "speaking" if self.turn.verb == "speak" else "listening"
        message = move if use == "speaking" else heard[-1] if heard and self.turn.verb != "display" else None
        if not (given := one.arguments) or message is None or (message < 0).any():
            return
        marks, whole = tuple(message.tolist()), self._hypothesis(given)
        yield use, Term(marks, 0 if len(marks) == 1 else None), whole
        parts = given.get("parts", ())
        for at in sorted({int(part["position"]) for part in parts}):
            features = self._features([part["feature"] for part in parts if part["position"] == at])
            yield use, Term(marks[at - 1 : at], at - 1), Hypothesis(features, whole.confidence, "", rounds=whole.rounds)

    def _hypothesis(self, given: dict[str, Any]) -> Hypothesis:
        gloss = " ".join(f"{key.capitalize()}: {given[key]}" for key in ("observed", "inferred") if given.get(key))
        features = self._features(given.get("features", ()))
        return Hypothesis(features, float(given["confidence"]), gloss, rounds=(self.rounds_played,) * 2)

    def _what_was_done(self, move: Array | None, arguments: dict[str, Any]) -> str:
        if move is None:
            return f"You noted: {json.dumps(arguments.get('inferred', ''))}"
        return f"You sent: {self._said(move)}" if move.ndim else f"You chose: {move + 1 if move >= 0 else 'nothing'}"

    def _said(self, message: Array) -> str:
        return said(message)

    def settle(self, outcome: Outcome) -> None:
        self.finish()
        worked = outcome.fields.get("success", outcome.fields.get("reward"))
        for row, episode in enumerate(self._episodes.get(outcome.role, ())):
            episode.lines += filter(None, [self._retelling.outcome(outcome, row)])
            if worked is not None:
                episode.end(worked=bool((worked[row] > 0).all()))

    def learn(self) -> Sequence[Claim]:
        self.finish()
        self.rounds_played += 1
        self._memory.close_round([episode for episodes in self._episodes.values() for episode in episodes])
        self._episodes, self._steps = {}, {}
        return self._memory.lexicon.changes()

    def lexicon(self) -> Sequence[Claim]:
        return self._memory.lexicon.claims()

    def snapshot(self) -> Arrays:
        self._memory.round, self._memory.shrink = self.rounds_played, self.shrink
        return {"memory": np.frombuffer(msgspec.json.encode(self._memory), np.uint8)}

    def restore(self, state: Arrays) -> None:
        self._memory = msgspec.json.decode(state["memory"].tobytes(), type=Memory)
        self.start_over(self._memory.round, self._memory.shrink)
        self._episodes, self._steps = {}, {}


def _has_private_names(setup: Setup, options: SeatOptions) -> bool:
    """Prose is a ceiling only if the two seats have words in common for what they see."""
    return options.private_names and not contract.in_prose(setup)


def episode_tokens(choices: int) -> int:
    """A few features for each thing, and a message of marks."""
    return 40 + 14 * choices
