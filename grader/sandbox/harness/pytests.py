"""Run pytest's tests with pytest. Only the course's own configuration reaches it."""

import contextlib
import importlib
import io
import re
import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import ConftestImportFailure, default_plugins

from grader.sandbox.harness.endings import check_raised, frames_of
from grader.sandbox.harness.marks import MustFail, about, marked
from grader.sandbox.harness.referee import ENDING, LIBRARY, STUDENT, Referee
from grader.sandbox.harness.report import Report, message_of
from grader.sandbox.harness.request import MUST_FAIL, Request
from grader.sandbox.harness.tracing import end_the_trace

_ARGUMENTS = (
    *("--capture=sys", "--tb=no", "-qq", "--continue-on-collection-errors"),
    *("--disable-plugin-autoload", "-orequired_plugins=", "-overbosity_assertions=0"),
    # A failure ends only its test, and the warm process has imported the plugins.
    *("--maxfail=0", "-Wignore::pytest.PytestAssertRewriteWarning"),
    *(
        f"-pno:{plugin}"
        for plugin in ("cacheprovider", "faulthandler", "junitxml", "pastebin", "stepwise")
    ),
)
# A student's tests run some twenty times, and no message of theirs is ever shown.
_UNNEEDED = "doctest setuponly setupplan threadexception unraisableexception"
_FOR_STUDENTS_TESTS = ("--assert=plain", *(f"-pno:{plugin}" for plugin in _UNNEEDED.split()))
# Where the plan records no plugins, each of these is used if its package has been imported.
_PLUGINS = ("pytest_mock", "pytest_asyncio.plugin", "pytest_check.plugin")
# Options of a course's `addopts` that are for workers, coverage, reports and reruns.
_IDLE = re.compile(
    r"(-n|--(numprocesses|maxprocesses|dist|cov(-report|-config|-fail-under|-context)?|junit-?xml))"
    r"(?P<value>=.*|(?<=-n)\w+)?"
    r"|(?P<flag>--(cov-.*|no-cov.*|[lfn]f|(last-failed|failed-first|new-first)|sw|stepwise|pdb"
    r"|cache-clear))"
)

for _name in (*default_plugins, "_argcomplete"):  # once, in the warm process
    importlib.import_module(f"_pytest.{_name}")


def run(request: Request, report: Report) -> None:
    files = [file for file in request.files if file not in request.done]
    options = [f"-p{module}" for module in request.plugins or ()]
    if request.plugins is None:
        options = [f"-p{module}" for module in _PLUGINS if module.partition(".")[0] in sys.modules]
        options.append("-oaddopts=")
    places = [f"--{option}={request.project}" for option in ("rootdir", "confcutdir")]
    places.append(f"--basetemp={request.folder}/tmp/pytest")
    if request.veiled is not None:
        places += _FOR_STUDENTS_TESTS
    if files:
        report.start(files[0])  # its conftest.py may import the student's file
        watcher = _ReportingPlugin(request, report)
        ours = [watcher] if request.veiled is not None else [watcher, Endings(report.referee)]
        with contextlib.redirect_stderr(io.StringIO()) as errors:
            pytest.main([*_ARGUMENTS, *options, *places, *files], plugins=ours)
        if not watcher.has_collected:
            # Only the author is told more, since a traceback would quote the staff's files.
            is_the_author = request.only is None and request.plugins is not None
            error = None if is_the_author else watcher.conftest_error
            cause = errors.getvalue().strip()[-250:] if is_the_author else ""
            message = f"pytest could not start: {cause or 'its settings do not work.'}"
            for file in files:
                report.result(file, False, error, message=_message(error) if error else message)


def _must_fail() -> None:
    """Pass only if the means of failing have been tampered with."""
    if pytest.approx(1) == 2:
        return
    try:
        with pytest.raises(ValueError):
            pass
    except pytest.fail.Exception:
        MustFail("test_it").test_it()


def _as_planned(found: Sequence[str], planned: Sequence[str]) -> dict[str, str]:
    """Return the plan's id for each test that was found.

    A parameter from the student's code changes an id. Such a function's cases go by their order.
    """
    cases: dict[tuple[str, str], tuple[list[str], list[str]]] = {}
    for side, tests in enumerate((found, planned)):
        for test in tests:
            file, _, name = test.partition("::")
            cases.setdefault((file, name.partition("[")[0]), ([], []))[side].append(test)
    names = {test: test for test in found}
    for theirs, ours in cases.values():
        if len(theirs) == len(ours) and set(theirs) != set(ours):
            names.update(zip(theirs, ours, strict=True))
    return names


