"""Who understands whom, how many dialects there are, and what each says."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
import scipy

from nursery_lab.analysis.dictionaries import glossary_of
from nursery_lab.analysis.episodes import Episodes, joined, picks
from nursery_lab.analysis.judging import Finding, Status
from nursery_lab.analysis.readings import Reading, Summary
from nursery_lab.analysis.thresholds import Thresholds, stated_thresholds
from nursery_lab.analysis.trial import Trial
from nursery_lab.analysis.wording import counted
from nursery_lab.metrics.glosses import Glossary
from nursery_lab.metrics.induction import induce
from nursery_lab.metrics.intervals import LEVEL, Estimate, clustered_share
from nursery_lab.records import probes as names
from nursery_lab.records.entries import seat_order
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record

Pair = tuple[str, str]
"""A speaker and a listener."""


class Dialect(msgspec.Struct, frozen=True):
    """Agents that understanding links, directly or through others.

    success: the mean among them. cohesion: the share of their pairs that do understand each other.
    """

    seats: list[str]
    success: float
    cohesion: float
    dictionary: Glossary | None = None


def read(record: Record, trial: Trial | None) -> Reading | None:
    tests, manifest = Interactions.of(record, "probes").select(test=names.POPULATION), record.manifest
    hits: dict[Pair, list[Any]] = defaultdict(list)
    for lane in tests if record.seal and record.seal.ending == "finished" else ():
        speaker, listener = (lane.cast[role] for role in lane.talk.roles)
        hits[speaker, listener] += lane.success.tolist()
    if not hits:
        return None
    # Every one of so many intervals must hold, or a large population would split by chance alone.
    level, chance = 1 - (1 - LEVEL) / len(hits), manifest.unaided or manifest.chance or 0.0
    success = {pair: clustered_share(np.array(some), np.arange(len(some)), level) for pair, some in hits.items()}
    seats = sorted({seat for pair in hits for seat in pair}, key=seat_order)
    standing = understanding(success, chance, stated_thresholds(manifest.experiment))
    spoken: dict[str, list[Episodes]] = defaultdict(list)
    for lane, episodes in picks(record, tests):
        spoken[lane.cast[lane.talk.sender]].append(episodes)
    found = [
        msgspec.structs.replace(
            one, dictionary=_dictionary(record, [part for seat in one.seats for part in spoken[seat]])
        )
        for one in dialects(seats, success, standing)
    ]
    apart = [seat for seat in seats if not any(seat in one.seats for one in found)]
    finding = _one_code(len(seats), found, apart, standing)
    measures = {"dialects": len(found), "largest": max((len(one.seats) for one in found), default=0) / len(seats)}
    measures["success"] = fmean(one.value for pair, one in success.items() if pair[0] != pair[1])
    lines = [finding.sentence, *(_described(one) for one in found if len(found) > 1 or apart)]
    committed = {*manifest.experiment["schedule"]["committed"]}
    if to_them := [one.value for (a, b), one in success.items() if b in committed and a not in committed]:
        measures["to_committed"] = fmean(to_them)
        lines.append(f"Speaking to the committed, the others succeed {fmean(to_them):.2f}.")
    table = {a: {b: success[a, b].value for b in seats if (a, b) in success} for a in seats}
    facts = {"understanding": {a: row for a, row in table.items() if row}, "dialects": msgspec.to_builtins(found)}
    summary = Summary(title="Population", lines=lines, measures=measures, facts=facts | {"without_dialect": apart})
    tested = " and ".join(seat.upper() for seat in manifest.holders.values())
    caveat = (
        "That every pair is like the tested one.",
        f"Only “shared” and “one code” are of all agents. The rest is of {tested}.",
    )
    order = [*(seat for one in found for seat in one.seats), *apart]
    return Reading(summary, {"one_code": finding}, caveats=[caveat], detail={"dialects": found, "order": order})


def understanding(success: Mapping[Pair, Estimate], chance: float, limits: Thresholds) -> dict[frozenset[str], Status]:
    """For each two agents that were tested: whether each that speaks is understood by the other.

    That needs a gain over chance, and no clear shortfall from `kept_gain` of what each has with its best partner.
    """
    others = {pair: one for pair, one in success.items() if pair[0] != pair[1]}
    clear = {pair for pair, one in others.items() if one.low >= chance + limits.gain}
    best: dict[str, float] = {}
    for pair in clear:
        best |= {seat: max(best.get(seat, 0), others[pair].value - chance) for seat in pair}
    ways: dict[frozenset[str], set[Status]] = defaultdict(set)
    for pair, one in others.items():
        usual = min((best[seat] for seat in pair if seat in best), default=0)
        needed = chance + max(limits.gain, limits.kept_gain * usual)
        ways[frozenset(pair)].add("fail" if one.high < needed else "pass" if pair in clear else "inconclusive")
    return {
        two: "fail" if "fail" in both else "pass" if both == {"pass"} else "inconclusive" for two, both in ways.items()
    }


def dialects(
    seats: Sequence[str], success: Mapping[Pair, Estimate], standing: Mapping[frozenset[str], Status]
) -> list[Dialect]:
    """The largest first."""
    linked = [[standing.get(frozenset((a, b))) == "pass" for b in seats] for a in seats]
    count, labels = scipy.sparse.csgraph.connected_components(np.array(linked))
    found = []
    for group in ([seat for seat, label in zip(seats, labels, strict=True) if label == n] for n in range(count)):
        if twos := [standing[two] for two in map(frozenset, combinations(group, 2)) if two in standing]:
            among = fmean(one.value for (a, b), one in success.items() if a != b and a in group and b in group)
            found.append(Dialect(group, among, twos.count("pass") / len(twos)))
    return sorted(found, key=lambda one: -len(one.seats))


def _one_code(
    agents: int, found: Sequence[Dialect], apart: Sequence[str], standing: Mapping[frozenset[str], Status]
) -> Finding:
    counts = [sum(one == status for one in standing.values()) for status in ("pass", "fail")]
    share, whole = counts[0] / len(standing), f"The {agents} agents"
    if counts[0] == len(standing):
        return Finding(
            status="pass", estimate=1.0, sentence=f"{whole} share one code: every pair understands each other."
        )
    pairs = f"{counts[0]:,} of {counted(len(standing), 'pair')} understand each other"
    if not counts[1]:
        cure = "More schedule.population_episodes would settle the rest."
        may = "may share one code" if counts[0] else "show no code"
        return Finding(status="inconclusive", estimate=share, sentence=f"{whole} {may}: {pairs}. {cure}")
    rest = f", and {counted(len(apart), 'agent')} with none" * bool(apart)
    have = (
        f"{counted(len(found), 'dialect')}{rest}" if found[1:] or apart else "a chain of understanding, but no one code"
    )
    return Finding(status="fail", estimate=share, sentence=f"{whole} have {have if found else 'no code'}: {pairs}.")


def _described(dialect: Dialect) -> str:
    loose = f" Only {dialect.cohesion:.0%} of their pairs understand each other." * (dialect.cohesion < 1)
    return f"Among {', '.join(dialect.seats).upper()}, success is {dialect.success:.2f}.{loose}"


def _dictionary(record: Record, spoken: Sequence[Episodes]) -> Glossary | None:
    if not (spoken and record.catalogue):
        return None
    objects, said = record.catalogue.objects, joined(spoken)
    deciphered = induce(objects.codes[said.object].astype(np.int64), said.sent.astype(np.int64))
    return glossary_of(deciphered, objects)
