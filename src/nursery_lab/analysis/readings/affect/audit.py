"""`affect_only`: are the displays a second alphabet? It asks what they say about the target, given the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nursery_lab.analysis.judging import Judgement, Part, overall, tested
from nursery_lab.analysis.readings.affect.scenes import Scenes
from nursery_lab.core.arrays import Array
from nursery_lab.core.objects import Catalogue
from nursery_lab.metrics.information import labels
from nursery_lab.metrics.intervals import Estimate
from nursery_lab.metrics.leakage import Leakage, leakage

MOST_MESSAGES = 16
"""With more, the scenes are too thinly spread to be taken a message at a time."""


@dataclass(frozen=True)
class Measured:
    """What one way of reading the displays, the `code`, says about one `aspect` of the target."""

    code: str
    aspect: str
    found: Leakage
    part: Part


def audit(scenes: Scenes, catalogue: Catalogue, candidates: int, most_bits: float, least: int) -> list[Measured]:
    """Only scenes with both windows open count. A shut one changes the second outcome, and would pass for a code."""
    scenes = scenes.where(scenes.windows.all(1))
    if not len(scenes):
        return []
    objects = catalogue.objects
    aspects = {"identity": (scenes.object, len(objects.codes))}
    if len(objects.attributes) > 1:
        columns = zip(objects.attributes, objects.codes[scenes.object].T, strict=True)
        aspects |= {attribute.name: (column, len(attribute.values)) for attribute, column in columns}
    aspects |= {
        "first place": (scenes.first("place"), candidates),
        "second place": (scenes.second("place"), candidates),
    }
    codes, measured = list(_codes(scenes)), []
    for code, signal, given in codes:
        for aspect, (target, values) in aspects.items():
            found = leakage(target, signal, given, values=values, searched=2 * len(codes) * len(aspects))
            slack = Estimate(most_bits - found.bits, most_bits - found.high, most_bits - found.low)
            name = f"{most_bits:g} less the bits about {aspect} in {code}"
            measured.append(Measured(code, aspect, found, tested(name, slack, 0, len(scenes), least)))
    return measured


def _codes(scenes: Scenes) -> Iterator[tuple[str, Array, Array]]:
    """Each with its displays and what is given. One that is read with others can say what none of them says alone."""
    sender, receiver = (
        labels(shown.reshape(2 * len(scenes), -1)).reshape(-1, 2)
        for shown in (scenes.tries["sender display"], scenes.tries["receiver display"])
    )
    outcomes, message = scenes.tries["success"], labels(scenes.first("message"))
    yield "the sender's first display", sender[:, 0], outcomes[:, 0]
    yield "the receiver's first display", receiver[:, 0], outcomes[:, 0]
    yield "both seats' first displays", np.column_stack([sender[:, 0], receiver[:, 0]]), outcomes[:, 0]
    yield "the sender's two displays", sender, outcomes
    yield "the receiver's two displays", receiver, outcomes
    yield "all four displays", np.column_stack([sender, receiver]), outcomes
    if message.max() < MOST_MESSAGES:
        yield "the sender's first display, given its message", sender[:, 0], np.column_stack([outcomes[:, 0], message])


def judge(measured: list[Measured], most_bits: float) -> Judgement:
    """Every upper bound must clear the limit, so a pass needs no correction for their number (Berger 1982)."""
    if not measured:
        return Judgement(status="inconclusive", sentence="No scene was played to its end with both windows open.")
    status = overall(one.part.status for one in measured)
    worst = max(measured, key=lambda one: one.found.low if status == "fail" else one.found.high)
    found, about = worst.found, f"bits about the target's {worst.aspect} in {worst.code}"
    sentence = {
        "pass": f"The displays tell the outcome and little else: there are at most {found.high:.3f} {about}, and no "
        f"other reading of them has a higher bound. The limit is {most_bits:g}.",
        "fail": f"The displays are a second alphabet: given the outcome, there are {found.bits:.3f} {about} "
        f"(at least {found.low:.3f}). The limit is {most_bits:g}.",
    }.get(
        status,
        f"The data do not settle this: there are from {found.low:.3f} to {found.high:.3f} {about}, on {found.rows:,} "
        f"scenes. The limit is {most_bits:g}. More schedule.rounds, or a larger schedule.batch, would narrow it.",
    )
    parts = tuple(one.part for one in sorted(measured, key=lambda one: one is not worst))
    part = worst.part
    return Judgement(
        status=status, estimate=part.estimate, interval=part.interval, threshold=0, sentence=sentence, parts=parts
    )
