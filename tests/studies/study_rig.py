"""Small studies, and a way to play them that starts no process and draws no figure."""

import json
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from rig import SMALL

import nursery_lab
from nursery_lab.core.errors import Interrupted
from nursery_lab.studies import lifecycle
from nursery_lab.studies.executors.work import do_job

WAYWARD = f"{Path(__file__).with_name('wayward.py')}:Wayward"
TINY = SMALL | {"schedule.probes": ["seen"], "world.attributes": [3, 3], "world.held_out": 0}
PAIR = '[conditions.few]\nworld.candidates = 2\n[conditions."Many / ../more"]\nworld.candidates = 4\n'


def study_file(folder, text=PAIR, top="seeds = 2", shared=None, name="study.toml"):
    settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (TINY | (shared or {})).items())
    (folder / name).write_text(f"{top}\n[set]\n{settings}{text}", encoding="utf-8")
    return folder / name


@contextmanager
def in_this_process(stop_after=None, answer=None):
    """Yields the slots handed out. `answer(job, study)` may stand in for the worker."""
    handed = []

    def execute(_, jobs, study):
        for job in jobs:
            if len(handed) == stop_after:
                raise Interrupted("the test stopped it")
            handed.append(job.slot)
            yield job, (answer and answer(job, study)) or do_job(job, study, lambda _: None)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lifecycle, "play_locally", execute)
        patch.setattr(lifecycle, "write_report", lambda *_: None)
        patch.setattr("nursery_lab.studies.executors.work.render", lambda *_: "")
        yield handed


def small_study(file, out, stop_after=None, answer=None, **options):
    with in_this_process(stop_after, answer):
        return nursery_lab.study(file, out=out, **options)


def problems(folder, **options):
    return " | ".join(problem.problem for problem in nursery_lab.verify(folder, **options).problems)


def until(found, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value
