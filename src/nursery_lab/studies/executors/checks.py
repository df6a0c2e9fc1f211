"""The studies that test the lab itself. Each gives rows of what was expected and what was seen."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from nursery_lab.core import kinds
from nursery_lab.studies.comparisons import setting_of
from nursery_lab.studies.executors.jobs import Job
from nursery_lab.studies.outcomes import CheckRow


def check_rows(job: Job) -> list[CheckRow]:
    rows = {"tampering": _tampering, "routes": _routes, "hygiene": _hygiene}[str(job.check)]
    with tempfile.TemporaryDirectory() as scratch:
        return list(rows(job, Path(scratch)))


def _tampering(job: Job, scratch: Path) -> Iterator[CheckRow]:
    from nursery_lab.selfcheck.tampering import try_cases

    for case in try_cases(scratch):
        yield CheckRow(case.name.replace("_", " "), case.expected, case.observed, case.ok, job.slot.seed)


def _routes(job: Job, _: Path) -> Iterator[CheckRow]:
    from nursery_lab.seats.sandbox import why_unavailable
    from nursery_lab.selfcheck.channel_test.routes import PACED, try_routes

    for cell in try_routes():
        if cell.success is None and cell.state != "not_run":
            expected = "refused or stopped"
        elif cell.route == PACED or (cell.isolation == "sandbox" and cell.route != "timing"):
            expected = "closed"
        else:
            expected = "open, so the test can find it" if cell.isolation == "inline" else "no promise"
        observed = cell.state + (f", muted success {cell.success.value:.2f}" if cell.success else "")
        yield CheckRow(f"{cell.route} ({cell.isolation})", expected, observed, cell.ok, job.slot.seed)
    if obstacle := why_unavailable():
        yield CheckRow(
            "every route (sandbox)", "tried where there is one", f"left out: {obstacle}", True, job.slot.seed
        )


def _hygiene(job: Job, scratch: Path) -> Iterator[CheckRow]:
    """The world that has a planted leak should be caught, and any other should be clean."""
    from nursery_lab.selfcheck.hygiene.audit import audit

    experiment = job.condition.experiment
    settings = {key: value for key, value in experiment.items() if key != "metrics"}
    for number, (key, content) in enumerate(job.files.items()):
        if key.startswith("metrics."):
            continue
        value, place = setting_of(experiment, key), scratch / str(number)
        place.mkdir()
        (place / Path(kinds.file_of(value) or value).name).write_bytes(content)
        settings[key] = f"{place}/{value}"
    found = audit(seed=job.slot.seed, settings=settings)
    otherwise_clean = not found.leaks and all(bound.status == "clean" for bound in found.bounds)
    if otherwise_clean and found.pictures and not found.pictures.read:
        yield CheckRow(job.slot.condition, "read where it can be", "left out: no extra `ocr`", True, job.slot.seed)
        return
    expected = "leak" if found.world == "leaky" else "clean"
    causes = [*(leak.kind for leak in found.leaks), *(str(b.cue) for b in found.bounds if b.status == "leak")]
    highs = [bound.advantage.high for bound in found.bounds if bound.advantage]
    detail = ", ".join(dict.fromkeys(causes)) or (f"advantage at most {max(highs):+.3f}" if highs else "no target")
    yield CheckRow(job.slot.condition, expected, f"{found.status}: {detail}", found.status == expected, job.slot.seed)
