"""Whether the instrument had been shown to work, on this very code, before a study used it."""

from dataclasses import replace
from functools import cache

from nursery_lab.core.errors import BadInput
from nursery_lab.records.study_entries import Plan
from nursery_lab.records.study_log import StudyLog
from nursery_lab.studies.experiments import QUALIFYING
from nursery_lab.studies.reading import read_outcome, sources
from nursery_lab.studies.sealed import Sealed, runs_verify, sealed_studies
from nursery_lab.studies.statistics.summary import summarise
from nursery_lab.studies.study_file import read_study, shipped
from nursery_lab.studies.version import source_digest


@cache
def _designs(name: str, isolation: str | None) -> set[str]:
    """Those of a shipped study's two sizes, as they stand or with `isolation` set."""
    quick = read_study(shipped()[name])
    sizes = [quick, *([read_study(shipped()[name], full=True)] if quick.file.full else [])]
    return {(replace(draft, typed={"isolation": isolation}) if isolation else draft).design() for draft in sizes}


def is_shipped(plan: Plan, name: str) -> bool:
    """By what it tests and how that is judged, whatever it is called and wherever its seats ran."""
    asked = [] if plan.check else isolation_of(plan)[:1]
    return name in shipped() and any(plan.design in _designs(name, isolation) for isolation in (None, *asked))


def isolation_of(plan: Plan) -> list[str]:
    """The levels that its conditions ask for."""
    return sorted({str(one.experiment.get("isolation", "auto")) for one in plan.conditions.values()})


def unqualified(plan: Plan, key: str) -> list[str]:
    """Which of E00 to E03 the holder of `key` lacks. Of several sealed tries, the latest counts."""
    if plan.check or any(is_shipped(plan, name) for name in QUALIFYING):
        return []
    latest = {_qualifies_as(study.log): study for study in sealed_studies() if study.found.key == key}
    return [name for name in QUALIFYING if not (name in latest and _passed(latest[name]))]


def _passed(study: Sealed) -> bool:
    try:
        return summarise(read_outcome(study.log, study.found)).decision == "supported" and runs_verify(study.folder)
    except BadInput:
        return False


def _qualifies_as(log: StudyLog) -> str | None:
    if sources(log) != {source_digest()}:
        return None
    for name in QUALIFYING:
        if all(is_shipped(plan, name) for _, plan in log.plans):
            return name if log.plan.seeds >= read_study(shipped()[name]).seeds else None
    return None
