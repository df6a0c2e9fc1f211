"""The manual says that a wheel or a git URL will do, so each must bring the presets, studies, profiles and pages."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from rig import ROOT, program, set_flags

SHORT = {
    "isolation": "inline",
    "schedule.rounds": 2,
    "schedule.batch": 8,
    "schedule.test_episodes": 10,
    "schedule.probes": ["seen"],
}


def uv(*words):
    command = [os.environ.get("UV") or program("uv"), *words]
    if subprocess.run([*command, "--offline"], capture_output=True).returncode:  # something is not in uv's cache
        subprocess.run(command, check=True)


@pytest.fixture
def wheel(tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    return next(tmp_path.glob("*.whl"))


@pytest.fixture
def git_url(tmp_path):
    """Of the files as they stand, committed or not."""
    repository = tmp_path / "repository"
    shutil.copytree(ROOT / "src", repository / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@test", "commit", "-m", "all"],
    ):
        subprocess.run([program("git"), *words], cwd=repository, check=True, capture_output=True)
    return f"git+{repository.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_installed_copy_plays_outside_the_checkout(source, request, tmp_path):
    """It borrows this environment's libraries."""
    site = tmp_path / "site"
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", site, request.getfixturevalue(source))
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "capture_output": True, "text": True}
    where = subprocess.run([sys.executable, "-c", "import nursery_lab; print(nursery_lab.__file__)"], **options)
    assert where.stdout.startswith(str(site))
    ran = subprocess.run([site / "bin/nursery", "run", "--json", *set_flags(SHORT)], **options)
    assert ran.returncode == 0, ran.stderr
    assert (tmp_path / json.loads(ran.stdout)["folder"] / "report.html").is_file()


def test_the_wheel_holds_every_file_of_the_package(wheel):
    with zipfile.ZipFile(wheel) as opened:
        held = set(opened.namelist())
    source = ROOT / "src"
    files = [file for file in (source / "nursery_lab").rglob("*") if file.is_file() and file.suffix != ".pyc"]
    assert {".toml", ".html", ".css", ".js", ".jsonl"} <= {file.suffix for file in files}
    assert {file.relative_to(source).as_posix() for file in files if not file.name.startswith(".")} <= held
