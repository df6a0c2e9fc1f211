"""The few lines that end a run."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from nursery_lab.analysis.audit import glossary, term_name
from nursery_lab.analysis.biases import TOLD_THE_ANSWER
from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.result import Result
from nursery_lab.analysis.wording import counted
from nursery_lab.cli.corpus import dictionary_lines, headline
from nursery_lab.core.lexicon import Claim, Use
from nursery_lab.core.marks import mark_name
from nursery_lab.metrics.intervals import Estimate
from nursery_lab.records.record import Record, open_record
from nursery_lab.report.advice import try_next
from nursery_lab.report.columns import aligned
from nursery_lab.report.dictionary import doubt
from nursery_lab.report.text import among_all, track
from nursery_lab.runs.report import REPORT
from nursery_lab.runs.stored import Run

_TERMS_SHOWN = 6
_ENTRIES_SHOWN = 18


def summarise(run: Run, page: Path | None) -> str:
    with open_record(run.folder) as record:
        lexicons = _lexicons(record) if run.result.findings["evidence_intact"].status == "pass" else ()
        found = any(one.found for one in (run.result.dictionary or {}).values())
        sections = [
            [f"The run is {run.result.disposition}: {run.result.reason}."] * (run.result.disposition != "valid"),
            _success(run.result),
            _verdict(run.result),
            _dictionary(run) if found else lexicons,
            _readings(run.result),
            _overview(run.result),
            [f"Next: {try_next(run.result, record)}"] if run.result.verdict else [],
            _evidence(run, page),
        ]
        return "\n\n".join(text for lines in sections if (text := "\n".join(lines)))


def _overview(result: Result) -> Iterator[str]:
    took = "" if result.train_seconds is None else f" in {result.train_seconds:.1f} s"
    played = "" if result.episodes is None else f"{result.episodes:,} episodes{took}. "
    yield f"{played}Track: {track(result.track)}. Isolation: {result.isolation}."
    if result.trained_elsewhere:
        yield "The pair was trained elsewhere, and tested with no isolation. What was held out is the caller's word."
    if result.coupling:
        yield f"Weaker isolation: one host filled both seats, with coupling {result.coupling}."
    if TOLD_THE_ANSWER in result.biases:
        yield TOLD_THE_ANSWER
    if result.natural_language:
        yield "The channel carried prose, so nothing here counts as emergent language."
    for seat, reasons in result.refusals.items():
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
        yield f"Warning: the gateway refused moves of learner {seat}: {counts}."
    if result.refusals:
        yield "A refused move becomes the empty move once its retries are spent. The report lists the attempts."
    for seat, one in result.models.items():
        tokens, cost = one.prompt_tokens + one.completion_tokens, f", costing {one.cost:,.2f}" if one.cost else ""
        yield f"{seat.upper()} ({one.model}): {one.calls:,} calls, {one.clean:,} clean; {tokens:,} tokens{cost}."
        if any(one.failures.values()):
            counts = ", ".join(f"{whose} {sum(kinds.values()):,}" for whose, kinds in one.failures.items())
            yield f"  Failures: {counts}. {one.lost:,} of {one.moves:,} moves were lost."
            yield from (f"  First: {detail}" for detail in one.diagnoses[:1])
    yield from result.residual_routes
    for alert in result.alerts:
        if alert.action != "log":
            yield f"Alert ({alert.monitor}) at round {alert.round:,}: {alert.reason}."


def _success(result: Result) -> Iterator[str]:
    if result.success is None or (result.chance is None and result.objects):
        return
    chance = "" if result.chance is None else f" (chance {result.chance:.2f})"
    tests = {
        f"Exactly right, {among_all(result.objects, result.exact_among)}": ("held_out_exact", "seen_exact"),
        f"In the game's scenes{chance}": ("held_out", "seen"),
    }
    tests = {title: pools for title, pools in tests.items() if any(map(result.success.get, pools))}
    rows, seen = [], "  seen objects" if result.objects else "  frozen"
    for title, pools in tests.items():
        rows.append([title, "A to B", "B to A"])
        for pool, words in zip(pools, ("  held-out objects", seen), strict=True):
            if ways := result.success[pool]:
                rows.append([words, *(_interval(ways[way]) for way in DIRECTIONS)])
    yield from aligned(rows)
    if result.same_message is not None:
        yield f"A and B send the same message for {result.same_message:.0%} of the seen objects."


def _interval(estimate: Estimate | None) -> str:
    return f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})" if estimate else "not played"


def _dictionary(run: Run) -> Iterator[str]:
    """The entries of the first speaker that has any."""
    glossaries = run.result.dictionary or {}
    yield from (f"{chair.upper()}'s dictionary: {headline(one)}" for chair, one in glossaries.items())
    chair, first = next((chair, one) for chair, one in glossaries.items() if one.found)
    yield from filter(None, [doubt(first), f"What {chair.upper()} says:"])
    lines = dictionary_lines(first, mark_name)
    yield from lines[:_ENTRIES_SHOWN]
    more = counted(len(lines) - _ENTRIES_SHOWN, "more meaning") if lines[_ENTRIES_SHOWN:] else "Every entry"
    yield f"{more}: nursery decipher {shlex.quote(str(run.folder))}"


def _lexicons(record: Record) -> Iterator[str]:
    catalogue = record.catalogue
    for seat in record.manifest.holders.values():
        claims = record.lexicon(seat)
        if catalogue is None or claims is None or _is_in_words(record, claims):
            continue
        use: Use = "speaking" if any(claim.use == "speaking" for claim in claims) else "listening"
        glosses = [gloss for gloss in glossary(claims, use, catalogue) if gloss.senses and gloss.share >= 0.01]
        if not glosses:
            yield f"{seat.upper()}'s ledger gives no mark a clear meaning."
            continue
        shown = glosses[:_TERMS_SHOWN]
        yield f"{seat.upper()}'s ledger, {use}: the {len(shown)} most used of {len(glosses)} terms, in outside words"
        yield from aligned(((term_name(gloss.term), ", ".join(map(str, gloss.senses))) for gloss in shown), indent=2)


def _is_in_words(record: Record, claims: list[Claim]) -> bool:
    unweighted = bool(claims) and not any(len(claim.weights) for claim in claims)
    return unweighted or any(channel.natural for channel in record.manifest.channels.values())


def _readings(result: Result) -> Iterator[str]:
    for reading in result.readings.values():
        yield reading.title
        yield from (f"  {line}" for line in reading.lines)


def _verdict(result: Result) -> Iterator[str]:
    if result.verdict:
        yield f"Verdict: {result.verdict}. {result.headline}"
    rows = (
        (status, ", ".join(name for name, finding in result.findings.items() if finding.status == status))
        for status in ("pass", "fail", "inconclusive", "not_run")
    )
    yield from aligned((row for row in rows if row[1]), indent=2)
    if result.verdict == "shared_code" and (parts := result.findings["compositional"]).estimate is not None:
        yield f"Compositional? {parts.sentence}"


def _evidence(run: Run, page: Path | None) -> Iterator[str]:
    if (page := page or run.folder / REPORT).exists():
        yield f"Report: {page}"
    unsealed = " --allow-unsealed" if run.result.disposition == "unfinished" else ""
    yield f"Signed by {run.result.key}"
    if unsealed:
        yield f"Go on with it: nursery resume {shlex.quote(str(run.folder))}"
    yield f"Check it: nursery verify {shlex.quote(str(run.folder))}{unsealed}"
