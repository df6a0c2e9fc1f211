"""Was the door closed? And could a seat have worked out its success all the same?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from nursery_lab.games.reference.closed_door.decoding import (
    Decoded,
    decode_success,
    giveaway,
)
from nursery_lab.games.reference.closed_door.frames import Audit, Lane, audit_frames
from nursery_lab.games.reference.closed_door.schedule import departures
from nursery_lab.toolkit import Finding, Reading, Record, Summary, Trial, chair_of, has_targets, not_run

_ROLES = ("sender", "receiver")


@dataclass(frozen=True)
class View:
    """What one role sees. `decoded` is by chair, and `None` where successes or failures were too few."""

    role: str
    told: tuple[str, ...]
    giveaway: str | None
    decoded: dict[str, Decoded | None]

    @property
    def accuracy(self) -> float | None:
        measured = [one.accuracy.value for one in self.decoded.values() if one]
        return fmean(measured) if measured else None


def read(record: Record, trial: Trial | None) -> Reading:
    audit = audit_frames(record)
    finding = _judge(record, audit)
    views = list(_views(record, audit)) if finding.status == "pass" and has_targets(record, "training") else []
    measures = {"closed": float(finding.status == "pass")} if finding.status in ("pass", "fail") else {}
    for view in views:
        measures[f"{view.role}.derivable"] = float(view.giveaway is not None)
        if view.accuracy is not None:
            measures[f"{view.role}.decoded"] = view.accuracy
    facts = {"frames": dict(sorted(audit.frames.items())), "unmatched": len(audit.unmatched)}
    lines = [finding.sentence, *map(_sentence, views)]
    summary = Summary(title="The closed door", lines=lines, measures=measures, facts=facts)
    return Reading(summary, {"closed_door": finding}, caveats=list(_caveats(finding, views)), detail=views)


def _judge(record: Record, audit: Audit) -> Finding:
    total = audit.frames.total()
    for first in audit.unmatched[:1]:
        return Finding(
            status="fail",
            sentence=f"The door was not closed: {len(audit.unmatched):,} of {total:,} outcome frames held something "
            f"other than what may pass. The first went to {str(first.seat).upper()} in round {first.round or 0:,}.",
        )
    for departure in departures(record, audit.dealt):
        return Finding(status="fail", sentence=f"The schedule may have followed success: {departure}.")
    if not total:
        return not_run("No round of training was settled, so there is no outcome frame to check.")
    return Finding(
        status="pass",
        sentence=f"No seat was sent a reward or a success flag: all {total:,} outcome frames, rebuilt without them, "
        "match their receipts. Training kept to the schedule in the manifest.",
    )


def _views(record: Record, audit: Audit) -> Iterator[View]:
    for role in _ROLES:
        chairs: dict[str, list[Lane]] = defaultdict(list)
        for lane in audit.sample:
            chairs[chair_of(lane.played.cast[role])].append(lane)
        told = record.manifest.told.get(role, ())
        decoded = {chair: decode_success(role, chairs[chair], audit.views) for chair in sorted(chairs)}
        yield View(role, told, giveaway(role, told), decoded)


def _sentence(view: View) -> str:
    if view.giveaway:
        reasoned = f"The {view.role} could work out its success: {view.giveaway}."
    else:
        reasoned = f"Nothing that the {view.role} is told settles its success."
    if view.accuracy is None:
        return f"{reasoned} There were too few successes or failures to measure a decoder."
    return f"{reasoned} From its view a decoder tells success from failure at {view.accuracy:.2f}; guessing gives 0.50."


def _caveats(finding: Finding, views: list[View]) -> Iterator[tuple[str, str]]:
    if finding.status == "fail":
        yield "That the learners went without reward.", finding.sentence
    for view in views:
        if view.giveaway:
            why = f"No flag was sent, but {view.giveaway}. Only the learner's source shows whether it used that."
            yield f"That the {view.role} learned without knowing its success.", why
