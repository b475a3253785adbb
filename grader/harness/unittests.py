"""Run unittest's tests with unittest, buffered, as gradescope-utils does."""

import importlib
import os
import sys
import unittest
import unittest.mock  # most tests want it, and it is slow to import
from collections.abc import Iterator
from typing import Any

from grader.harness.endings import check_raised
from grader.harness.marks import MustFail, about, marked
from grader.harness.report import Report
from grader.harness.request import MUST_FAIL, Request


def run(request: Request, report: Report) -> None:
    ids: dict[int, str] = {}
    tests = []
    for file in request.files:
        for test in _loaded(file, request, report) if file not in request.done else ():
            name = f"{file}::{type(test).__name__}::{_name_of(test)}"
            if request.wants(name):
                ids[id(test)] = name
                tests.append(test)
    result = _Result(report, ids, is_listing=request.only is None)
    _Announcing(tests, result).run(result)
    result.settle()


def _loaded(file: str, request: Request, report: Report) -> list[unittest.TestCase]:
    """Under the name that its packages give it. Its neighbours can be imported by theirs."""
    report.start(file)
    folder, name = os.path.split(os.path.abspath(file.removesuffix(".py")))
    top = folder
    while os.path.exists(os.path.join(top, "__init__.py")) and top != os.getcwd():
        top, package = os.path.split(top)
        name = f"{package}.{name}"
    places = list(dict.fromkeys([top, folder]))
    if _has_a_namesake(folder, request):
        sys.path[1:1] = [place for place in places if place not in sys.path]
    else:  # as under discovery, so that no file of the student's replaces a helper of the tests
        sys.path[:] = dict.fromkeys([folder, *places, *sys.path])
    try:
        module = importlib.import_module(name)
        return list(_flat(unittest.TestLoader().loadTestsFromModule(module)))
    except BaseException as error:  # the student's file may do anything as it is imported
        check_raised(error, report.referee)
        report.result(file, False, error)
        return []


def _has_a_namesake(folder: str, request: Request) -> bool:
    """Say whether a module beside the tests would hide the student's file, or a given one."""
    elsewhere = (
        path
        for path in (request.main, *request.given)
        if path.endswith(".py") and os.path.dirname(os.path.abspath(path)) != folder
    )
    names = set(map(os.path.basename, elsewhere)) - {"__init__.py", "__main__.py", "conftest.py"}
    return not names.isdisjoint(os.listdir(folder))


def _flat(suite: Any) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from _flat(test) if isinstance(test, unittest.TestSuite) else [test]


def _name_of(test: unittest.TestCase) -> str:
    """Tests that `load_tests` makes may share one method."""
    return (
        test.id().rpartition(".")[2] if test._testMethodName == "runTest" else test._testMethodName
    )


class _Result(unittest.TestResult):
    def __init__(self, report: Report, ids: dict[int, str], is_listing: bool) -> None:
        super().__init__()
        self.buffer = True
        self._report, self._ids, self._is_listing = report, ids, is_listing
        self._test: unittest.TestCase | None = None
        self._passed = False
        self._error: BaseException | None = None
        self._printed = ""
        # What kept a whole class or module from being set up.
        self._setup_error: BaseException | None = None
        self._must_fail = MustFail("test_it")

    def begin(self, test: unittest.TestCase) -> None:
        self.settle()
        self._test, self._passed, self._error, self._printed = test, False, None, ""
        self._report.start(self._ids[id(test)])

    def settle(self) -> None:
        """Report the test in hand, which may never have started."""
        test, self._test = self._test, None
        if test is None:
            return
        function = getattr(test, test._testMethodName)
        error = None if self._passed else self._error or self._setup_error
        fields = {} if self._passed else {"printed": self._printed}
        if not (self._passed or error):
            fields["message"] = "The test was skipped."
        listed = (
            about(function, type(test).__name__, test._testMethodName) if self._is_listing else {}
        )
        self._must_fail.run(self)
        name, decided = self._ids[id(test)], marked(function, self._passed)
        self._report.result(name, self._passed, error, about=listed, **fields | decided)

    def addSuccess(self, test: unittest.TestCase) -> None:
        if test is self._must_fail:
            self._report.result(MUST_FAIL, True)
        else:
            self._passed = True

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.addSuccess(test)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        if not isinstance(test, unittest.TestCase):
            self._setup_error = err[1]
        elif test is not self._must_fail:
            self._error = self._error or err[1]
            self._printed = getattr(sys.stdout, "getvalue", str)()[:2000]

    addFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def _restoreStdout(self) -> None:
        """The student's code may have closed the buffer."""
        try:
            super()._restoreStdout()  # type: ignore[misc]
        except ValueError:
            vars(self).update(_stdout_buffer=None, _stderr_buffer=None)


class _Announcing(unittest.TestSuite):
    """A test's time starts before its class is set up."""

    _cleanup = False

    def __init__(self, tests: list[unittest.TestCase], result: _Result) -> None:
        super().__init__(tests)
        self._result = result

    def __iter__(self) -> Iterator[Any]:
        for test in super().__iter__():
            self._result.begin(test)  # type: ignore[arg-type]
            yield test
        self._result.settle()
