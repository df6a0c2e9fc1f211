import shutil

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient
from rig import ROOT

SHORTEN = """
import nursery_lab
def shortened(work, **fixed):
    short = {"isolation": "inline", "learner.kind": "planted", "schedule.rounds": 2, "schedule.test_episodes": 100}
    return lambda *given, settings={}: work(*given, settings=settings | short, **fixed)
nursery_lab.run, nursery_lab.study = shortened(nursery_lab.run), shortened(nursery_lab.study, seeds=1, workers=1)
"""


@pytest.mark.slow
def test_the_notebook_runs_from_a_first_run_to_a_figure(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    desk = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    notebook = nbformat.read(desk / "tutorial.ipynb", 4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(SHORTEN))
    kernel = AsyncKernelManager(transport="ipc", ip=str(tmp_path / "kernel"))
    NotebookClient(notebook, kernel, timeout=300, resources={"metadata": {"path": desk}}).execute(cleanup_kc=True)
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert "What A says" in shown[0]["text/html"]
    assert "'red', 'circle', 'plain'" in shown[2]["text/plain"]
    assert "image/svg+xml" in shown[-1]
