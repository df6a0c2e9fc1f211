"""Planted pairs whose truth is known, played through the real engine and judged by the real analysis."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.result import Result
from nursery_lab.analysis.verdict import works
from nursery_lab.core import frames
from nursery_lab.lab.api import prepare
from nursery_lab.lab.running import play
from nursery_lab.lab.seating import SeatMaker
from nursery_lab.lab.stored import open_run
from nursery_lab.seats.inline import InlineSeat

_NEITHER = "neither direction works"
_COMMON = {"isolation": "inline", "learner.kind": "planted", "schedule.rounds": 10}


class _Withholding(InlineSeat):
    """Loses every message on its way to the learner, as a wrong file name or a full queue might."""

    def post(self, request: frames.Request) -> None:
        if isinstance(request, frames.Play):
            request = frames.Play(msgspec.structs.replace(request.turn, inbox=_silenced(request.turn.inbox)))
        super().post(request)


def _silenced(inbox: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(msgspec.structs.replace(heard, content=heard.content * 0 - 1) for heard in inbox)


@dataclass(frozen=True)
class Pair:
    """`outcome` is a verdict, a disposition, or that neither direction works. `findings` gives statuses."""

    name: str
    settings: Mapping[str, Any]
    outcome: str
    findings: Mapping[str, str] = field(default_factory=dict)
    seat: SeatMaker = InlineSeat


class Calibrated(msgspec.Struct, frozen=True):
    name: str
    expected: str
    observed: str
    ok: bool


def _seats(a: tuple[str, str], b: tuple[str, str]) -> dict[str, Any]:
    return {f"learner.{seat}": {"speaks": speaks, "hears": hears} for seat, (speaks, hears) in (("a", a), ("b", b))}


PAIRS = (
    Pair("random learners", {"learner.kind": "random"}, "no_communication"),
    Pair("constant speaker", {"learner.speaks": "constant"}, "no_communication"),
    Pair("untrained networks", {"learner.kind": "neural", "schedule.rounds": 0}, _NEITHER),
    Pair("deaf listener", {"learner.hears": "nothing"}, "unheard_signals"),
    Pair("one direction", _seats(("parts", "nothing"), ("constant", "parts")), "one_way_code"),
    Pair(
        "two dialects",
        _seats(("parts", "other_parts"), ("other_parts", "parts")),
        "two_codes",
        {"ledgers_agree": "fail"},
    ),
    Pair(
        "memorised code",
        {"learner.speaks": "wholes", "learner.hears": "wholes"},
        "shared_code",
        {"generalises": "fail"},
    ),
    Pair(
        "compositional code",
        {},
        "compositional_language",
        dict.fromkeys(("generalises", "ledgers_agree", "ledger_predicts"), "pass"),
    ),
    *(
        Pair(
            f"ledger lies {what.replace('_', ' ')}",
            {"learner.lies": what},
            "compositional_language",
            {"ledger_predicts": "fail"},
        )
        for what in ("about_everything", "about_one_attribute")
    ),
    Pair("leaked answer", {"world.kind": "leaky", "learner.hears": "the_leak"}, "invalid", {"channel_clean": "fail"}),
    Pair("withheld deliveries", {}, "invalid", {"channel_clean": "fail"}, _Withholding),
)


def calibrate(folder: Path, seed: int) -> Iterator[Calibrated]:
    """Play each pair into a folder of its own under `folder`."""
    for pair in PAIRS:
        yield judge(pair, folder / pair.name.replace(" ", "-"), seed)


def judge(pair: Pair, folder: Path, seed: int) -> Calibrated:
    play(*prepare("shapes", folder, seed, {**_COMMON, **pair.settings}), lambda _: None, pair.seat)
    result = open_run(folder).result
    expected = _words(pair.outcome, pair.findings)
    observed = _words(_outcome(result, pair), {name: result.findings[name].status for name in pair.findings})
    return Calibrated(pair.name, expected, observed, expected == observed)


def _outcome(result: Result, pair: Pair) -> str:
    if result.verdict and pair.outcome == _NEITHER and all(works(result.findings, way) != "pass" for way in DIRECTIONS):
        return _NEITHER
    return result.verdict or result.disposition


def _words(outcome: str, findings: Mapping[str, str]) -> str:
    return ", ".join([outcome, *(f"{name}: {status}" for name, status in findings.items())])
