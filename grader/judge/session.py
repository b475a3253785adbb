"""Run the checks in a pytest session that nothing of the user's can reach."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest
from pytest_jsonreport import plugin as json_report

from grader.authoring.part import Check
from grader.errors import GraderFault
from grader.judge.items import CheckItem, Examine, SubmissionFile
from grader.record import Failure

# pytest's own plugins that a run without files, fixtures or a terminal has no use for.
_UNUSED = """
    assertion cacheprovider capture debugging doctest faulthandler freeze_support junitxml
    legacypath logging monkeypatch pastebin python recwarn reports setuponly setupplan skipping
    stepwise subtests terminal threadexception tmpdir unittest unraisableexception warnings
"""
_ARGUMENTS = (
    *("-c", str(Path(__file__).with_name("pytest.ini"))),
    *(f"-pno:{name}" for name in _UNUSED.split()),
    *("--noconftest", "--disable-plugin-autoload", "--json-report-file=none"),
    *("--json-report-omit", "collectors", "keywords", "log", "streams", "traceback", "warnings"),
)


class _Checks:
    """Supplies the tests, and what the missing terminal plugin would."""

    def __init__(self, checks: Sequence[Check], examine: Examine) -> None:
        self.checks = checks
        self.examine = examine
        self.error = "pytest did not run it"

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        json_report.pytest_addoption(parser)
        parser.addoption("--tb", dest="tbstyle", default="no")
        parser.addoption("--verbosity", dest="verbose", default=0)

    def pytest_configure(self, config: pytest.Config) -> None:
        config.pluginmanager.unregister(name="fixtures")  # which -p cannot switch off

    def pytest_collection(self, session: pytest.Session) -> bool:
        file = SubmissionFile.from_parent(session, path=session.path / "submission")
        file.add(self.checks, self.examine, lambda failure: failure["message"])
        session.items = list(file.collect())
        session.testscollected = len(session.items)
        vars(session)["fspath"] = session.path  # pytest-json-report still reads the old name
        return True

    def pytest_runtest_protocol(self, item: CheckItem) -> bool:
        """Only the call stage: there is nothing to set up, and each stage has a cost."""
        hook = item.config.hook
        call = pytest.CallInfo.from_call(item.runtest, "call", reraise=KeyboardInterrupt)
        hook.pytest_runtest_logreport(report=hook.pytest_runtest_makereport(item=item, call=call))
        return True

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str]:
        return report.outcome, "", ""

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.error = repr(excinfo.value)
        return True

    @pytest.hookimpl(optionalhook=True)
    def pytest_json_runtest_metadata(self, item: CheckItem) -> dict[str, Any]:
        return item.details


def run_checks(checks: Sequence[Check], examine: Examine) -> dict[str, tuple[int, Failure | None]]:
    """Each check's cases and failure, as pytest-json-report gives them."""
    reporter, supplier = json_report.JSONReport(), _Checks(checks, examine)
    with _without_pytest_variables():
        status = pytest.main(list(_ARGUMENTS), plugins=[reporter, supplier])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    tests = (reporter.report or {}).get("tests", ())
    by_id = {test["nodeid"].rpartition("::")[2]: test for test in tests}
    return {
        check.id: read_outcome(check.id, by_id.get(check.id), supplier.error) for check in checks
    }


def read_outcome(name: str, test: dict[str, Any] | None, error: str) -> tuple[int, Failure | None]:
    """A test is reported as passed until something says otherwise, so points need more proof."""
    match test:
        case {
            "outcome": "passed",
            "call": {"outcome": "passed"},
            "metadata": {"failure": None, "cases": cases},
        }:
            return cases, None
        case {"outcome": "failed", "metadata": {"failure": failure, "cases": cases}} if failure:
            return cases, failure
        case {"call": {"longrepr": text}}:
            raise GraderFault(text.removeprefix("GraderFault: "))
    raise GraderFault(f"{name} has no result: {error}")


@contextlib.contextmanager
def _without_pytest_variables() -> Iterator[None]:
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("PYTEST_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
