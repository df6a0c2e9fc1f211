"""The page's views of more than one run: a study, and runs side by side."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from nursery_lab.core.errors import BadInput
from nursery_lab.report.dictionary import entries
from nursery_lab.studies.reading import read_outcome, sound_log
from nursery_lab.studies.report import cells
from nursery_lab.studies.report.inline_svg import inline
from nursery_lab.studies.report.measure_words import in_words
from nursery_lab.studies.statistics.summary import summarise
from nursery_lab.watch.shelf import Shelf
from nursery_lab.watch.standing import Stamp

MOST_COMPARED = 6
_MOST_ROWS = 40


@lru_cache(8)
def study(folder: Path, stamp: Stamp) -> dict[str, Any]:
    """Until it is sealed only its progress is shown, since a look at its results could tempt someone to stop it."""
    found, log = sound_log(folder)
    outcome, planned = read_outcome(log, found), log.plan.seeds
    played = Counter(slot.condition for slot in log.results)
    shown: dict[str, Any] = {"outcome": outcome, "played": {name: played[name] for name in outcome.conditions}}
    if outcome.sealed:
        from nursery_lab.studies.report.figures.gallery import draw  # Matplotlib is slow to import

        summary = summarise(outcome)
        shown |= {"summary": summary, "drawings": draw(outcome, summary) if outcome.runs else []}
    helpers = {"cells": cells, "inline": inline, "in_words": in_words}
    return {"summary": None, "planned": planned, "linked": False} | helpers | shown


@dataclass(frozen=True)
class Column:
    """words: by attribute and value, the first speaker's commonest form."""

    key: str
    name: str
    shown: dict[str, Any]
    words: dict[tuple[str, str], str]


def comparison(shelf: Shelf, keys: list[str]) -> dict[str, Any]:
    if not 2 <= len(keys) <= MOST_COMPARED:
        raise BadInput(f"Choose from 2 to {MOST_COMPARED} runs to compare.")
    columns = []
    for watched in map(shelf.find, keys):
        if watched.check().state != "sealed":
            raise BadInput(f"{shelf.name(watched)} is not sealed, or does not verify, so it has no result to compare.")
        with watched.opened() as (record, course):
            shown = watched.answer(record, course)
        first = next(iter((shown["result"].dictionary or {}).values()), None)
        groups = entries(first).items() if first else ()
        words = {(attribute, row.value): row.forms[0] for attribute, rows in groups for row in rows}
        columns.append(Column(watched.key, shelf.name(watched), shown, words))
    settings = [column.shown["settings"] for column in columns]
    differing = [key for key in _keys(settings) if len({one.get(key) for one in settings}) > 1]
    findings = [column.shown["result"].findings for column in columns]
    judged = [name for name in _keys(findings) if any(one[name].status != "not_run" for one in findings if name in one)]
    meanings = sorted(_keys([column.words for column in columns]), key=lambda pair: (" + " in pair[0], pair[0]))
    return {"columns": columns, "differing": differing, "judged": judged, "meanings": meanings, "most": _MOST_ROWS}


def _keys(tables: list[dict[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(key for table in tables for key in table))
