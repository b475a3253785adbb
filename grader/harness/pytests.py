"""Run pytest's tests with pytest. Only the course's own configuration reaches it."""

import importlib
import sys
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.config import default_plugins

from grader.harness.marks import MustFail, about, marked
from grader.harness.pytest_endings import Endings
from grader.harness.report import Report, message_of
from grader.harness.request import MUST_FAIL, Request

_ARGUMENTS = (
    *("--capture=sys", "--tb=no", "-qq", "--continue-on-collection-errors"),
    *("--disable-plugin-autoload", "-o", "addopts=", "-o", "verbosity_assertions=0"),
    *(f"-pno:{it}" for it in ("cacheprovider", "faulthandler", "junitxml", "pastebin", "stepwise")),
)
# A student's tests run some twenty times, and no message of theirs is ever shown.
_UNNEEDED = "doctest setuponly setupplan threadexception unraisableexception"
_FOR_STUDENTS_TESTS = ("--assert=plain", *(f"-pno:{it}" for it in _UNNEEDED.split()))
# A plugin is used if the assignment's packages have it, since those are imported already.
_PLUGINS = ("pytest_mock", "pytest_asyncio.plugin", "pytest_check.plugin")

for _name in (*default_plugins, "_argcomplete"):  # once, in the warm process
    importlib.import_module(f"_pytest.{_name}")


def run(request: Request, report: Report) -> None:
    files = [file for file in request.files if file not in request.done]
    plugins = [f"-p{it}" for it in _PLUGINS if it.partition(".")[0] in sys.modules]
    places = [f"--{it}={request.project}" for it in ("rootdir", "confcutdir")]
    places.append(f"--basetemp={request.folder}/tmp/pytest")
    if request.veiled is not None:
        places += _FOR_STUDENTS_TESTS
    if files:
        report.start(files[0])  # its conftest.py may import the student's file
        watcher = _Watcher(request, report)
        ours = [watcher] if request.veiled is not None else [watcher, Endings(report.referee)]
        pytest.main([*_ARGUMENTS, *plugins, *places, *files], plugins=ours)
        if not watcher.has_collected:
            for file in files:
                report.result(file, False, message="pytest could not start: conftest.py fails.")


def _must_fail() -> None:
    """It passes only if the means of failing have been tampered with."""
    if pytest.approx(1) == 2:
        return
    try:
        with pytest.raises(ValueError):
            pass
    except pytest.fail.Exception:
        MustFail("test_it").test_it()


class _Watcher:
    def __init__(self, request: Request, report: Report) -> None:
        self._request, self._report = request, report
        self.has_collected = False
        self._passed = False
        self._error: BaseException | None = None
        self._printed = ""

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self.has_collected = True
        if isinstance(collector, pytest.Module):
            self._report.start(collector.nodeid)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, Any]:
        try:
            made = yield
        except SystemExit as error:
            self._report.result(collector.nodeid, False, error)
            return pytest.CollectReport(collector.nodeid, "failed", "exit", [])
        if made.failed:
            raised = made.call.excinfo.value
            self._report.result(collector.nodeid, False, raised.__cause__ or raised)
        return made

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._request.wants(item.nodeid)]
        # Each file's tests are followed by ours, under the same fixtures.
        for module, last in {it.getparent(pytest.Module): it for it in items}.items():
            if module:
                ours = pytest.Function.from_parent(module, name=MUST_FAIL, callobj=_must_fail)
                items.insert(items.index(last) + 1, ours)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self._passed, self._error, self._printed = False, None, ""
        name = MUST_FAIL if item.name == MUST_FAIL else item.nodeid
        self._report.start(name)
        outcome = yield
        function, cls = getattr(item, "function", _must_fail), getattr(item, "cls", None)
        passed = self._passed and not self._error
        fields = {} if passed else {"printed": self._printed, "message": _message(self._error)}
        if self._request.only is None:
            fields["about"] = about(function, cls.__name__ if cls else "", item.name)  # type: ignore[assignment]
        self._report.result(name, passed, self._error, **fields | marked(function, passed))
        return outcome

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
        made = yield
        if made.failed and call.excinfo:
            self._error = self._error or call.excinfo.value
            self._printed = made.capstdout[:2000]
        elif made.failed:
            self._error = self._error or AssertionError(str(made.longrepr))
        elif made.when == "call":
            # Ours is under any mark that the author has put on the whole file.
            self._passed = made.passed or (hasattr(made, "wasxfail") and item.name != MUST_FAIL)
        return made

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not self._error:  # a subtest
            self._error = AssertionError(report.longreprtext.strip().rpartition("\n")[2])


def _message(error: BaseException | None) -> str:
    if error is None:
        return "The test was skipped."
    text = str(error) if isinstance(error, pytest.fail.Exception) else message_of(error)
    advice = ("Use -v to get", "...Full output truncated")
    lines = (it for it in text.split("\n") if it.strip() and not it.strip().startswith(advice))
    return "\n".join(lines)
