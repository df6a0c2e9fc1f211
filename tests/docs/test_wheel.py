"""The manual says that a wheel will do, so the wheel must hold the presets, studies, profiles and pages."""

import os
import subprocess
import zipfile

from rig import ROOT, program


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    command = [os.environ.get("UV") or program("uv"), "build", "--wheel", "--out-dir", tmp_path, ROOT]
    if subprocess.run([*command, "--offline"], capture_output=True).returncode:  # the builder is not in uv's cache
        subprocess.run(command, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        held = set(wheel.namelist())
    source = ROOT / "src"
    files = [file for file in (source / "nursery_lab").rglob("*") if file.is_file() and file.suffix != ".pyc"]
    assert {".toml", ".html", ".css", ".js", ".jsonl"} <= {file.suffix for file in files}
    assert {file.relative_to(source).as_posix() for file in files if not file.name.startswith(".")} <= held
