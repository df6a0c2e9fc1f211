"""Writes a run's report from its evidence."""

import dataclasses
import tempfile
from pathlib import Path

import msgspec

from nursery_lab.analysis.judging import Finding
from nursery_lab.core.errors import BadInput
from nursery_lab.report.page import render
from nursery_lab.runs.analyse import examine, naming_slips
from nursery_lab.runs.rebuild import object_images
from nursery_lab.runs.stored import Run

REPORT = "report.html"


def report(folder: Path, page: Path | None = None, replays: Finding | None = None) -> Run:
    """Recompute the findings, and write the page to `page` or into the folder.

    `replays` is the reader's own replay, to be shown in place of the operator's.
    """
    check_page(page)
    with examine(folder) as (record, analysis), naming_slips(folder, record):
        if replays:
            findings = analysis.result.findings | {"replays": replays}
            analysis = dataclasses.replace(analysis, result=msgspec.structs.replace(analysis.result, findings=findings))
        text = render(record, analysis, object_images(record) if analysis.verification.ok else None)
    _replace(page or folder / REPORT, text)
    return Run(folder, analysis.result)


def check_page(page: Path | None) -> None:
    """A page replaces what was there, so a slip must not be able to name the evidence."""
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"{page} is not the name of a web page. Give one that ends in .html.")


def _replace(page: Path, text: str) -> None:
    """By way of a new file, so that a link left in someone else's folder is not written through."""
    try:
        with tempfile.TemporaryDirectory(dir=page.parent) as scratch:
            draft = Path(scratch, REPORT)
            draft.write_text(text, encoding="utf-8", errors="replace")
            draft.replace(page)
    except OSError as error:
        cure = "Choose another place with `nursery report DIR --out FILE`."
        raise BadInput(f"{page} cannot be written: {error.strerror}. {cure}") from None