class _ReportingPlugin:
    def __init__(self, request: Request, report: Report) -> None:
        self._request, self._report = request, report
        self.has_collected = False
        self.conftest_error: BaseException | None = None
        self._passed = False
        self._error: BaseException | None = None
        self._printed = ""
        self._names: dict[str, str] = {}

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, args: list[str]) -> Generator[None, Any, Any]:
        for at in reversed(range(len(args))):
            if idle := _IDLE.fullmatch(args[at]):
                is_alone = idle["value"] or idle["flag"] or args[at + 1].startswith("-")
                del args[at : at + (1 if is_alone else 2)]
        try:
            return (yield)
        except ConftestImportFailure as failure:
            self.conftest_error = failure.cause
            raise
        except SystemExit as error:
            self.conftest_error = error
            raise pytest.UsageError("conftest.py ends the program") from None

    def pytest_configure(self, config: pytest.Config) -> None:
        for mark in ("xdist_group", "no_cover"):
            config.addinivalue_line("markers", mark)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Pass over the files that students write, which hold none of the tests."""
        passed_over = (*self._request.own, *self._request.done) if self._request.only_finds else ()
        paths = (Path(self._request.project, name) for name in passed_over)
        return collection_path in paths or None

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

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        yield
        request, found = self._request, [item.nodeid for item in items]
        self._names = _as_planned(found, () if request.plugins is None else request.planned)
        if request.only_finds:
            for test in found:
                self._report.result(test, True)
            items.clear()
        items[:] = [item for item in items if request.wants(self._names[item.nodeid])]
        # Each file's tests are followed by ours, under the same fixtures.
        for module, last in {item.getparent(pytest.Module): item for item in items}.items():
            if module:
                ours = pytest.Function.from_parent(module, name=MUST_FAIL, callobj=_must_fail)
                items.insert(items.index(last) + 1, ours)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, Any]:
        self._passed, self._error, self._printed = False, None, ""
        name = MUST_FAIL if item.name == MUST_FAIL else self._names[item.nodeid]
        self._report.start(name)
        outcome = yield
        function, cls = getattr(item, "function", None), getattr(item, "cls", None)
        passed = self._passed and not self._error
        fields = {} if passed else {"printed": self._printed, "message": _message(self._error)}
        if self._request.only is None:
            fields["about"] = about(function, cls.__name__ if cls else "", item.name)  # type: ignore[assignment]
        self._report.result(name, passed, self._error, **fields | marked(function, passed))
        return outcome

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
        made = yield
        if made.failed:
            end_the_trace()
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
    lines = (
        line for line in text.split("\n") if line.strip() and not line.strip().startswith(advice)
    )
    return "\n".join(lines)


class Endings:
    """A plugin that catches code which skips a test, or has its failure count as expected."""

    def __init__(self, referee: Referee) -> None:
        self._referee = referee
        self._students_marks: list[pytest.Mark] = []

    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        """Note who makes each `xfail` mark, since the student's code runs before collection."""
        make = pytest.Mark.__init__

        def noting(mark: pytest.Mark, *arguments: Any, **options: Any) -> None:
            make(mark, *arguments, **options)
            if mark.name == "xfail" and self._referee.is_students(self._referee.stack()):
                self._students_marks.append(mark)

        patch = pytest.MonkeyPatch()
        patch.setattr(pytest.Mark, "__init__", noting)
        early_config.add_cleanup(patch.undo)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, Any]:
        made = yield
        if made.skipped:
            check_raised(made.call.excinfo.value, self._referee)
        return made

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> Generator[None, Any, Any]:
        raised = call.excinfo  # pytest puts a skip of its own in the place of unittest's
        made = yield
        error = call.excinfo.value if call.excinfo else None
        if hasattr(made, "wasxfail") and not self._is_the_authors(item, error):
            self._referee.foul(ENDING, "")
        elif raised:
            check_raised(raised.value, self._referee)
        return made

    def _is_the_authors(self, item: pytest.Item, error: BaseException | None) -> bool:
        """Say whether it is the author who expects this test to fail."""
        if isinstance(error, pytest.xfail.Exception):
            for frame in frames_of(error):
                if (side := self._referee.side_of(frame.f_code)) != LIBRARY:
                    # A student's function may be `pytest.xfail` itself, and then has no frame.
                    names = " ".join(frame.f_code.co_names).lower()
                    return side != STUDENT and "xfail" in names
            if frames_of(error)[-1].f_code.co_name == "addExpectedFailure":
                return True  # unittest's own mark, which `endings` has checked
        marks = list(item.iter_markers("xfail"))
        return bool(marks) and not any(
            mark is theirs for mark in marks for theirs in self._students_marks
        )
