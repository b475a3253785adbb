"""One run of the author's tests, in a process of its own and on a copy of their files."""

import json
import os
import random
import sys
import zlib
from pathlib import Path
from typing import Any

import pytest

from grader.child.lockdown import lower_limit
from grader.recording import recorder

_MEMORY_BYTES = 4 * 2**30
_ARGUMENTS = (
    *("--capture=sys", "--assert=plain", "--tb=line", "--continue-on-collection-errors", "-q"),
    *("-pno:cacheprovider", "-pno:grade", "-pno:randomly", "-pno:xdist", "-pno:faulthandler"),
    *("-o", "addopts=", "-o", "python_files=*test*.py"),
)
_SITE = """
import sys
sys.path.append({package!r})
from grader.recording.recorder import install
install()
"""


class _Outcomes:
    def __init__(self) -> None:
        self.passed: dict[str, bool] = {}
        self.reasons: dict[str, str] = {}

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        random.seed(item.nodeid)
        if numpys := sys.modules.get("numpy.random"):
            numpys.seed(zlib.crc32(item.nodeid.encode()))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._note(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self.passed.setdefault(report.nodeid, True)
        self._note(report)

    def _note(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.failed:
            self.passed[report.nodeid] = False
            crash = getattr(report.longrepr, "reprcrash", None)
            lines = (crash.message if crash else report.longreprtext).strip().splitlines() or [""]
            self.reasons.setdefault(report.nodeid, lines[0] if crash else lines[-1].lstrip("E "))


def run(
    scratch: Path, cwd: Path, solution: Path, tests: list[str], options: dict[str, Any]
) -> None:
    """Writes outcomes.json in `scratch`. Without the recorder's `options`, a failure ends it."""
    if sys.platform == "linux":
        import resource

        lower_limit(resource.RLIMIT_AS, _MEMORY_BYTES)
    if hasattr(os, "setsid"):
        os.setsid()
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    os.chdir(cwd)
    sys.dont_write_bytecode = True
    sys.argv = [solution.name]
    sys.path[:0] = [str(solution.parent), str(cwd)]
    for name in [it for it in os.environ if it.startswith("PYTEST_")]:
        del os.environ[name]
    # A Python that the tests start is this one, and records too.
    (site := scratch / "site").mkdir()
    (site / "sitecustomize.py").write_text(_SITE.format(package=str(Path(__file__).parents[2])))
    paths = [str(site), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ.update(
        PYTHONPATH=os.pathsep.join(paths),
        PATH=os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        OPENBLAS_NUM_THREADS="1",  # each thread's memory counts against the limit
        MPLBACKEND="agg",
        CI="1",  # under which Hypothesis draws the same each time
    )
    if options:
        log = str(scratch / "log")
        os.environ[recorder.SETTINGS] = json.dumps(
            {"solution": str(solution), "log": log, **options}
        )
        recorder.install()
    random.seed(0)
    outcomes = _Outcomes()
    arguments = [*_ARGUMENTS, f"--rootdir={cwd}", f"--basetemp={scratch / 'tmp'}", *tests]
    pytest.main(arguments if options else [*arguments, "-x"], plugins=[outcomes])
    with open(scratch / "outcomes.json", "w", encoding="utf-8") as file:
        json.dump(vars(outcomes), file)
