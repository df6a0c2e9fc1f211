"""A result in a few lines, as text and for a notebook."""

from pathlib import Path

from nursery_lab.analysis.directions import listener_of, speaker_of
from nursery_lab.analysis.notices import notices
from nursery_lab.analysis.result import Result
from nursery_lab.report import text
from nursery_lab.report.page import environment

_SUCCESSES = {
    "held_out_exact": "exact, held out", "seen_exact": "exact, seen", "held_out": "in scenes, held out",
    "seen": "in scenes, seen",
}  # fmt: skip


def as_text(folder: Path, result: Result) -> str:
    rows = _rows(result)
    width = max(map(len, rows))
    lines = [f"Run {folder}", _opening(result), *(f"  {label:{width}}  {words}" for label, words in rows.items())]
    return "\n".join(str(text.printable(line)) for line in [*lines, *notices(result.readings)])


def as_html(folder: Path, result: Result) -> str:
    found = result.dictionary or {} if result.disposition == "valid" else {}
    return (
        environment()
        .get_template("brief.html")
        .render(
            folder=folder,
            opening=_opening(result),
            rows=_rows(result),
            notices=notices(result.readings),
            dictionaries={chair: one for chair, one in found.items() if one.found},
        )
    )


def _opening(result: Result) -> str:
    if result.disposition != "valid":
        return f"The run is {result.disposition}: {result.reason}."
    own = (line for reading in result.readings.values() for line in reading.lines)
    cure = f" {result.to_settle}" if result.to_settle else ""
    return f"{result.verdict}: {result.headline}{cure}" if result.verdict else next(own, result.headline)


def _rows(result: Result) -> dict[str, str]:
    rows = {}
    played = {name: ways for name, ways in (result.success or {}).items() if ways and result.disposition == "valid"}
    for name in [name for name in _SUCCESSES if name in played][:2]:
        rows[_SUCCESSES[name]] = "; ".join(
            f"{speaker_of(way).upper()} to {listener_of(way).upper()} {one.value:.2f} ({one.low:.2f} to {one.high:.2f})"
            for way, one in played[name].items()
            if one
        )
    for status in ("pass", "fail", "inconclusive"):
        if names := [name for name, finding in result.findings.items() if finding.status == status]:
            rows[status] = ", ".join(names)
    if refused := sum(sum(reasons.values()) for reasons in result.refusals.values()):
        rows["warning"] = f"the gateway refused {refused:,} moves"
    if result.trained_elsewhere and result.verdict:
        named = result.findings["generalises"].status != "not_run"
        rows["held out"] = "by the caller's word" if named else "none, so the code cannot be found compositional"
    isolation = "none" if result.trained_elsewhere else result.isolation
    episodes = "training not seen" if result.episodes is None else f"{result.episodes:,} training episodes"
    coupling = f", with {text.words(result.coupling)}" if result.coupling else ""
    return rows | {"set-up": f"track {text.track(result.track)}; isolation {isolation}{coupling}; {episodes}"}
