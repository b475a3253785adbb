import os
import shutil

import pytest

from grader.runner.confined import ConfinedRunner
from tests.helpers import RUNNERS, suite


def unavailable(what):
    """Skip on a machine that lacks something; in CI, fail."""
    if os.environ.get("GRADE_FULL_TESTS"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}")


@pytest.fixture(scope="session")
def confined():
    with ConfinedRunner(suite("battleship").assignment.setup) as runner:
        if not {"landlock", "seccomp"} <= set(runner.protections):
            unavailable("Landlock and seccomp")


@pytest.fixture(params=RUNNERS.values(), ids=RUNNERS)
def runner(request):
    return request.param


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
