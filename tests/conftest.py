import gc
import os
import shutil
import signal
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from rig import lacking, small_run

from nursery_lab.seats.compiled import jax_settings
from nursery_lab.seats.process import KEEP_PAGES, ONE_THREAD
from nursery_lab.seats.sandbox import why_unavailable


def pytest_configure(config):
    """Spare the workers, and the hundreds of processes that they start, work that tests nothing."""
    gc.set_threshold(50_000)
    if hasattr(config, "workerinput"):
        return
    common = tempfile.TemporaryDirectory()
    config.add_cleanup(common.cleanup)
    os.environ.update(
        ONE_THREAD | KEEP_PAGES | jax_settings(f"{common.name}/inline", fills=True), TESTS_COMPILED=common.name
    )
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_modifyitems(items):
    """These mostly wait, for a browser and a live run. At the end they would leave the cores idle."""
    items.sort(key=lambda item: item.path.parts[-2:] != ("watch", "test_command.py"))


def pytest_collection_finish():
    gc.freeze()  # or every full collection walks all modules and tests again


@pytest.fixture(scope="session", autouse=True)
def _home_of_its_own(tmp_path_factory):
    home, compiled = tmp_path_factory.mktemp("home"), Path(os.environ["TESTS_COMPILED"], "seats")
    compiled.mkdir(exist_ok=True)
    (home / "compiled").symlink_to(compiled)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NURSERY_HOME", str(home))
        yield


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_heard():
    """A shell's background job ignores SIGINT, and so would every command that a test starts."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def bubblewrap():
    if obstacle := why_unavailable():
        lacking(obstacle)


@pytest.fixture(scope="session")
def local_extra():
    if not all(map(find_spec, ("llguidance", "torch", "transformers"))):
        lacking("the extra `local` is not installed")


@pytest.fixture(scope="session")
def sealed(tmp_path_factory):
    """A small finished run with several checkpoints. Do not change it: take `copy`."""
    settings = {"schedule.rounds": 6, "schedule.checkpoint_every": 2, "schedule.snapshot_every": 3}
    return small_run(tmp_path_factory.mktemp("sealed"), settings)


@pytest.fixture
def copy(sealed, tmp_path):
    return shutil.copytree(sealed.folder, tmp_path / "copy")
