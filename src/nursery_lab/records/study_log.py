"""The rules that a study's log must keep, and what a log that keeps them says."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from nursery_lab.evidence.faults import Fault
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.records.study_entries import MOST_RUNS, Plan, Registration, Slot, StudyBody

T = TypeVar("T")


class Logged(NamedTuple):
    body: StudyBody
    data: bytes | None


class StudyLog:
    """The verifier hands it each entry. Nothing here may be believed unless that verifier accepted the folder."""

    lead = RUN_LOG
    body = StudyBody
    head: StudyBody
    registration: Registration

    def __init__(self) -> None:
        self.plans: list[tuple[StudyBody, Plan]] = []
        self.results: dict[Slot, Logged] = {}
        self.pauses: dict[Slot, StudyBody] = {}
        self.restarted: list[Slot] = []
        self.resumptions: list[StudyBody] = []
        self.seal: StudyBody | None = None
        self._unsigned: StudyBody | None = None

    @property
    def plan(self) -> Plan:
        return self.plans[-1][1]

    def check(self, body: StudyBody, data: bytes | None, named: Sequence[StudyBody]) -> None:
        _require(body.log == RUN_LOG, body, "a study has no log but run")
        _require(self.plans or body.kind == "manifest", body, "it comes before the plan")
        self._unsigned = None if body.kind in ("heads", "seal") else self._unsigned or body
        match body.kind:
            case "manifest":
                _require(body.subject == "study", body, "it is not a study's manifest")
                self.head, self.registration = body, _holding(body, data, Registration)
                self._adopt(body, self.registration.plan)
            case "amendment":
                self._amend(body, _holding(body, data, Plan))
            case "run" | "check" | "paused":
                self._fill(body, data)
            case "resumed":
                self.resumptions.append(body)
            case "seal":
                for slot in self.plan.slots():
                    _require(slot in self.results, body, f"the study was sealed without the run of {slot}")
                self.seal = body

    def finish(self) -> list[str]:
        if self._unsigned:  # a study signs each entry as it stores it, so a crash leaves no such tail
            raise Fault(RUN_LOG, self._unsigned.seq, "no checkpoint signs it")
        return [f"the run of {slot} was begun, set aside, and played anew" for slot in self.restarted]

    def _adopt(self, body: StudyBody, plan: Plan) -> None:
        _require(plan.size <= MOST_RUNS, body, f"its plan has more than {MOST_RUNS:,} runs")
        named = {blob for condition in plan.conditions.values() for blob in condition.files.values()}
        _require(named <= set(body.blobs), body, "its plan needs a file that it does not name")
        self.plans.append((body, plan))

    def _amend(self, body: StudyBody, plan: Plan) -> None:
        _require(body.why, body, "the amendment gives no reason")
        _require(body.known == len(self.results), body, f"{len(self.results)} results were known, not {body.known}")
        if breach := first_breach(self.plan, plan, self.results.keys() | self.pauses.keys()):
            raise Fault(RUN_LOG, body.seq, f"the amendment {breach}")
        self._adopt(body, plan)

    def _fill(self, body: StudyBody, data: bytes | None) -> None:
        slot = body.slot
        _require(self.plan.has(slot), body, f"the run of {slot} was added: the plan has no such run")
        _require(slot not in self.results, body, f"the run of {slot} already has a result")
        begun = self.pauses.pop(slot, None)
        if begun and begun.origin and body.origin and body.origin != begun.origin:
            self.restarted.append(slot)
        if body.kind == "paused":
            self.pauses[slot] = msgspec.structs.replace(body, origin=body.origin or (begun.origin if begun else None))
            return
        _require((body.kind == "check") == bool(self.plan.check), body, "this study has no results of that kind")
        if body.kind == "run" and body.disposition != "failed":
            whole = body.disposition and body.key and body.origin and body.checkpoint
            _require(whole, body, "it lacks the run's disposition, key, origin or checkpoint")
        self.results[slot] = Logged(body, data)


def first_breach(old: Plan, new: Plan, begun: Collection[Slot]) -> str | None:
    """How a new plan would drop or relabel runs that have been `begun`, if it would."""
    if (old.stage, old.check) != (new.stage, new.check):
        return "changes the study's stage or check"
    for slot in sorted(begun):
        if not new.has(slot):
            return f"drops the run of {slot}"
    for name in sorted({slot.condition for slot in begun}):
        was, now = old.conditions[name], new.conditions[name]
        if (was.experiment, was.files) != (now.experiment, now.files):
            return f"changes the settings of {name:.80}, which has runs"
    return None


def _holding(body: StudyBody, data: bytes | None, form: type[T]) -> T:
    try:
        return msgspec.json.decode(data or b"", type=form)
    except (ValueError, RecursionError) as error:
        raise Fault(RUN_LOG, body.seq, f"its data is not a plan: {error}") from None


def _require(holds: object, body: StudyBody, otherwise: str) -> None:
    if not holds:
        raise Fault(body.log, body.seq, otherwise)
