"""A run's result, computed from its evidence alone."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from nursery_lab.analysis.agreement import Fork
from nursery_lab.analysis.biases import biases
from nursery_lab.analysis.calls import Calls, model_calls, residual_routes
from nursery_lab.analysis.codes import agreement, usual_messages
from nursery_lab.analysis.curves import Curve, read_training
from nursery_lab.analysis.dictionaries import committed, dictionaries
from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.episodes import Episodes, Probes, has_targets, read_probes
from nursery_lab.analysis.findings import judge_language, of_an_examined_pair, untested
from nursery_lab.analysis.following import Curves, Figures, asked_for
from nursery_lab.analysis.integrity import channel_clean, evidence_intact, replays
from nursery_lab.analysis.judging import Finding
from nursery_lab.analysis.language import NAMES as METRICS
from nursery_lab.analysis.language import language_metrics
from nursery_lab.analysis.learning import worked_untrained
from nursery_lab.analysis.lengths import Lengths, lengths_of
from nursery_lab.analysis.pairs import Pair, pairs
from nursery_lab.analysis.readings import Reading, Summary, read_all
from nursery_lab.analysis.readings.no_catalogue import read_plain
from nursery_lab.analysis.settling import to_settle
from nursery_lab.analysis.thresholds import stated_thresholds
from nursery_lab.analysis.trial import Trial, success
from nursery_lab.analysis.validity import Forecast
from nursery_lab.analysis.verdict import SENTENCES, Verdict, verdict
from nursery_lab.evidence.layout import RUN_LOG
from nursery_lab.evidence.verifier import Verification
from nursery_lab.metrics.glosses import Glossary
from nursery_lab.metrics.intervals import Estimate
from nursery_lab.metrics.score import Score
from nursery_lab.records import probes as names
from nursery_lab.records.entries import CHANNEL_LOG, Alert, Manifest, Parent, Track
from nursery_lab.records.interactions import Interactions
from nursery_lab.records.record import Record

Disposition = Literal["valid", "unfinished", "aborted", "invalid"]

SUCCESSES = {
    "seen": names.SEEN, "held_out": names.HELD_OUT, "seen_exact": names.ALL_SEEN, "held_out_exact": names.ALL_HELD_OUT,
}  # fmt: skip
"""The test behind each figure of `Result.success`."""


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
    dictionary: dict[str, Glossary] | None = None
    worked_untrained: bool = False
    metric_curves: Curves | None = None
    trained_elsewhere: bool = False
    exact_among: int | None = None
    to_settle: str | None = None

    @property
    def headline(self) -> str:
        """The verdict, in one sentence."""
        whole, said = self.findings.get("one_code") if self.verdict else None, SENTENCES[self.verdict]
        if whole and whole.status != "pass":
            return whole.sentence
        if self.verdict == "inconclusive" and (seen := worse_success(self, "seen")) is not None:
            said = f"The pair succeeds {seen:.2f} of the time, but {said[0].lower()}{said[1:]}"
        if self.verdict and (self.worked_untrained or self.trained_elsewhere):
            said = said.removesuffix(".").replace(" appeared", " is there")
            inborn = "; but the pair worked before any training, so it counts as pretrained, not as from scratch."
            said += "." if self.trained_elsewhere else inborn
        return f"{whole.sentence} {said}" if whole else said


def worse_success(result: Result, pool: str) -> float | None:
    """That of the worse direction, if the test was played."""
    return min((one.value for one in ((result.success or {}).get(pool) or {}).values() if one), default=None)


@dataclass(frozen=True)
class Analysis:
    """The result, and what a report needs beside it. Unless the verifier accepts the logs, all of that is empty."""

    result: Result
    verification: Verification
    probes: Probes = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)
    readings: dict[str, Reading] = field(default_factory=dict)
    lengths: dict[str, Lengths] = field(default_factory=dict)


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
        trained_elsewhere=manifest.examined,
    )
    if not verification.ok:
        return Analysis(bare, verification)

    disposition, reason = _ending(record)
    probes = read_probes(record) if disposition == "valid" else {}
    seen = probes.get(names.SEEN, {})
    curves, last, counts = read_training(record, {way: usual_messages(episodes) for way, episodes in seen.items()})
    trial = _trial(record, probes, last)
    inborn = trial is not None and _belies_its_track(record.manifest, trial)
    findings = untested("The run has no probes." if disposition == "valid" else f"The run is {disposition}.")
    judged, forecasts, forks = judge_language(trial) if trial else ({}, None, None)
    readings = read_all(record, trial)
    successes = {name: _success(probes, test, trial) for name, test in SUCCESSES.items()}
    if disposition == "valid" and (plain := read_plain(record)):
        successes["seen"], readings["no_catalogue"] = plain
    asked = asked_for(record) if disposition == "valid" else Figures()
    ways = trial.ways if trial and not bare.natural_language else []
    metrics = {way: language_metrics(record, trial, way, curves.get(way)) for way in ways if trial}
    lengths = lengths_of(trial, counts) if trial and ways else {}
    for way, some in lengths.items():
        metrics[way] |= some.scores()
    for way, own in asked.scores.items():
        metrics[way] = metrics.get(way, {}) | {name: score for name, score in own.items() if name not in METRICS}
    findings |= judged | {
        "channel_clean": channel_clean(record, trial),
        "evidence_intact": intact,
        "replays": replays(record),
    }
    if manifest.examined:
        findings |= of_an_examined_pair(findings)
    of_readings: dict[str, Finding] = {}
    for one in readings.values():  # a game's come first, and the lab's general ones do not replace them
        of_readings |= {name: finding for name, finding in one.findings.items() if name not in of_readings}
    findings |= of_readings
    if "one_code" in findings and findings["one_code"].status != "pass":  # what the tested pair shares is not enough
        findings["shared"] = findings["shared"] if findings["shared"].status == "fail" else findings["one_code"]
    if disposition == "valid" and findings["channel_clean"].status == "fail":
        disposition, reason = "invalid", _as_reason(findings["channel_clean"])
    trained = record.first(RUN_LOG, kind="trained")
    judgeable = disposition == "valid" and has_targets(record, "probes") and not bare.natural_language
    alerts = [Alert.of(entry.body) for entry in record.entries(RUN_LOG, kind="alert")]
    result = msgspec.structs.replace(
        bare,
        disposition=disposition,
        reason=reason,
        track="pretrained" if inborn else manifest.track,
        worked_untrained=inborn,
        dictionary=dictionaries(trial) if trial and not bare.natural_language else None,
        objects=len(record.catalogue.held_out) if record.catalogue else None,
        episodes=trained.body.episodes if trained else _episodes_dealt(record),
        train_seconds=(trained.body.microseconds or 0) / 1e6 if trained else None,
        success=successes if probes or "no_catalogue" in readings else None,
        exact_among=_exact_among(probes),
        same_message=_same_message(probes),
        findings=findings,
        verdict=verdict(findings) if judgeable else None,
        refusals=_refusals(record),
        models=model_calls(record),
        residual_routes=residual_routes(record),
        alerts=alerts + [alert for one in readings.values() for alert in one.alerts],
        metrics=metrics if metrics or (trial and not bare.natural_language) else None,
        metric_curves=asked.curves or None,
        forecasts=forecasts,
        forks=forks,
        biases=biases(record),
        pairs=pairs(record),
        readings={name: one.summary for name, one in readings.items()},
    )
    if result.verdict == "inconclusive":
        least = trial.thresholds.least_episodes if trial else None
        cure = to_settle(findings, manifest.experiment["schedule"], least, bool(result.models))
        result = msgspec.structs.replace(result, to_settle=cure)
    if manifest.examined:
        result = msgspec.structs.replace(result, episodes=None, train_seconds=None, biases=[])
    return Analysis(result, verification, probes, curves, readings, lengths)


def _as_reason(finding: Finding) -> str:
    return finding.sentence[0].lower() + finding.sentence[1:-1]


def _ending(record: Record) -> tuple[Disposition, str | None]:
    seal = record.seal
    if seal is None or seal.ending is None:
        return "unfinished", "the run has no seal"
    return ("valid", None) if seal.ending == "finished" else (seal.ending, seal.reason)


def track_shown(record: Record) -> Track:
    """That of the result, without the rest of it. The record has been verified."""
    manifest = record.manifest
    tested = names.UNTRAINED in (manifest.probes or ()) and _ending(record)[0] == "valid"
    trial = _trial(record, read_probes(record), {}) if tested else None
    return "pretrained" if trial and _belies_its_track(manifest, trial) else manifest.track


def _belies_its_track(manifest: Manifest, trial: Trial) -> bool:
    """Whether a learner that is said to start from nothing could already play. One with a parent does not."""
    from_nothing = manifest.track in ("ungrounded", "mixed") and set(manifest.holders.values()) - set(manifest.parents)
    return bool(from_nothing) and worked_untrained(trial)


def _trial(record: Record, probes: Probes, last: dict[str, Episodes]) -> Trial | None:
    """A run that stated no thresholds beforehand is not judged by ones chosen afterwards."""
    manifest = record.manifest
    if not (probes and record.catalogue and manifest.chance and "thresholds" in manifest.experiment):
        return None
    lexicons = {chair: record.lexicon(seat) or [] for chair, seat in manifest.holders.items()}
    thresholds = stated_thresholds(manifest.experiment)
    limits, messages = manifest.limits, len(manifest.talk_in("probes").steps)
    limits = limits | {name: messages * limits[name] for name in limits.keys() & {"length"}}
    training = None if not manifest.experiment["schedule"]["rounds"] else {} if manifest.test_script else last
    chance = manifest.unaided or manifest.chance
    return Trial(record.catalogue, chance, probes, lexicons, thresholds, limits, training, committed(record))


def _episodes_dealt(record: Record) -> int:
    return sum(map(len, Interactions.of(record, "training", unfinished=True)))


def _success(probes: Probes, test: str, trial: Trial | None) -> dict[str, Estimate | None] | None:
    ways: dict[str, Episodes | None] = dict(probes.get(test, {}))
    if trial and test in (names.ALL_SEEN, names.ALL_HELD_OUT):
        ways = {way: trial.exact(way, test) for way in ways}
    found = {way: success(episodes) if (episodes := ways.get(way)) else None for way in DIRECTIONS}
    return found if any(found.values()) else None


def _exact_among(probes: Probes) -> int | None:
    tests = (*probes.get(names.ALL_SEEN, {}).values(), *probes.get(names.ALL_HELD_OUT, {}).values())
    return min((episodes.choices for episodes in tests), default=None)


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
