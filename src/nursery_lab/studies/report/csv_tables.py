"""A study's numbers at full precision, one table to a file."""

from collections.abc import Iterator
from typing import Any

import msgspec
import polars as pl

from nursery_lab.report.text import printable
from nursery_lab.studies.outcomes import StudyOutcome
from nursery_lab.studies.statistics.curves import band
from nursery_lab.studies.statistics.samples import Samples, samples_of
from nursery_lab.studies.statistics.summary import Summary

Row = dict[str, Any]


def frames(outcome: StudyOutcome, summary: Summary) -> dict[str, pl.DataFrame]:
    """By name. A table that would have no rows is not there."""
    samples = samples_of(outcome)
    tables = {
        "conditions": _conditions(summary),
        "claims": _claims(summary),
        "replications": _replications(summary),
        "verdicts": _verdicts(summary),
        "runs": _runs(samples),
        "curves": _curves(samples, 1 - outcome.alpha),
        "cases": (msgspec.structs.asdict(row) for row in outcome.checks),
    }
    rows = {name: [_storable(row) for row in table] for name, table in tables.items()}
    return {name: pl.DataFrame(table, infer_schema_length=None) for name, table in rows.items() if table}


def _storable(row: Row) -> Row:
    return {key: printable(value) if isinstance(value, str) else value for key, value in row.items()}


def _conditions(summary: Summary) -> Iterator[Row]:
    for name, one in summary.conditions.items():
        if not one.dispositions:
            continue
        shared = {"condition": name, "track": one.track, "planned": one.planned, "counted": one.counted}
        for measure, mean in one.measures.items():
            yield shared | {"chance": mean.chance, "measure": measure} | msgspec.structs.asdict(mean)
        if not one.measures:
            yield shared


def _claims(summary: Summary) -> Iterator[Row]:
    for claim in summary.claims:
        row = msgspec.structs.asdict(claim)
        effect, needed = row.pop("effect"), row.pop("seeds_needed")
        yield row | {
            "against": str(claim.against),
            "lost": len(claim.lost),
            "notes": " ".join(claim.notes) or None,
            "d_z": effect and effect.value,
            "seeds_for_power_80": needed and needed.power_80,
            "seeds_for_power_90": needed and needed.power_90,
            "power_basis": needed and needed.basis,
        }


def _replications(summary: Summary) -> Iterator[Row]:
    for one, claim in zip(summary.replications, summary.claims, strict=False):
        row = msgspec.structs.asdict(one) | {"difference": claim.difference, "low": claim.low, "high": claim.high}
        original = msgspec.to_builtins(row.pop("original")) or {}
        yield row | {f"original_{key}": value for key, value in original.items()}


def _verdicts(summary: Summary) -> Iterator[Row]:
    for name, one in summary.conditions.items():
        for verdict, runs in one.verdicts.items():
            yield {"condition": name, "track": one.track, "verdict": verdict, "runs": runs, "planned": one.planned}


def _runs(samples: Samples) -> Iterator[Row]:
    for sample in samples.values():
        for run in sample.runs:
            row = msgspec.structs.asdict(run)
            del row["curve"], row["measures"]
            measures = {name: float(value) for name, value in sorted(run.measures.items()) if name not in row}
            yield row | {"counted": sample.counts(run)} | measures


def _curves(samples: Samples, level: float) -> Iterator[Row]:
    for name, sample in samples.items():
        if curve := band(sample, level):
            for point, played in enumerate(curve.rounds):
                ends = {"mean": curve.mean, "low": curve.low, "high": curve.high}
                numbers = {key: float(values[point]) for key, values in ends.items()}
                yield {"condition": name, "track": sample.track, "round": int(played), "seeds": curve.seeds} | numbers
