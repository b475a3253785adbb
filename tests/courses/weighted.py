"""A course that was written for Gradescope."""

import pytest

from tests.courses.helpers import HOMEWORK, WEIGHTED, made


@pytest.fixture(scope="session")
def weighted(tmp_path_factory):
    """Its folder, which no test may change."""
    pytest.importorskip("gradescope_utils")
    folder = tmp_path_factory.mktemp("weighted")
    said = made(folder, {"hw.py": HOMEWORK, "test_hw.py": WEIGHTED, "grades.csv": "quokka"})
    (folder / "said.txt").write_text(said)
    return folder
