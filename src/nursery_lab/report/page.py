"""A run's report, as one offline HTML page."""

import html

from nursery_lab.analysis.result import Analysis
from nursery_lab.analysis.verdict import SENTENCES
from nursery_lab.records.record import Record


def render(record: Record, analysis: Analysis) -> str:
    return f"<!doctype html><title>Nursery Lab</title><p>{html.escape(SENTENCES[analysis.result.verdict])}"
