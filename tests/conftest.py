import gc
import multiprocessing
import os
import shutil

import pytest

from grader.sandbox.runner import limits
from grader.sandbox.runner.confined import ConfinedRunner
from tests import making
from tests.helpers import RUNNERS, suite

pytest_plugins = ["tests.classroom.reviewed", "tests.courses.weighted"]


# What a worker of a class would otherwise import anew for each run.
WORKERS_MODULES = ["grader.classroom.run", "grader.grading.pipeline", "grader.scoring.session"]


def pytest_sessionstart():
    """Collect garbage seldom: walking the cases that tests keep takes longer than grading."""
    gc.set_threshold(500_000)


def pytest_runtest_logfinish():
    """Free what the last test left, and never walk again what has outlived it."""
    gc.collect()
    gc.freeze()


def pytest_collection_modifyitems(items):
    if not os.environ.get("GRADE_FULL_TESTS"):
        for item in items:
            if item.get_closest_marker("full"):
                item.add_marker(pytest.mark.skip(reason="runs with GRADE_FULL_TESTS=1, as in CI"))


@pytest.fixture(scope="session", autouse=True)
def store_of_assignments(tmp_path_factory):
    """Each xdist worker's folder lies in the run's own, which they therefore share."""
    own = tmp_path_factory.getbasetemp()
    making.store = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "assignments"
    making.store.mkdir(exist_ok=True)


@pytest.fixture(scope="session", autouse=True)
def warm_workers():
    """Fork a class's workers from a process that has made their imports. `started` spawns them."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        yield
        return
    real, usual = multiprocessing.get_context, variables()
    multiprocessing.set_forkserver_preload(WORKERS_MODULES)

    def context(method=None):
        # Only a spawned worker sees the variables that a test has set.
        return real("forkserver" if method == "spawn" and variables() == usual else method)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(multiprocessing, "get_context", context)
        yield


def variables():
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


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


@pytest.fixture
def short_limits(monkeypatch):
    """Stop a sample that loops while it loads after a quarter of the usual time."""
    monkeypatch.setattr(limits, "LOAD_SECONDS", limits.LOAD_SECONDS / 4)
    monkeypatch.setattr(limits, "RELOAD_SECONDS", limits.RELOAD_SECONDS / 4)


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
