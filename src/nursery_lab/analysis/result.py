"""A run's result, computed from its evidence alone."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from nursery_lab.analysis.agreement import Fork
from nursery_lab.analysis.biases import biases
from nursery_lab.analysis.calls import Calls, model_calls, residual_routes
from nursery_lab.analysis.codes import agreement, usual_messages
from nursery_lab.analysis.curves import Curve, learning_curves
from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.episodes import Probes, has_targets, read_probes, telling_steps
from nursery_lab.analysis.findings import judge_language, untested
from nursery_lab.analysis.integrity import channel_clean, evidence_intact, replays
from nursery_lab.analysis.judging import Finding
from nursery_lab.analysis.language import language_metrics
from nursery_lab.analysis.pairs import Pair, pairs
from nursery_lab.analysis.readings import Reading, Summary, read_all
from nursery_lab.analysis.thresholds import stated_thresholds
from nursery_lab.analysis.trial import Trial, success
from nursery_lab.analysis.validity import Forecast
from nursery_lab.analysis.verdict import Verdict, verdict
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.verifier import Verification
from nursery_lab.metrics.intervals import Estimate
from nursery_lab.metrics.score import Score
from nursery_lab.records import probes as names
from nursery_lab.records.entries import CHANNEL_LOG, WORLD_LOG, Alert, Parent, Track
from nursery_lab.records.record import Record

Disposition = Literal["valid", "unfinished", "aborted", "invalid"]


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """What `nursery run --json` prints. A field that does not apply is `None`."""

    disposition: Disposition
    reason: str | None
    track: Track
    isolation: str
    objects: int | None = None
    episodes: int | None = None
    train_seconds: float | None = None
    chance: float | None
    success: dict[str, dict[str, Estimate | None] | None] | None = None
    same_message: float | None = None
    findings: dict[str, Finding]
    verdict: Verdict | None = None
    key: str | None
    refusals: dict[str, dict[str, int]] = {}
    alerts: list[Alert] = []
    models: dict[str, Calls] = {}
    residual_routes: list[str] = []
    metrics: dict[str, dict[str, Score]] | None = None
    forecasts: dict[str, list[Forecast]] | None = None
    forks: list[Fork] | None = None
    unaided: float | None = None
    parents: dict[str, Parent] = {}
    coupling: str | None = None
    natural_language: bool = False
    biases: list[str] = []
    pairs: list[Pair] | None = None
    readings: dict[str, Summary] = {}


@dataclass(frozen=True)
class Analysis:
    """The result, and what a report needs beside it. Unless the verifier accepts the logs, all of that is empty."""

    result: Result
    verification: Verification
    probes: Probes = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)
    readings: dict[str, Reading] = field(default_factory=dict)


def analyse(record: Record, verification: Verification) -> Analysis:
    manifest, intact = record.manifest, evidence_intact(verification)
    bare = Result(
        disposition="invalid",
        reason=_as_reason(intact),
        track=manifest.track,
        isolation=manifest.isolation,
        chance=manifest.chance,
        unaided=manifest.unaided or manifest.chance,
        parents=manifest.parents,
        coupling=manifest.coupling,
        natural_language=any(channel.natural for channel in manifest.channels.values()),
        findings=untested("The evidence cannot be trusted.") | {"evidence_intact": intact},
        key=record.head.key,
    )
    if not verification.ok:
        return Analysis(bare, verification)

    disposition, reason = _ending(record)
    probes = read_probes(record) if disposition == "valid" else {}
    trial = _trial(record, probes)
    seen = probes.get(names.SEEN, {})
    curves = learning_curves(record, {way: usual_messages(episodes) for way, episodes in seen.items()})
    findings = untested("The run has no probes." if disposition == "valid" else f"The run is {disposition}.")
    judged, forecasts, forks = judge_language(trial) if trial else ({}, None, None)
    readings = read_all(record, trial)
    findings |= judged | {
        "channel_clean": channel_clean(record, trial),
        "evidence_intact": intact,
        "replays": replays(record),
    }
    findings |= {name: finding for one in readings.values() for name, finding in one.findings.items()}
    if disposition == "valid" and findings["channel_clean"].status == "fail":
        disposition, reason = "invalid", _as_reason(findings["channel_clean"])
    trained = record.first(RUN_LOG, kind="trained")
    judgeable = disposition == "valid" and has_targets(record, "probes") and not bare.natural_language
    alerts = [Alert.of(entry.body) for entry in record.entries(RUN_LOG, kind="alert")]
    result = msgspec.structs.replace(
        bare,
        disposition=disposition,
        reason=reason,
        objects=len(record.catalogue.held_out) if record.catalogue else None,
        episodes=trained.body.episodes if trained else _episodes_dealt(record),
        train_seconds=(trained.body.microseconds or 0) / 1e6 if trained else None,
        success={pool: _success(probes, pool) for pool in (names.SEEN, names.HELD_OUT)} if probes else None,
        same_message=_same_message(probes),
        findings=findings,
        verdict=verdict(findings) if judgeable else None,
        refusals=_refusals(record),
        models=model_calls(record),
        residual_routes=residual_routes(record),
        alerts=alerts + [alert for one in readings.values() for alert in one.alerts],
        metrics={way: language_metrics(record, trial, way, curves.get(way)) for way in trial.ways}
        if trial and not bare.natural_language
        else None,
        forecasts=forecasts,
        forks=forks,
        biases=biases(record),
        pairs=pairs(record),
        readings={name: one.summary for name, one in readings.items()},
    )
    return Analysis(result, verification, probes, curves, readings)


def _as_reason(finding: Finding) -> str:
    return finding.sentence[0].lower() + finding.sentence[1:-1]


def _ending(record: Record) -> tuple[Disposition, str | None]:
    seal = record.seal
    if seal is None or seal.ending is None:
        return "unfinished", "the run has no seal"
    return ("valid", None) if seal.ending == "finished" else (seal.ending, seal.reason)


def _trial(record: Record, probes: Probes) -> Trial | None:
    """A run that stated no thresholds beforehand is not judged by ones chosen afterwards."""
    manifest = record.manifest
    if not (probes and record.catalogue and manifest.chance and "thresholds" in manifest.experiment):
        return None
    lexicons = {chair: record.lexicon(seat) or [] for chair, seat in manifest.holders.items()}
    thresholds = stated_thresholds(manifest.experiment)
    limits, messages = manifest.channels["talk"].limits, len(telling_steps(manifest.script_of("probes")))
    limits = limits | {name: messages * limits[name] for name in limits.keys() & {"length"}}
    return Trial(record.catalogue, manifest.unaided or manifest.chance, probes, lexicons, thresholds, limits)


def _episodes_dealt(record: Record) -> int:
    return sum(entry.body.episodes or 0 for entry in record.entries(WORLD_LOG, kind="scene", phase="training"))


def _success(probes: Probes, pool: str) -> dict[str, Estimate | None] | None:
    if not (ways := probes.get(pool)):
        return None
    return {way: success(ways[way]) if way in ways else None for way in DIRECTIONS}


def _same_message(probes: Probes) -> float | None:
    ways = probes.get(names.SEEN, {})
    if set(ways) != set(DIRECTIONS):
        return None
    same = agreement(*(usual_messages(ways[way]) for way in DIRECTIONS))
    return sum(same.values()) / len(same) if same else None


def _refusals(record: Record) -> dict[str, dict[str, int]]:
    """Refused attempts, by seat and reason."""
    counts: dict[str, Counter[str]] = {}
    for entry in record.entries(CHANNEL_LOG, kind="refusal"):
        counts.setdefault(str(entry.body.seat), Counter())[str(entry.body.reason)] += 1
    return {seat: dict(reasons) for seat, reasons in sorted(counts.items())}
