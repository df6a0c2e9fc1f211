"""The notebook, for a terminal."""

from collections.abc import Iterator, Mapping

from nursery_lab.evidence.results import one_line
from nursery_lab.report.columns import aligned
from nursery_lab.studies.notebook import Notebook, Page, State
from nursery_lab.studies.report.cells import repeated


def overview(notebook: Notebook) -> Iterator[str]:
    rows = []
    for row in notebook.experiments:
        earlier = f"; earlier: {', '.join(_words(page.state) for page in row.studies[:-1])}" if row.studies[1:] else ""
        standing = _standing(row.studies[-1]) if row.studies else _words(row.state)
        rows.append((row.id, row.question, standing + earlier))
    yield from aligned(rows)
    if notebook.others:
        yield "\nStudies with plans of their own"
        yield from (one_line(f"  {page.name}: {_standing(page)}, in {page.folder}") for page in notebook.others)
    pages = (*(page for row in notebook.experiments for page in row.studies), *notebook.others)
    for line in dict.fromkeys(page.notices[0] for page in pages if page.notices):
        names = dict.fromkeys(page.name for page in pages if line in page.notices)
        yield "\n" + one_line(f"Of {', '.join(names)}: {line}")
    if notebook.missing:
        yield f"\n{len(notebook.missing):,} registered studies are no longer in their folders; --json lists them."


def records(notebook: Notebook) -> Iterator[str]:
    for row in notebook.experiments:
        yield f"{row.id}  {row.question}  {'' if row.studies else _words(row.state)}".rstrip()
        for page in row.studies:
            yield ""
            yield from (one_line(line, 1000) for line in _page(page))


def _page(page: Page) -> Iterator[str]:
    yield f"{page.folder}: {_standing(page)}"
    yield from (f"  {line}" for line in (page.sentence, *page.notices))
    yield from (f"  {repeated(one)}: {one.statement}" for one in page.replications)
    yield from _labelled(page.record, 2)
    for check in page.checks:
        yield f"  {'ok   ' if check.ok else 'WRONG'} {check.condition}, seed {check.seed}: {check.observed}"
    for run in page.runs:
        value = None if run.primary is None else f"{run.measure} {run.primary:z.3f}"
        facts = filter(None, (run.disposition, run.reason, run.verdict, value))
        yield f"  {run.condition}, seed {run.seed}: {', '.join(facts)}"
        yield from _labelled(run.record, 4)


def _labelled(record: Mapping[str, str], indent: int) -> list[str]:
    return aligned(((label, one_line(value, 1000)) for label, value in record.items()), indent=indent)


def _standing(page: Page) -> str:
    notes = [f"{page.seeds} seed{'s' * (page.seeds != 1)}"] if page.seeds else []
    if results := [one.result for one in page.replications if one.result]:
        notes.append(f"{results.count('replicated'):,} of {len(results):,} claims replicated")
    elif page.stage in ("pilot", "replication"):
        notes.append(page.stage)
    notes += [level for level in page.isolation if level in ("inline", "process")]
    notes += [one_line(f"{', '.join(page.not_run):.60} not run")] if page.not_run else []
    notes += [] if page.this_version else ["another version"]
    return (
        _words(page.state)
        + (", lab not tested first" if page.unqualified else "")
        + (f" ({', '.join(notes)})" if notes else "")
    )


def _words(state: State) -> str:
    return state.replace("_", " ")
