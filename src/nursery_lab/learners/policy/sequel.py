"""Where an episode goes on into the next round: what a learner recalls of the first, and what it learns from both."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.learner import Setup
from nursery_lab.core.play import NOTHING
from nursery_lab.core.spec import Sequel
from nursery_lab.learners.policy.batches import Batch, probability
from nursery_lab.learners.policy.heads import Decision, Head, move_as_input
from nursery_lab.learners.policy.senses import Senses
from nursery_lab.learners.tracing import Trace

if TYPE_CHECKING:
    from nursery_lab.learners.policy.policy import Policy

_GROUPS = ("moves", "told", "picked")


class Memory:
    """It keeps each role's last round. Where a partner makes displays, it also learns to read the outcome from them."""

    def __init__(self, setup: Setup, sequel: Sequel, senses: Senses, policy: Callable[[str, Head], "Policy"]) -> None:
        self._sequel, self._senses, self._episodes = sequel, senses, setup.episodes
        self._kept: dict[str, Arrays] = {}
        self._settles = next(at for at, step in enumerate(setup.script) if step.verb == "settle")
        shown = {role: at for at, step in enumerate(setup.script) if step.verb == "display" for role in step.heard_by}
        heads = {role: Head((move_as_input(setup, at),), parts=((0, 1),), outputs=2) for role, at in shown.items()}
        self._readers = {role: policy(f"{role} reading", head) for role, head in heads.items()}

    def _goes_on(self, role: str, trace: Trace) -> Array:
        flags: Array = trace.seen[self._sequel.flag].reshape(trace.episodes) > 0
        return flags & (len(self._kept.get(role, {}).get("episodes", ())) == trace.episodes)

    def last(self, role: str, trace: Trace) -> Trace:
        """An empty one, where no episode goes on from it."""
        kept = self._kept[role] if self._goes_on(role, trace).any() else {}
        moves, told, picked = (_under(kept, group) for group in _GROUPS)
        by_step = ({int(step): part for step, part in group.items()} for group in (moves, picked))
        return Trace(trace.episodes, moves=next(by_step), picked=next(by_step), told=told, carried=trace.carried)

    def recalled(self, decision: Decision, trace: Trace) -> Arrays:
        """Its inputs from the round before. They are blank for an episode that has just begun."""
        last, again, recalled = self.last(decision.role, trace), self._goes_on(decision.role, trace), {}
        for one in (one for one in decision.head.inputs if one.source not in ("seen", "move", "told")):
            if one.source == "repeat":
                options = trace.seen[one.key].reshape(*trace.seen[one.key].shape[:2], -1)
                same = np.zeros_like(options) if last.made is None else options == last.made[:, None]
                found = np.asarray(same.all(2, keepdims=True), np.float32)
            else:
                source: Any = one.source.removeprefix("last ")
                found = self._senses.find(replace(one, source=source), last)
            flags = again.reshape(-1, *[1] * (found.ndim - 1))
            recalled[one.name] = np.where(flags, found, NOTHING if one.marks else 0).astype(found.dtype)
        return recalled

    def experience(self, decision: Decision, trace: Trace, now: Batch) -> Iterator[Batch]:
        """Of the episodes that end in this round. No outcome follows a move that comes after the second one."""
        if not (again := self._goes_on(decision.role, trace)).any():
            return
        before, in_time = _under(self._kept[decision.role], decision.name), decision.steps[0] < self._settles
        chosen = np.where(again[:, None], before.pop("chosen"), NOTHING)
        yield Batch.own(before, chosen, now.returns + trace.told[self._sequel.first_reward] * in_time, now.answers)
        if in_time:
            yield now._replace(counts=now.counts * again)

    def notes(self, role: str, trace: Trace, wanted: Sequence[str]) -> Arrays:
        """felt: 1 for a reward, -1 for none, and 0 if it has not been told.

        reading: how likely it holds that the first round was rewarded, going by its partner's display alone.
        """
        felt = np.zeros(trace.episodes) if trace.rewards is None else np.where(trace.rewards > 0, 1, -1)
        notes: Arrays = {"felt": (felt * trace.told.get(self._sequel.known, 1)).astype(np.int8)}
        if "reading" in wanted and (display := self._display(role, trace)):
            outputs = self._readers[role].prefer(display, trace.episodes)
            notes["reading"] = probability(outputs, np.ones(trace.episodes, int)).astype(np.float16)
        return {name: part for name, part in notes.items() if name in wanted}

    def _display(self, role: str, trace: Trace) -> Arrays:
        """The partner's latest, if there has been one, as its reader's inputs."""
        inputs = self._readers[role].head.inputs if role in self._readers else ()
        latest = replace(trace, moves=trace.carried | trace.moves)
        return {one.name: self._senses.find(one, latest) for one in inputs if int(one.key) in latest.moves}

    def close_round(self, role: str, trace: Trace, played: Mapping[str, Batch], rate: float) -> None:
        again = self._goes_on(role, trace)
        if again.any() and trace.told and (display := self._display(role, self.last(role, trace))):
            won = np.where(again, trace.told[self._sequel.first_reward] > 0, NOTHING).astype(np.int32)[:, None]
            self._readers[role].update(
                Batch.own(display, won, answers=won), self._episodes, {"cross_entropy": 1.0}, rate
            )
        groups: dict[str, Any] = {group: getattr(trace, group) for group in _GROUPS}
        groups |= {name: batch.inputs | {"chosen": batch.chosen} for name, batch in played.items()}
        kept = {f"{group}/{name}": part for group, parts in groups.items() for name, part in parts.items()}
        self._kept[role] = kept | {"episodes": np.zeros(trace.episodes, bool)}

    def snapshot(self) -> Arrays:
        return {f"last/{role}/{name}": part for role, kept in self._kept.items() for name, part in kept.items()}

    def restore(self, state: Arrays) -> None:
        last = _under(state, "last")
        roles = (key.removesuffix("/episodes") for key in last if key.endswith("/episodes"))
        self._kept = {role: _under(last, role) for role in roles}


def _under(arrays: Arrays, name: str) -> Arrays:
    return {key.removeprefix(f"{name}/"): part for key, part in arrays.items() if key.startswith(f"{name}/")}
