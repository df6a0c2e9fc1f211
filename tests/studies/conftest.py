import shutil

import pytest
from studies.study_rig import small_study, study_file


@pytest.fixture(scope="session")
def sealed_study(tmp_path_factory):
    """Two conditions of two seeds. Do not change it: take `study_copy`."""
    folder = tmp_path_factory.mktemp("study")
    return small_study(study_file(folder), folder / "out")


@pytest.fixture
def study_copy(sealed_study, tmp_path):
    return shutil.copytree(sealed_study.folder, tmp_path / "copy")
