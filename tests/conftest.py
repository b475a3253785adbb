import os
import shutil

import pytest

from grader.judge.grading import start_runner
from tests.helpers import suite


def unavailable(what):
    """Skip on a machine that lacks something; in CI, fail."""
    if os.environ.get("GRADE_FULL_TESTS"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def confined():
    with start_runner(suite("battleship")) as runner:
        if not {"landlock", "seccomp"} <= set(runner.in_force):
            unavailable("Landlock and seccomp")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        unavailable("Chromium")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()
