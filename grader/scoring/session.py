"""Run the checks in a pytest session that nothing of the user's can reach."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest
from pytest_jsonreport import plugin as json_report

from grader.core.errors import GraderFault
from grader.scoring.items import SubmissionFile

# These would print, write files, or take over the process's streams, signals and hooks.
_INTRUSIVE = """
    terminal cacheprovider capture logging faulthandler unraisableexception threadexception
    warnings assertion
"""
# These would only cost time.
_IDLE = """
    debugging doctest junitxml monkeypatch pastebin recwarn setuponly setupplan skipping
    stepwise subtests tmpdir unittest
"""
_ARGUMENTS = (
    *(f"-pno:{name}" for name in (_INTRUSIVE + _IDLE).split()),
    *("-c", str(Path(__file__).with_name("pytest.ini"))),
    *("--noconftest", "--disable-plugin-autoload", "--json-report-file=none"),
    *("--json-report-omit", "collectors", "keywords", "log", "streams", "traceback", "warnings"),
)


class _Collector:
    def __init__(self, ask: Callable[[], Mapping[str, str]]) -> None:
        self.ask = ask
        self.complaints: Mapping[str, str] = {}

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        json_report.pytest_addoption(parser)
        # Two options of the terminal plugin, which pytest-json-report reads.
        parser.addoption("--tb", dest="tbstyle", default="no")
        parser.addoption("--verbosity", dest="verbose", default=0)

    def pytest_collection(self, session: pytest.Session) -> bool:
        path, self.complaints = session.path / "submission", self.ask()
        SubmissionFile.from_parent(session, path=path, complaints=self.complaints).hand_to(session)
        return True

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str]:
        return report.outcome, "", ""


def run_tests(ask: Callable[[], Mapping[str, str]]) -> dict[str, bool]:
    """Return whether each test passed, by pytest-json-report. `ask` gives the complaints."""
    reporter, collector = json_report.JSONReport(), _Collector(ask)
    with _without_pytest_variables():
        status = pytest.main(list(_ARGUMENTS), plugins=[reporter, collector])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    tests = {
        test["nodeid"].partition("::")[2]: test for test in (reporter.report or {}).get("tests", ())
    }
    return {name: has_passed(name, tests.get(name)) for name in collector.complaints}


def has_passed(name: str, test: dict[str, Any] | None) -> bool:
    """Say whether the test's call passed too, since a test counts as passed by default."""
    match test:
        case {"outcome": "passed", "call": {"outcome": "passed"}}:
            return True
        case {"outcome": "failed", "call": {"outcome": "failed"}}:
            return False
    raise GraderFault(f"pytest has no result for {name}")


@contextlib.contextmanager
def _without_pytest_variables() -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PYTEST_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
