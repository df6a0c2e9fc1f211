"""How a language changes as its speakers are replaced, and how fast a newcomer learns one that stands still."""

from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise
from statistics import fmean

import msgspec
import numpy as np

from nursery_lab.analysis.codes import Code, agreement, usual_messages
from nursery_lab.analysis.episodes import Episodes, has_targets, joined, picks
from nursery_lab.analysis.readings import Reading, Summary
from nursery_lab.analysis.trial import Trial
from nursery_lab.metrics.topsim import topsim
from nursery_lab.records.entries import SeatFacts
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record

_LAST_SHARE = 0.1
_EPISODES_AN_OBJECT = 20
_MOST_OBJECTS = 400
_LEARNED = 0.9
_STEADY_EPISODES = 500


class Generation(msgspec.Struct, frozen=True):
    """The rounds from one arrival to the next. Its figures are from the last of them, as means over its speakers.

    distinct: the share of objects that have a message of their own. kept: that have the last generation's message.
    """

    rounds: tuple[int, int]
    newcomers: list[str]
    success: float
    topsim: float | None
    distinct: float
    kept: float | None


def read(record: Record, trial: Trial | None) -> Reading | None:
    seats, training = record.manifest.seats, Interactions.of(record, "training")
    if not (record.catalogue and has_targets(record, "training")):
        return None
    starts = sorted({facts.arrives for facts in seats.values() if facts.arrives < len(training.rounds)})
    batch, objects = record.manifest.experiment["schedule"]["batch"], len(record.catalogue.held_out)
    found, before = [], dict[str, Code]()
    for start, end in pairwise([*starts, len(training.rounds)]):
        wanted = max(round(_LAST_SHARE * (end - start)), -(-_EPISODES_AN_OBJECT * objects // batch))
        spoken: dict[str, list[Episodes]] = defaultdict(list)
        for lane, episodes in picks(record, training.select(rounds=range(max(end - wanted, (start + end) // 2), end))):
            spoken[lane.cast[lane.talk.sender]] += [episodes] * (not lane.head.deal)
        if said := {seat: joined(some) for seat, some in spoken.items() if some}:
            codes = {seat: usual_messages(episodes) for seat, episodes in said.items()}
            found.append(_generation(record, (start, end), said, codes, before))
            before = codes
    if len(found) < 2:
        return None
    first, last = found[0], found[-1]
    measures = {"first_success": first.success, "last_success": last.success}
    lines = [f"Over {len(found)} generations, their last success went from {first.success:.2f} to {last.success:.2f}."]
    if first.topsim is not None and last.topsim is not None:
        measures |= {
            "first_topsim": first.topsim,
            "last_topsim": last.topsim,
            "topsim_gain": last.topsim - first.topsim,
        }
        lines.append(f"Topsim went from {first.topsim:.2f} to {last.topsim:.2f}.")
    if kept := [one.kept for one in found if one.kept is not None]:
        measures["kept"] = fmean(kept)
        lines.append(f"From one to the next, {fmean(kept):.0%} of the objects kept their message.")
    lineages = _lineages(seats)
    facts = {"generations": msgspec.to_builtins(found), "lineages": lineages}
    summary = Summary(title="Generations", lines=lines, measures=measures, facts=facts)
    return Reading(summary, detail={"generations": found, "lineages": lineages})


def _generation(
    record: Record, rounds: tuple[int, int], said: dict[str, Episodes], codes: dict[str, Code], before: dict[str, Code]
) -> Generation:
    """A speaker's code is the message that it sent most often for each object, since it was still exploring."""
    assert record.catalogue
    seats, meanings = record.manifest.seats, record.catalogue.objects.codes
    some = ({one: code[one] for one in sorted(code)[:: -(-len(code) // _MOST_OBJECTS)]} for code in codes.values())
    scores = (topsim(meanings[list(code)], np.array(list(code.values())), permutations=0).value for code in some)
    earlier = ((code, before.get(seat) or before.get(seats[seat].elder or "")) for seat, code in codes.items())
    same = [one for now, then in earlier if then for one in agreement(now, then).values()]
    return Generation(
        rounds=rounds,
        newcomers=[seat for seat, facts in seats.items() if facts.arrives == rounds[0]],
        success=float(np.concatenate([episodes.success for episodes in said.values()]).mean()),
        topsim=fmean(values) if (values := [score for score in scores if score is not None]) else None,
        distinct=fmean(len({*code.values()}) / len(code) for code in codes.values()),
        kept=fmean(same) if same else None,
    )


def _lineages(seats: dict[str, SeatFacts]) -> list[list[str]]:
    """Each founder, and those that took its place in turn."""
    heirs = {facts.elder: seat for seat, facts in seats.items() if facts.elder}
    lines = [[seat] for seat, facts in seats.items() if not facts.elder]
    for line in lines:
        while line[-1] in heirs:
            line.append(heirs.pop(line[-1]))
    return lines


def read_teaching(record: Record, trial: Trial | None) -> Reading | None:
    """Of the last listener, from its arrival, where all that it has heard is a committed speaker."""
    manifest, training = record.manifest, Interactions.of(record, "training")
    latest = max(facts.arrives for facts in manifest.seats.values())
    newest = (seat for seat, facts in manifest.seats.items() if facts.arrives == latest)
    pupils = [seat for seat in newest if seat not in manifest.experiment["schedule"]["committed"]]
    if len(pupils) != 1 or not has_targets(record, "training"):
        return None
    start, rounds = manifest.seats[pupils[0]].arrives, []
    for lane, episodes in picks(record, training.select(rounds=range(start, len(training.rounds)))):
        if lane.cast[lane.talk.receiver] == pupils[0]:
            if lane.cast[lane.talk.sender] not in lane.head.frozen:
                return None
            rounds.append((len(episodes), int(episodes.success.sum())))
    if not rounds:
        return None
    heard, right = np.vstack([[0, 0], np.cumsum(rounds, axis=0)]).T.tolist()
    since = [max(bisect_right(heard, count - _STEADY_EPISODES) - 1, 0) for count in heard[1:]]
    recent = [(right[at] - right[first]) / (heard[at] - heard[first]) for at, first in enumerate(since, 1)]
    measures = {"teachability": right[-1] / heard[-1], "last_success": recent[-1]}
    reached = f"It never reached {_LEARNED}, and ended at {recent[-1]:.2f}."
    steady = (
        count for count, share in zip(heard[1:], recent, strict=True) if share >= _LEARNED and count >= _STEADY_EPISODES
    )
    if needed := next(steady, None):
        measures["episodes_to_learn"] = needed
        reached = f"It reached {_LEARNED} after {needed:,} episodes, and ended at {recent[-1]:.2f}."
    mean = f"Over its first {heard[-1]:,} episodes, a fresh listener got {measures['teachability']:.2f} of the targets."
    return Reading(Summary(title="Teachability", lines=[mean, reached], measures=measures))
