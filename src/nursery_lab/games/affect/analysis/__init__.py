"""Displays of affect: whether they help, and whether they have become a second language."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean

import msgspec

from nursery_lab.games.affect.analysis import audit, effects
from nursery_lab.games.affect.analysis.effects import Effect
from nursery_lab.games.affect.analysis.scenes import ROLES, Scenes, read_scenes
from nursery_lab.games.affect.analysis.uses import Use, structure, uses
from nursery_lab.toolkit import (
    Finding,
    Reading,
    Record,
    Score,
    Summary,
    Thresholds,
    Trial,
    by_direction,
    counted,
    mutual_information_bits,
    not_run,
    parse,
)

_TITLE = "Affect"
_FINDINGS = ("affect_only", "displays_help")
_CAVEATS = [
    (
        "That no code at all hides in the displays.",
        "The audit reads the displays of one scene against its own target, in the later half of training. It would "
        "miss a code that is spread over scenes, or that changes from round to round.",
    ),
    (
        "That the verdict covers the displays.",
        "It rests on frozen first tries, which come before any display. The section on affect judges those.",
    ),
]


@dataclass(frozen=True)
class Direction:
    """outcome_bits: what the sender's first display says about the outcome. topsim: only where displays are drawn."""

    first_try: float
    second_try: float
    scenes: int
    measured: list[audit.Measured] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    uses: dict[str, list[Use]] = field(default_factory=dict)
    outcome_bits: float | None = None
    topsim: Score | None = None


def read(record: Record, trial: Trial | None) -> Reading | None:
    experiment, (rounds, scenes) = record.manifest.experiment, read_scenes(record)
    thresholds, world = parse(Thresholds, experiment["thresholds"], "thresholds"), experiment["world"]
    ways = {way: _direction(record, some, thresholds) for way, some in scenes.items()}
    findings: dict[str, Finding] = {}
    if shows := "face" in record.manifest.channels:
        findings = dict.fromkeys(_FINDINGS, not_run("No scene in the later half of training had both its tries."))
    if shows and ways:
        findings["affect_only"] = audit.judge({way: one.measured for way, one in ways.items()}, world["most_bits"])
        findings["displays_help"] = by_direction({w: effects.judge(one.effects, thresholds) for w, one in ways.items()})
    measures = dict(_measures(list(ways.values()), findings))
    lines = [
        *_lines(rounds, ways, measures, world["displays"]),
        *dict.fromkeys(one.sentence for one in findings.values()),
    ]
    facts = {"displays": world["displays"], "directions": {way: _facts(one) for way, one in ways.items()}}
    summary = Summary(title=_TITLE, lines=lines, measures=measures, facts=facts)
    return Reading(summary, findings, caveats=_CAVEATS * shows, detail=ways)


def _direction(record: Record, scenes: Scenes, thresholds: Thresholds) -> Direction:
    world, catalogue = record.manifest.experiment["world"], record.catalogue
    first, second = scenes.tries["success"].mean(0).tolist()
    if not (catalogue and (face := record.manifest.channels.get("face"))):
        return Direction(first, second, len(scenes))
    shown = scenes.where(scenes.open("sender"))
    return Direction(
        first,
        second,
        len(scenes),
        audit.audit(scenes, catalogue, world["candidates"], world["most_bits"], thresholds.least_episodes),
        list(effects.effects(scenes)),
        {role: list(uses(scenes, role, face.limits, catalogue)) for role in ROLES},
        mutual_information_bits(shown.first("success"), shown.first("sender display")) if len(shown) else None,
        structure(scenes, catalogue) if world["displays"] == "emergent" and len(shown) else None,
    )


def _measures(ways: list[Direction], findings: Mapping[str, Finding]) -> Iterator[tuple[str, float]]:
    """Means of the directions; but of the audit's figures, the largest."""
    gains = (one for way in ways for one in way.effects if (one.role, one.behaviour) == ("sender", effects.SUCCESS))
    means = {
        "first_try": [way.first_try for way in ways],
        "second_try": [way.second_try for way in ways],
        "gain": [one.gain.value for one in gains],
        "outcome_bits": [way.outcome_bits for way in ways if way.outcome_bits is not None],
        "signs": [float(len(way.uses["sender"])) for way in ways if way.topsim],
        "topsim": [way.topsim.value for way in ways if way.topsim and way.topsim.value is not None],
    }
    yield from ((name, fmean(values)) for name, values in means.items() if values)
    if found := [one.found for way in ways for one in way.measured]:
        yield "bits", max(one.bits for one in found)
        yield "most_bits", max(one.high for one in found)
        if (status := findings["affect_only"].status) in ("pass", "fail"):
            yield from {"affect_only": float(status == "pass"), "second_language": float(status == "fail")}.items()


def _lines(
    rounds: range, ways: Mapping[str, Direction], measures: Mapping[str, float], condition: str
) -> Iterator[str]:
    yield f"Each scene has two tries, and the condition for displays is {condition}."
    if scenes := sum(way.scenes for way in ways.values()):
        yield (
            f"In rounds {rounds.start + 1:,} to {rounds.stop:,}, over {counted(scenes, 'scene')}, "
            f"success was {measures['first_try']:.2f} on the first try and {measures['second_try']:.2f} on the second."
        )


def _facts(way: Direction) -> dict[str, object]:
    """Each use is in four parts, by whose word it rests on."""
    used = {
        role: [
            {
                "inner_state": {"felt": one.felt, "confidence": one.confidence},
                "display": {"name": one.name, "form": one.picture.text, "share": one.share},
                "partners_reading": one.reading,
                "outside_analysis": {"won": one.won, "changed": one.changed, "value": one.value, "purity": one.purity},
            }
            for one in some
        ]
        for role, some in way.uses.items()
    }
    measured = [{"code": one.code, "aspect": one.aspect} | msgspec.to_builtins(one.found) for one in way.measured]
    return {"scenes": way.scenes, "audit": measured, "effects": msgspec.to_builtins(way.effects), "uses": used}
