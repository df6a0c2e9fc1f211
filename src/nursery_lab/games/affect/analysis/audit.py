"""`affect_only`: are the displays a second alphabet? It asks what they say about the target, given the outcome."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from nursery_lab import Catalogue
from nursery_lab.games.affect.analysis.leakage import Leakage, leakage
from nursery_lab.games.affect.analysis.scenes import Scenes
from nursery_lab.toolkit import Array, Finding, Judgement, Part, Status, counted, finding, labels, overall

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
    """Only scenes with both windows open count: in the others, a code had no chance to be used."""
    scenes = scenes.where(scenes.open("sender") & scenes.open("receiver"))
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
            measured.append(
                Measured(code, aspect, found, _part(f"bits about {aspect} in {code}", found, most_bits, least))
            )
    return measured


def _part(name: str, found: Leakage, most_bits: float, least: int) -> Part:
    """Its threshold is a ceiling."""
    status: Status = "inconclusive"
    if found.rows >= least:
        status = "pass" if found.high < most_bits else "fail" if found.low > most_bits else status
    bounds = found.low, found.high
    return Part(
        name=name, status=status, estimate=found.bits, interval=bounds, threshold=most_bits, episodes=found.rows
    )


def _codes(scenes: Scenes) -> Iterator[tuple[str, Array, Array]]:
    """Each with its displays and what is given. One that is read with others can say what none of them says alone.

    First displays move the second outcome, so given that outcome even a coin would seem to tell of the target. They are
    therefore only ever given beside it, and never measured against it.
    """
    sender, receiver = (
        labels(shown.reshape(2 * len(scenes), -1)).reshape(-1, 2)
        for shown in (scenes.tries["sender display"], scenes.tries["receiver display"])
    )
    outcomes, message = scenes.tries["success"], labels(scenes.first("message"))
    yield "the sender's first display", sender[:, 0], outcomes[:, 0]
    yield "the receiver's first display", receiver[:, 0], outcomes[:, 0]
    yield "both seats' first displays", np.column_stack([sender[:, 0], receiver[:, 0]]), outcomes[:, 0]
    yield "the sender's second display, given its first", sender[:, 1], np.column_stack([outcomes, sender[:, 0]])
    yield "the receiver's second display, given its first", receiver[:, 1], np.column_stack([outcomes, receiver[:, 0]])
    seconds, firsts = np.column_stack([sender[:, 1], receiver[:, 1]]), np.column_stack([sender[:, 0], receiver[:, 0]])
    yield "both second displays, given both first", seconds, np.column_stack([outcomes, firsts])
    if message.max() < MOST_MESSAGES:
        yield "the sender's first display, given its message", sender[:, 0], np.column_stack([outcomes[:, 0], message])


def judge(ways: Mapping[str, list[Measured]], most_bits: float) -> Finding:
    """Every upper bound must clear the limit, so a pass needs no correction for their number (Berger 1982)."""
    each = {way: _judge(measured, most_bits) for way, measured in ways.items()}
    status = overall(one.status for one in each.values())
    worst = max((one for one in each.values() if one.status == status), key=lambda one: _weight(one, status))
    return replace(finding(worst), parts=(), a_to_b=each.get("a_to_b"), b_to_a=each.get("b_to_a"))


def _weight(one: Part | Judgement, status: Status) -> float:
    """A failure is told by its highest lower bound, and anything else by its highest upper bound."""
    return one.interval[status != "fail"] if one.interval else math.inf


def _judge(measured: list[Measured], most_bits: float) -> Judgement:
    if not measured:
        return Judgement(status="inconclusive", sentence="No scene was played to its end with both windows open.")
    status = overall(one.part.status for one in measured)
    measured = sorted(measured, key=lambda one: -_weight(one.part, status))
    worst = measured[0]
    found, about = worst.found, f"bits about the target's {worst.aspect} in {worst.code}"
    sentence = {
        "pass": f"The displays say next to nothing of the target, given the outcome: at most {found.high:.3f} {about}, "
        f"which is the highest bound. It must be below {most_bits:g}.",
        "fail": f"The displays say more than the outcome, as a second alphabet would: {found.bits:.3f} {about} "
        f"(at least {found.low:.3f}). It must be below {most_bits:g}.",
    }.get(
        status,
        f"The data do not settle this: there are from {found.low:.3f} to {found.high:.3f} {about}, on "
        f"{counted(found.rows, 'scene')}. It must be below {most_bits:g}. More schedule.rounds, or a larger "
        "schedule.batch, would narrow it.",
    )
    parts, bounds = tuple(one.part for one in measured), (found.low, found.high)
    return Judgement(
        status=status, estimate=found.bits, interval=bounds, threshold=most_bits, sentence=sentence, parts=parts
    )
