"""What tests of several packages share: small runs, the real command, and ways to look into a folder."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import nursery_lab
from nursery_lab.records.record import open_record

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "nursery_lab"]
SMALL = {
    "isolation": "inline",
    "learner.kind": "random",
    "schedule.rounds": 4,
    "schedule.batch": 8,
    "schedule.test_episodes": 20,
}


def planted(name, file="learners"):
    return f"{ROOT}/tests/planted/{file}.py:{name}"


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is not here")
    return path


def lacking(what):
    """A test that needs another program skips without it, but never in CI."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(what)


def program(name):
    return shutil.which(name) or lacking(f"{name} is not on PATH")


def small_run(out, settings=None, seed=1):
    return nursery_lab.run(out=out, seed=seed, settings=SMALL | (settings or {}))


def set_flags(settings):
    return [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]


def nursery(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def entries(folder, log, **fields):
    with open_record(folder) as record:
        return list(record.entries(log, **fields))


def contents(folder):
    """The data of every entry of play. Unlike bodies, it has no salt, so equal runs give equal contents."""
    with closing(sqlite3.connect(folder / "evidence.sqlite")) as database:
        return database.execute("SELECT log, seq, data FROM entries WHERE log != 'run' ORDER BY 1, 2").fetchall()


def tamper(folder, *statements):
    """Run SQL on a folder as its holder could, with the triggers out of the way."""
    with closing(sqlite3.connect(folder / "evidence.sqlite")) as database, database:
        for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f"DROP TRIGGER {name}")
        for statement in statements:
            assert database.execute(statement).rowcount > 0, statement
