import os
import shutil

import pytest

from grader.runner.confined import ConfinedRunner
from tests.helpers import RUNNERS, suite

pytest_plugins = ["tests.classroom.reviewed", "tests.courses.weighted"]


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


@pytest.fixture
def by_hand(tmp_path):
    """Makes an assignment of the text of its rules."""

    def make(rules):
        (tmp_path / "assignment.toml").write_text('format=1\nname="a"\ntitle="A"\nfile="a.py"\n')
        (tmp_path / "cases.json").write_text('{"format": 1, "seed": 0, "rules": {}}')
        (tmp_path / "rules.py").write_text(f"from grader import *\n{rules}")
        return str(tmp_path)

    return make
