"""From findings to one word."""

from collections.abc import Mapping
from typing import Literal

from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.judging import Finding, Status, overall

Verdict = Literal[
    "no_communication", "unheard_signals", "one_way_code", "two_codes", "shared_code", "compositional_language",
    "inconclusive",
]  # fmt: skip

SENTENCES: dict[Verdict | None, str] = {
    "no_communication": "No communication appeared: the messages say little or nothing about the targets.",
    "unheard_signals": "There are signals, but nobody hears them: messages tell targets apart, and do no work.",
    "one_way_code": "A code appeared, and it was shown to work in one direction only.",
    "two_codes": "Two codes appeared: each direction works, but a learner does not understand its own messages.",
    "shared_code": "A shared code appeared: messages do the work in both directions, and mean the same in each.",
    "compositional_language": "A compositional language appeared: its messages have a part for each attribute.",
    "inconclusive": "The tests do not settle whether a code appeared, or whether it is shared.",
    None: "There is no verdict: the run is not valid, or has no task to judge by.",
}

_NEEDED = ("above_chance", "signalling", "listening")


def works(findings: Mapping[str, Finding], way: str) -> Status:
    return overall(one.status if (one := getattr(findings[name], way)) else "not_run" for name in _NEEDED)


def verdict(findings: Mapping[str, Finding]) -> Verdict:
    ways = [way for way in DIRECTIONS if getattr(findings["signalling"], way)]
    working = [works(findings, way) for way in ways]
    if not ways or not set(working) <= {"pass", "fail"}:
        return "inconclusive"
    if "pass" not in working:
        signals = any(getattr(findings["signalling"], way).status == "pass" for way in ways)
        return "unheard_signals" if signals else "no_communication"
    if (whole := findings.get("one_code")) and whole.status != "pass":
        return "two_codes" if whole.status == "fail" else "inconclusive"
    in_parts = findings["compositional"].status == "pass"
    if working.count("pass") == 1:
        return "compositional_language" if in_parts and len(ways) == 1 else "one_way_code"
    if findings["shared"].status != "pass":
        return "two_codes" if findings["shared"].status == "fail" else "inconclusive"
    return "compositional_language" if in_parts else "shared_code"
