"""The flat names under which a study knows what a run found."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import get_args

from nursery_lab.analysis.curves import Curve
from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.findings import NAMES as FINDINGS
from nursery_lab.analysis.language import NAMES as METRICS
from nursery_lab.analysis.result import SUCCESSES, Analysis, Result
from nursery_lab.analysis.verdict import Verdict
from nursery_lab.records.study_entries import Slot
from nursery_lab.studies.outcomes import RunOutcome

_POINTS = 100
_FINAL_SHARE = 0.1
_STUCK_BELOW = 0.9  # the line by which failures in the Lewis game are counted; see docs/mechanisms.md
_EDITS = ("mask", "substitute", "reorder", "speaking")
_RIVALS = ("chance", "shuffled_ledger", "transcript", "dictionary", "unedited")

NAMES = (
    *(f"success.{pool}{way}" for pool in SUCCESSES for way in ("", *(f".{way}" for way in DIRECTIONS))),
    "same_message",
    "dictionary.explained",
    "dictionary.spoken",
    "compositionality",
    "training.mean",
    "training.final",
    "training.stuck",
    *(f"findings.{name}" for name in FINDINGS),
    *(f"verdict.{name}" for name in get_args(Verdict)),
    *(f"metrics.{name}" for name in METRICS),
    *(f"forecast.{edit}.accuracy" for edit in _EDITS),
    *(f"forecast.{edit}.bits.{rival}" for edit in _EDITS for rival in ("ledger", *_RIVALS)),
    *(f"forecast.{edit}.gain_over.{rival}" for edit in _EDITS for rival in _RIVALS),
)

_Values = Iterator[tuple[str, float]]


def outcome_of(slot: Slot, analysis: Analysis) -> RunOutcome:
    """Only a valid run has measures."""
    result, valid = analysis.result, analysis.result.disposition == "valid"
    measures = _means([*_tested(result), *_forecasts(result), *_training(analysis.curves)]) if valid else {}
    if "training.mean" in measures:
        measures["training.stuck"] = float(measures["training.mean"] < _STUCK_BELOW)
    return RunOutcome(
        condition=slot.condition,
        seed=slot.seed,
        disposition=result.disposition,
        reason=result.reason,
        folder=slot.path(),
        track=result.track,
        isolation=result.isolation,
        verdict=result.verdict,
        chance=result.chance,
        exact_chance=1 / result.exact_among if result.exact_among else None,
        measures=measures,
        curve=_curve(analysis.curves) if valid else (),
    )


def _means(values: Iterable[tuple[str, float]]) -> dict[str, float]:
    """A name that comes once for each direction, or each attribute, gets their mean."""
    groups: dict[str, list[float]] = defaultdict(list)
    for name, value in values:
        groups[name].append(value)
    return {name: mean for name, group in groups.items() if math.isfinite(mean := fmean(group))}


def _tested(result: Result) -> _Values:
    for pool, ways in (result.success or {}).items():
        for way, estimate in (ways or {}).items():
            if estimate:
                yield from ((name, estimate.value) for name in (f"success.{pool}", f"success.{pool}.{way}"))
    if result.same_message is not None:
        yield "same_message", result.same_message
    for glossary in (result.dictionary or {}).values():
        yield "dictionary.explained", glossary.explained.value
        if glossary.spoken or (not glossary.found and (result.success or {}).get("held_out_exact")):
            yield "dictionary.spoken", glossary.spoken.value if glossary.spoken else 0.0
    if (score := result.findings["compositional"].estimate) is not None:
        yield "compositionality", score
    for name, finding in result.findings.items():
        if finding.status in ("pass", "fail"):
            yield f"findings.{name}", float(finding.status == "pass")
    yield from ((f"verdict.{name}", float(name == result.verdict)) for name in _settled_verdicts(result))
    for reading, summary in result.readings.items():
        yield from ((f"readings.{reading}.{name}", value) for name, value in summary.measures.items())
    for scores in (result.metrics or {}).values():
        yield from ((f"metrics.{name}", score.value) for name, score in scores.items() if score.value is not None)


def _settled_verdicts(result: Result) -> list[str]:
    """A verdict that more data might still give is neither reached nor missed."""
    if result.verdict in (None, "inconclusive"):
        return ["inconclusive"] * bool(result.verdict)
    statuses = {result.findings[name].status for name in ("compositional", "generalises")}
    still_open = result.verdict == "shared_code" and "inconclusive" in statuses and statuses <= {"pass", "inconclusive"}
    return [name for name in get_args(Verdict) if not (still_open and name == "compositional_language")]


def _forecasts(result: Result) -> _Values:
    for forecast in (one for way in (result.forecasts or {}).values() for one in way):
        yield f"forecast.{forecast.edit}.accuracy", forecast.accuracy.value
        for rival, bits in forecast.bits.items():
            yield f"forecast.{forecast.edit}.bits.{rival}", bits
            if rival != "ledger":
                yield f"forecast.{forecast.edit}.gain_over.{rival}", forecast.bits["ledger"] - bits


def _windows(curve: Curve) -> Iterator[tuple[int, int, float]]:
    """Each window's first round, its end, and its success."""
    return zip([0, *curve.rounds], curve.rounds, curve.success, strict=False)


def _training(curves: Mapping[str, Curve]) -> _Values:
    for curve in curves.values():
        for name, since in (("training.mean", 0.0), ("training.final", curve.rounds[-1] * (1 - _FINAL_SHARE))):
            yield name, _weighted([window for window in _windows(curve) if window[1] > since])


def _curve(curves: Mapping[str, Curve]) -> tuple[tuple[int, float], ...]:
    rounds = max((curve.rounds[-1] for curve in curves.values()), default=1)
    points = defaultdict(list)
    for window in (window for curve in curves.values() for window in _windows(curve)):
        points[(window[1] - 1) * _POINTS // rounds].append(window)
    return tuple((max(end for _, end, _ in some), round(_weighted(some), 5)) for _, some in sorted(points.items()))


def _weighted(windows: list[tuple[int, int, float]]) -> float:
    return fmean([success for _, _, success in windows], [end - first for first, end, _ in windows])
