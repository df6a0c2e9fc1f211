"""Do meanings move? A learner is played with its partner as that was before, on the same scenes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import msgspec
import numpy as np

from nursery_lab.analysis.audit import object_name
from nursery_lab.analysis.codes import Code, agreement, usual_messages
from nursery_lab.analysis.directions import from_to
from nursery_lab.analysis.episodes import Episodes, picks
from nursery_lab.analysis.evaluations import Evaluations
from nursery_lab.analysis.judging import Judgement, Part, by_direction, judged
from nursery_lab.analysis.readings import Reading, Summary
from nursery_lab.analysis.term_drift import follow_terms
from nursery_lab.analysis.trial import Trial, success
from nursery_lab.core.marks import mark_name
from nursery_lab.metrics.intervals import Estimate, clustered_gain
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record

_MOST_OBJECTS = 16
_MOST_AGES = 12


class Change(msgspec.Struct, frozen=True):
    """round: the rounds played before it, or before its middle if it is gradual. lost: in success, across `between`."""

    way: str
    round: int
    between: tuple[int, int]
    lost: float


@dataclass(frozen=True)
class Picture:
    """For one direction. curves: success at each of `ages`. rows: an object's message at each of `shown`."""

    ages: list[int]
    curves: dict[str, list[float]]
    shown: list[int]
    rows: dict[str, list[str]]


def read(record: Record, trial: Trial | None) -> Reading | None:
    if trial is None or len((found := Evaluations(trial)).ages) < 2:
        return None
    steps = {way: {ages: _step(trial, found, way, *ages) for ages in pairwise(found.ages)} for way in found.ways}
    changes = [
        Change(way, _locate(record, found, way, *ages), ages, -(part.estimate or 0))
        for way, parts in steps.items()
        for ages, part in parts.items()
        if part and part.status == "fail"
    ]
    (first, *_, last), early = found.ages, found.eras[0]
    codes = {way: [usual_messages(found.get(way, age, age, early)) for age in found.ages] for way in found.ways}
    measures = {
        "changes": float(len({change.between for change in changes})),
        "kept": fmean(same for some in codes.values() for same in agreement(some[0], some[-1]).values()),
        "early_scenes": fmean(float(found.get(way, last, last, early).success.mean()) for way in found.ways),
        "early_messages": fmean(float(found.get(way, first, last, early).success.mean()) for way in found.ways),
    } | ({"first_change": float(min(change.round for change in changes))} if changes else {})
    terms = follow_terms(record, trial, found)
    summary = Summary(
        title="Drift",
        lines=[*_lines(changes, measures, first), *terms.lines()],
        measures=measures | terms.measures(),
        facts={"changes": msgspec.to_builtins(changes), "terms": msgspec.to_builtins(terms.changes)},
    )
    # A slow drift loses little from one evaluation to the next, so the first also meets the last.
    spans = {way: parts | {(first, last): _step(trial, found, way, first, last)} for way, parts in steps.items()}
    stable = by_direction({way: _judge([part for part in parts.values() if part]) for way, parts in spans.items()})
    return Reading(
        summary, {"stable": stable}, detail={way: _picture(trial, found, way, codes[way]) for way in found.ways}
    )


def _step(trial: Trial, found: Evaluations, way: str, before: int, now: int) -> Part | None:
    """Does each side still manage with the other's former self? There is nothing to lose before a code works."""
    era = max(found.eras, key=lambda one: found.get(way, before, before, one).success.mean())
    old = found.get(way, before, before, era)
    if success(old).low < trial.chance + trial.thresholds.gain:
        return None
    crossed = (found.get(way, *ages, era) for ages in ((before, now), (now, before)))
    worst: Estimate = min(
        (clustered_gain(one.success.astype(float), old.success, old.units) for one in crossed),
        key=lambda gain: gain.value,
    )
    name = f"the change in success when round {before:,} meets round {now:,}"
    return trial.test(name, worst, -trial.thresholds.drift, len(old))


def _judge(parts: list[Part]) -> Judgement:
    if not parts:
        return Judgement(status="not_run", sentence="No code worked early enough for its meanings to be followed.")
    return judged(parts, "Each learner still understands its partner's former self", "Meanings changed")


def _locate(record: Record, found: Evaluations, way: str, before: int, now: int) -> int:
    """The round that best divides training into one part like the old snapshot and one like the new."""
    old, new = (usual_messages(found.get(way, age, age, found.eras[0])) for age in (before, now))
    rounds, oldness, successes = [], [], []
    between = Interactions.of(record, "training").select(rounds=range(before, now), direction=way)
    for lane, episodes in picks(record, between):
        rounds.append(lane.round)
        oldness.append(_following(episodes, old) - _following(episodes, new))
        successes.append(episodes.success.mean())
    # Where the speaker has kept its code, it was the listener that changed, and only success shows when.
    series = np.array(oldness if fmean(agreement(old, new).values()) < 0.9 else successes - np.mean(successes))
    return [*rounds, now][int(np.concatenate([[0], series.cumsum()]).argmax())]


def _following(episodes: Episodes, code: Code) -> float:
    sent = zip(episodes.object.tolist(), map(tuple, episodes.sent.tolist()), strict=True)
    return fmean(code.get(target) == message for target, message in sent)


def _lines(changes: list[Change], measures: dict[str, float], first: int) -> Iterator[str]:
    for change in sorted(changes, key=lambda one: one.round)[:6]:
        cost = f"at a cost of {change.lost:.2f} in success"
        yield f"{from_to(change.way)}, meanings changed after round {change.round:,}, {cost}."
    if not changes:
        yield "No change of meaning was found from one evaluation to the next."
    yield (
        f"On the early scenes, the last listener succeeds {measures['early_scenes']:.2f} with the last speaker, and "
        f"{measures['early_messages']:.2f} with that of round {first:,}."
    )
    yield f"Since then, {measures['kept']:.0%} of the objects have kept their message."


def _picture(trial: Trial, found: Evaluations, way: str, codes: list[Code]) -> Picture:
    ages = found.ages
    curves = {f"{era} scenes".strip() if era else "success": [(age, age, era) for age in ages] for era in found.eras}
    curves[f"messages of round {ages[0]:,}"] = [(ages[0], age, found.eras[0]) for age in ages]
    columns = sorted(set(np.linspace(0, len(ages) - 1, _MOST_AGES).round().astype(int).tolist()))
    rows = {
        object_name(number, trial.catalogue): [" ".join(map(mark_name, codes[column][number])) for column in columns]
        for number in sorted(codes[0])[:_MOST_OBJECTS]
    }
    successes = {name: [float(found.get(way, *one).success.mean()) for one in some] for name, some in curves.items()}
    return Picture(ages, successes, [ages[column] for column in columns], rows)
