"""A run's result, computed from its evidence alone."""

from collections import Counter
from typing import Any, Literal

import msgspec

from nursery_lab.analysis.codes import agreement, usual_messages
from nursery_lab.analysis.episodes import Episodes, read_probes
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.metrics.intervals import Estimate, clustered_share
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, Track
from nursery_lab.records.record import Record

Disposition = Literal["valid", "unfinished", "aborted", "invalid"]

DIRECTIONS = ("a_to_b", "b_to_a")


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """What `nursery run --json` prints. A field that does not apply is `None`."""

    disposition: Disposition
    reason: str | None
    track: Track
    isolation: str
    objects: int | None
    episodes: int
    train_seconds: float | None
    chance: float | None
    success: dict[str, dict[str, Estimate | None] | None] | None
    same_message: float | None
    refusals: dict[str, dict[str, int]]
    findings: dict[str, Any] | None = None
    verdict: str | None = None
    key: str | None


def analyse(record: Record) -> Result:
    manifest, catalogue = record.manifest, record.catalogue
    disposition, reason = _ending(record)
    trained = record.first(RUN_LOG, kind="trained")
    probes = read_probes(record) if disposition == "valid" else {}
    return Result(
        disposition=disposition,
        reason=reason,
        track=manifest.track,
        isolation=manifest.isolation,
        objects=len(catalogue.held_out) if catalogue else None,
        episodes=(trained.body.episodes or 0) if trained else _episodes_dealt(record),
        train_seconds=(trained.body.microseconds or 0) / 1e6 if trained else None,
        chance=manifest.chance,
        success={pool: _success(probes.get(pool)) for pool in ("seen", "held_out")} if probes else None,
        same_message=_same_message(probes.get("seen", {})),
        refusals=_refusals(record),
        key=record.head.key,
    )


def _ending(record: Record) -> tuple[Disposition, str | None]:
    seal = record.seal
    if seal is None or seal.ending is None:
        return "unfinished", "the run has no seal"
    return ("valid", None) if seal.ending == "finished" else (seal.ending, seal.reason)


def _episodes_dealt(record: Record) -> int:
    return sum(entry.body.episodes or 0 for entry in record.entries(WORLD_LOG, kind="scene", phase="training"))


def _success(ways: dict[str, Episodes] | None) -> dict[str, Estimate | None] | None:
    if not ways:
        return None
    return {way: clustered_share(ways[way].success, ways[way].object) if way in ways else None for way in DIRECTIONS}


def _same_message(ways: dict[str, Episodes]) -> float | None:
    if set(ways) != set(DIRECTIONS):
        return None
    same = agreement(*(usual_messages(ways[way]) for way in DIRECTIONS))
    return float(same.mean()) if len(same) else None


def _refusals(record: Record) -> dict[str, dict[str, int]]:
    """Refused attempts, by seat and reason."""
    counts: dict[str, Counter[str]] = {}
    for entry in record.entries(CHANNEL_LOG, kind="refusal"):
        counts.setdefault(str(entry.body.seat), Counter())[str(entry.body.reason)] += 1
    return {seat: dict(reasons) for seat, reasons in sorted(counts.items())}
