"""The rules of play that a run's entries must show, beyond their hashes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated

import msgspec

from nursery_lab.core.play import Step
from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, Body, ledger_of

_Turn = tuple[int | None, int | None, int | None]  # round, step, lane

_MOST_ROLES = 256  # what is held for each entry grows with these
_MISMATCH = "what the learner received is not what was committed"


class _Scripted(msgspec.Struct):
    script: Annotated[tuple[Step, ...], msgspec.Meta(max_length=100_000)]
    test_script: Annotated[tuple[Step, ...], msgspec.Meta(max_length=100_000)] = ()


@dataclass
class _Lane:
    """due: for each role, the turns whose messages it has yet to hear. heard: turns that need interpreting."""

    scene: Body
    steps_played: int = 0
    last_delivery: Body | None = None
    due: dict[str, list[_Turn]] = field(default_factory=lambda: defaultdict(list))
    heard: list[_Turn] = field(default_factory=list)


def _turn(body: Body) -> _Turn:
    return body.round, body.step, body.lane


def _require(holds: object, body: Body, otherwise: str) -> None:
    if not holds:
        raise Fault(body.log, body.seq, otherwise)


class Protocol:
    """Follows a run entry by entry. It holds only the turns that are not yet complete."""

    lead = WORLD_LOG
    body = Body

    def __init__(self) -> None:
        self._script: tuple[Step, ...] = ()
        self._scripts = _Scripted(())
        self._round = -1
        self._lanes: dict[int | None, _Lane] = {}
        self._unanswered: dict[_Turn, Body] = {}  # deliveries that wait for their note
        self._unmoved: dict[_Turn, Body] = {}  # notes that wait for their message or action
        self._untold: set[tuple[str | None, int]] = set()  # seats, and the outcomes that they are owed
        self._ledger_rounds: dict[str, int] = {}
        self._retries: Counter[_Turn] = Counter()  # repeated deliveries, less the refusals that call for one
        self._mismatch: Body | None = None
        self._seal: Body | None = None
        self._checks: dict[str, tuple[str | None, Callable[[Body, Sequence[Body]], None]]] = {
            "scene": (WORLD_LOG, self._scene),
            "delivery": (WORLD_LOG, self._delivery),
            "intention": (None, self._note),
            "interpretation": (None, self._note),
            "requests": (None, self._consulting),
            "reply": (None, self._consulting),
            "diagnoses": (None, self._consulting),
            "message": (CHANNEL_LOG, self._move),
            "edit": (CHANNEL_LOG, self._edit),
            "edited": (CHANNEL_LOG, self._edit),
            "refusal": (CHANNEL_LOG, self._refusal),
            "action": (WORLD_LOG, self._move),
            "outcome": (WORLD_LOG, self._outcome),
            "lexicon": (None, self._dated),
            "snapshot": (RUN_LOG, self._snapshot),
            "seal": (RUN_LOG, self._sealed),
        }

    def check(self, body: Body, data: bytes | None, named: Sequence[Body]) -> None:
        if self._mismatch and body.log == WORLD_LOG:
            raise Fault(WORLD_LOG, self._mismatch.seq, f"{_MISMATCH}, and play went on")
        if known := self._checks.get(body.kind):
            log, check = known
            _require(body.log == (log or ledger_of(str(body.seat))), body, "its kind does not belong in this log")
            check(body, named)
        elif body.log == RUN_LOG and body.seq == 0:
            try:
                self._scripts = msgspec.json.decode(data or b"", type=_Scripted)
            except (ValueError, RecursionError) as error:
                raise Fault(RUN_LOG, 0, f"the manifest has no script: {error}") from None
            steps = (*self._scripts.script, *self._scripts.test_script)
            _require(all(len(step.heard_by) <= _MOST_ROLES for step in steps), body, "it has too many roles")

    def finish(self) -> list[str]:
        seal = self._seal
        if self._mismatch and not (seal and seal.ending == "invalid"):
            raise Fault(WORLD_LOG, self._mismatch.seq, _MISMATCH)
        finished = seal is not None and seal.ending == "finished"
        if seal and finished:
            self._end_round(seal)
        # Play that was cut short may leave turns open, in its last round only.
        for body in (*self._unanswered.values(), *self._unmoved.values()):
            _require(not finished and body.round == self._round, body, "its turn has no note, or no move")
        for (number, step, _), count in self._retries.items():
            if count > 0 or finished or number != self._round:
                raise Fault(CHANNEL_LOG, None, f"in round {number}, step {step}, retries and refusals do not pair up")
        warnings = [f"the run was sealed as {seal.ending}: {seal.reason}"] if seal and not finished else []
        return warnings + ([f"at {WORLD_LOG} entry {self._mismatch.seq}, {_MISMATCH}"] if self._mismatch else [])

    def _sealed(self, body: Body, _: Sequence[Body]) -> None:
        _require(body.ending, body, "it does not say how play ended")
        self._seal = body

    def _snapshot(self, body: Body, _: Sequence[Body]) -> None:
        _require({*(body.states or {}).values()} <= {None, *body.blobs}, body, "a state is not among its blobs")

    def _end_round(self, body: Body) -> None:
        whole = all(lane.steps_played == len(self._script) for lane in self._lanes.values())
        _require(whole and not self._untold, body, "the round before it skipped a step, or withheld an outcome")

    def _scene(self, body: Body, _: Sequence[Body]) -> None:
        _require(body.lane is not None and 0 < len(body.cast or ()) <= _MOST_ROLES, body, "it has no lane, or no cast")
        _require(body.phase == ("probes" if body.probe else "training"), body, "its phase does not fit its probe")
        earlier = self._lanes.get(body.lane)
        if body.round != self._round or not self._lanes or (earlier and earlier.scene.round == body.round):
            _require(body.round == self._round + 1, body, "the round does not advance by one")
            self._end_round(body)
            self._round += 1
            self._begin_script(body)
        self._lanes[body.lane] = _Lane(body, due=earlier.due) if earlier and not body.probe else _Lane(body)

    def _begin_script(self, scene: Body) -> None:
        script = (self._scripts.test_script if scene.probe else ()) or self._scripts.script
        if script is not self._script:
            self._script, self._lanes = script, {}

    def _next_step(self, body: Body) -> tuple[_Lane, Step]:
        lane = self._lanes.get(body.lane)
        if lane is None or (body.round, body.step) != (lane.scene.round, lane.steps_played):
            raise Fault(body.log, body.seq, "it is out of turn")
        _require(lane.steps_played < len(self._script), body, "it comes after the script's last step")
        if (last := lane.last_delivery) and self._script[last.step or 0].verb == "act":
            acted = _turn(last) not in self._unanswered and _turn(last) not in self._unmoved
            _require(acted, body, "it comes before the action of an earlier step")
        lane.steps_played += 1
        return lane, self._script[lane.steps_played - 1]

    def _delivery(self, body: Body, named: Sequence[Body]) -> None:
        _require(body.declared, body, "it does not say what was to be delivered")
        heard = () if body.lane is None else tuple(message.data for message in named)
        if body.declared != body.received or body.heard != heard:
            self._mismatch = body
        if body.lane is None:
            told = {(body.seat, outcome.seq) for outcome in named if outcome.kind == "outcome"}
            owed = 0 < len(told) == len(named) and told <= self._untold
            _require(owed, body, "it delivers something other than the outcomes that its seat is owed")
            _require(body.round == self._round, body, "it is out of turn")
            self._untold -= told
            return
        last = self._lanes[body.lane].last_delivery if body.lane in self._lanes else None
        if last and _turn(last) == _turn(body):
            same = (last.seat, last.refs, last.declared) == (body.seat, body.refs, body.declared)
            _require(same, body, "a retry got another input")
            _require(_turn(body) in self._unanswered, body, "it repeats a turn that was already answered")
            self._count_retry(body, 1)
            return
        lane, step = self._next_step(body)
        _require(step.verb != "settle", body, "it is out of turn")
        holder = (lane.scene.cast or {}).get(step.role)
        _require(holder and body.seat == holder, body, "its seat does not hold the step's role")
        kind = "edited" if lane.scene.edit else "message"
        due = [(kind, turn) for turn in lane.due.pop(step.role, [])]
        _require([(m.kind, _turn(m)) for m in named] == due, body, "it does not deliver the messages that were due")
        for role in step.heard_by if step.sends else ():
            lane.due[role].append(_turn(body))
        if named:
            lane.heard.append(_turn(body))
        lane.last_delivery = self._unanswered[_turn(body)] = body

    def _refusal(self, body: Body, _: Sequence[Body]) -> None:
        if not body.final:
            self._count_retry(body, -1)

    def _count_retry(self, body: Body, change: int) -> None:
        self._retries[_turn(body)] += change
        if not self._retries[_turn(body)]:
            del self._retries[_turn(body)]

    def _dated(self, body: Body, _: Sequence[Body]) -> None:
        """A note's round is fixed by its turn, so the notes around a lexicon entry fix that entry's."""
        if body.round is None or not self._ledger_rounds.get(body.log, 0) <= body.round <= self._round + 1:
            raise Fault(body.log, body.seq, "its round is out of order in its ledger")
        self._ledger_rounds[body.log] = body.round

    def _note(self, body: Body, named: Sequence[Body]) -> None:
        delivery = self._unanswered.pop(_turn(body), None)
        if delivery is None or delivery.seat != body.seat:
            raise Fault(body.log, body.seq, "it is a note on a turn that its seat was not given")
        _require(body.refs == delivery.refs, body, "it does not name what was delivered")
        _require(bool(body.refs) == (body.kind == "interpretation"), body, "its kind does not fit what was delivered")
        self._dated(body, named)
        if self._script[body.step or 0].verb != "reflect":
            self._unmoved[_turn(body)] = body

    def _consulting(self, body: Body, named: Sequence[Body]) -> None:
        delivery = self._unanswered.get(_turn(body))
        _require(delivery and delivery.seat == body.seat, body, "it belongs to no turn that its seat has open")
        due = [("requests", body.log, _turn(body))] if body.kind == "reply" else []
        _require([(one.kind, one.log, _turn(one)) for one in named] == due, body, "it does not name its request")

    def _move(self, body: Body, named: Sequence[Body]) -> None:
        note = self._unmoved.pop(_turn(body), None)
        _require(note and list(named) == [note] and note.seat == body.seat, body, "it does not name its sender's note")
        step = self._script[body.step or 0]
        _require(step.sends == (body.kind == "message"), body, "its step asks for another move")
        _require(not step.sends or body.channel == step.channel, body, "its step uses another channel")

    def _edit(self, body: Body, named: Sequence[Body]) -> None:
        """An `edit` says how a message was changed, and the `edited` after it holds what was delivered."""
        due = [(kind, _turn(body)) for kind in (("message",) if body.kind == "edit" else ("message", "edit"))]
        _require([(source.kind, _turn(source)) for source in named] == due, body, "it does not name its original")

    def _outcome(self, body: Body, named: Sequence[Body]) -> None:
        lane, step = self._next_step(body)
        interpreted = [_turn(note) for note in named if note.kind == "interpretation"]
        _require(step.verb == "settle", body, "it is out of turn")
        _require(interpreted == lane.heard, body, "it does not follow every interpretation of its episodes")
        lane.heard = []
        if not lane.scene.probe:
            self._untold |= {(seat, body.seq) for seat in (lane.scene.cast or {}).values()}
