"""A run's report, as one offline HTML page.

Its size is bounded by two rules: every list has a stated cap, and every text is clipped on its way in.
"""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from nursery_lab.analysis.directions import DIRECTIONS
from nursery_lab.analysis.families import medium_in
from nursery_lab.analysis.result import Analysis, Result
from nursery_lab.core import games
from nursery_lab.core.arrays import Array
from nursery_lab.core.credentials import withheld
from nursery_lab.records import probes as names
from nursery_lab.records.record import Record
from nursery_lab.report import scales, text
from nursery_lab.report.advice import how_sure, try_next
from nursery_lab.report.caveats import caveats
from nursery_lab.report.conversation import excerpts, heading
from nursery_lab.report.deviations import changed_settings, events, settings
from nursery_lab.report.dictionary import doubt, entries
from nursery_lab.report.drift import drifts
from nursery_lab.report.heat import heat_maps
from nursery_lab.report.language import languages
from nursery_lab.report.lexicons import side_by_side
from nursery_lab.report.neighbours import neighbours
from nursery_lab.report.pictures import Gallery
from nursery_lab.report.samples import last_messages, samples
from nursery_lab.report.signed import signed

_PACKAGE = "nursery_lab.report"


def render(record: Record, analysis: Analysis, views: Array | None = None) -> str:
    """`views` are the objects' images, where learners saw any."""
    if not analysis.verification.ok:
        # The template is given nothing from the folder, since even the manifest may be forged.
        return environment().get_template("untrusted.html").render(problems=analysis.verification.problems)
    return environment().get_template("run.html").render(answer(record, analysis, views) | _sections(record, analysis))


def answer(record: Record, analysis: Analysis, views: Array | None) -> dict[str, Any]:
    """What `answer.html` and `language.html` need, which the live page shows too."""
    result, experiment = analysis.result, withheld(record.manifest.experiment)
    gallery = Gallery.of(record, analysis.probes, views)
    return {
        "result": result,
        "catalogue": record.catalogue,
        "held_out": _held_out(record),
        "headline": _headline(result),
        "how_sure": how_sure(result),
        "try_next": try_next(result, record) if result.verdict else "",
        "readings": analysis.readings,
        "neighbours": neighbours(record.catalogue, analysis.probes),
        "gallery": gallery,
        "languages": languages(record, analysis, gallery),
        "settings": settings(experiment),
        "changed": changed_settings(experiment),
    }


def _held_out(record: Record) -> int:
    return int(record.catalogue.held_out.sum()) if record.catalogue else 0


def _headline(result: Result) -> str:
    if result.disposition != "valid":
        return f"There is no verdict: the run is {result.disposition}."
    if result.verdict:
        return result.headline
    for line in (line for reading in result.readings.values() for line in reading.lines):
        return text.clip(line, 300)
    if result.natural_language:
        return "There is no verdict: this run spoke in prose, as a ceiling for the others."
    return "There is no verdict: this world has no task to judge a code by."


def _sections(record: Record, analysis: Analysis) -> dict[str, Any]:
    manifest, result = record.manifest, analysis.result
    lexicons = {seat: record.lexicon(seat) for seat in manifest.holders.values()}
    episodes = samples(record, analysis.probes)
    offered = next((some.choices for some in analysis.probes.get(names.SEEN, {}).values()), None)
    return {
        "linked": True,
        "manifest": manifest,
        "origin": record.head.origin,
        "verification": analysis.verification,
        "caveats": caveats(result, analysis.readings.values(), offered, _held_out(record)),
        "forms": games.analysis_of_forms(analysis.readings),
        **_of_games(analysis.readings),
        "probes": analysis.probes,
        "curves": analysis.curves,
        "lengths": {way: some for way, some in analysis.lengths.items() if some.counts.any() and some.counts[1:].size},
        "lexicons": lexicons,
        "comparisons": side_by_side(lexicons, record.catalogue, result.forks or [], medium_in(record)),
        "heat_maps": heat_maps(record, analysis.probes),
        "drifts": {seat: drifts(record, seat, claims or []) for seat, claims in lexicons.items()},
        "samples": episodes,
        "messages": [] if episodes else last_messages(record),
        "conversation": excerpts(record),
        "signed": signed(record),
        "recoveries": events(record, "recovery"),
        "interventions": events(record, "intervention"),
        "watchings": events(record, "watching"),
    }


def _of_games(readings: Iterable[str]) -> dict[str, Any]:
    """A page holds the templates and styles of its own analyses only, so that no other game can change it."""
    templates, style = {}, str(environment().globals["style"])
    for name, (game, one) in games.analyses(readings).items():
        if one.section:
            file, shared = game.folder / one.section, environment()
            code = shared.compile(file.read_text("utf-8-sig"), one.section, str(file))  # so that errors name the file
            templates[name] = Template.from_code(shared, code, shared.make_globals(None))
        if one.style:
            style += (game.folder / one.style).read_text("utf-8-sig")
    return {"templates": templates, **_styled(style)}


def _styled(style: str) -> dict[str, str]:
    return {"style": style, "style_hash": b64encode(sha256(style.encode()).digest()).decode()}


@cache
def environment(*others: str) -> Environment:
    """`others` are packages whose templates, and whose `page.css`, are added to these."""
    packages = (_PACKAGE, *others)
    shared = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=text.printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = "".join((files(package) / "templates" / "page.css").read_text("utf-8") for package in packages)
    shared.globals.update(
        _styled(style),
        DIRECTIONS=DIRECTIONS,
        among_all=text.among_all,
        entries=entries,
        doubt=doubt,
        heading=heading,
        axis=scales.axis,
        ticks=scales.ticks,
        polyline=scales.polyline,
    )
    shared.filters.update(
        clip=text.clip,
        number=text.number,
        count=text.count,
        way=text.way,
        words=text.words,
        opening=text.opening,
        track=text.track,
        file_name=text.file_name,
    )
    return shared
