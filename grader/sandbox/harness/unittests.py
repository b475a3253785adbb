"""Run unittest's tests: through the course's run_tests.py, gradescope-utils' runner or unittest.

The tool's own result object scores each test. We only watch it, and tell the judge test by test.
"""

import contextlib
import importlib
import io
import json
import os
import re
import runpy
import sys
import unittest
import unittest.mock  # most tests want it, and it is slow to import
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from grader.sandbox.child.swapping import Swap
from grader.sandbox.harness.endings import check_raised
from grader.sandbox.harness.report import Report, message_of
from grader.sandbox.harness.request import Request
from grader.sandbox.harness.unittest_results import ReportingSuite

_JSON_RUNNER = "gradescope_utils.autograder_utils.json_test_runner"
# A script that holds one of these words may edit the results once the runner has written them.
_EDITING = re.compile(rb"""["'](score|max_score|visibility|tests)["']\s*[\]:]|json\.dump""")


def run(request: Request, report: Report) -> None:
    script = request.runner
    is_usable = script and script not in request.done and os.path.isfile(script)
    if is_usable and _Script(request, report).run():
        return
    tests = [
        (_id_of(test, file), test)
        for file in request.files
        if file not in request.done
        for test in _loaded(file, request, report)
    ]
    suite = ReportingSuite(tests, request, report)
    if "gradescope_utils" in request.packages:
        importlib.import_module(_JSON_RUNNER).JSONTestRunner(io.StringIO()).run(suite)
    else:
        result = unittest.TestResult()
        result.buffer = True
        suite.run(result)


class _Script:
    """The course's run_tests.py, which finds the tests, sets the runner up and may edit results."""

    def __init__(self, request: Request, report: Report) -> None:
        self._request, self._report = request, report
        self._written = Path(request.folder, "autograder", "results", "results.json")
        self._may_edit = bool(_EDITING.search(Path(request.runner).read_bytes()))
        # The file from which each test was loaded, by its id. The test is kept, so its id is too.
        self._homes: dict[int, tuple[str, unittest.TestCase]] = {}
        self._passed_over: list[str] = []
        self._runner: Any = None
        self._printed = io.StringIO()

    def run(self) -> bool:
        """Run the script, and say whether it got as far as its tests."""
        script, failure = self._request.runner, ""
        self._report.start(script)
        sys.argv = [script]
        sys.path.insert(0, os.path.dirname(os.path.abspath(script)))
        try:
            with Swap([(sys, "stdout", sys.stdout), *self._loading(), *self._running()]):
                runpy.run_path(os.path.abspath(script), run_name="__main__")
        except (Exception, SystemExit) as error:
            check_raised(error, self._report.referee)
            failure = "" if isinstance(error, SystemExit) else message_of(error)
        if failure or not self._runner:
            self._report.result(script, False, message=failure or "It runs no JSONTestRunner.")
        else:
            about = {
                "written": self._results(),
                "edits": self._may_edit or bool(getattr(self._runner, "post_processor", None)),
                "passed_over": self._passed_over,
            }
            self._report.result(script, True, about=about)
        return bool(self._runner)

    def _results(self) -> Any:
        """Return what it left in results.json, or printed last, or else what its runner holds."""
        if self._may_edit:
            with contextlib.suppress(OSError, ValueError):
                is_in_a_file = self._written.exists()
                return json.loads(
                    self._written.read_bytes() if is_in_a_file else self._printed.getvalue()
                )
        return self._runner.json_data

    def _loading(self) -> Iterator[tuple[object, str, object]]:
        """Have discovery tell of each file, and pass over those that are not this run's."""
        request, report = self._request, self._report
        loader: Any = unittest.TestLoader
        match, get = loader._match_path, loader._get_module_from_name
        load, step = loader.loadTestsFromModule, request.runner

        def matches(own: Any, name: str, path: str, pattern: str) -> bool:
            nonlocal step
            if not match(own, name, path, pattern):
                return False
            if (file := self._named(path)) not in request.files:
                if b"TestCase" in Path(path).read_bytes():
                    self._passed_over.append(file)
            elif file not in request.done:
                report.start(step := file)
                return True
            return False

        def imported(own: Any, name: str) -> Any:
            nonlocal step
            try:
                return get(own, name)
            except BaseException as error:  # the student's file may do anything as it is imported
                check_raised(error, report.referee)
                if step != request.runner:
                    report.result(step, False, error)
                raise
            finally:
                report.start(step := request.runner)

        def loaded(own: Any, module: Any, *arguments: Any, **options: Any) -> Any:
            suite = load(own, module, *arguments, **options)
            if (file := self._file_of(module)) in request.files:
                self._homes |= {id(test): (file, test) for test in _flat(suite)}
            return suite

        yield loader, "_match_path", matches
        yield loader, "_get_module_from_name", imported
        yield loader, "loadTestsFromModule", loaded

    def _running(self) -> Iterator[tuple[object, str, object]]:
        """Have the runner take the script's tests in a suite that is watched."""
        request, runners = self._request, importlib.import_module(_JSON_RUNNER).JSONTestRunner
        run_suite = runners.run

        def watched(runner: Any, suite: Any) -> Any:
            self._runner, tests = runner, []
            for test in _flat(suite):
                home = self._file_of(sys.modules.get(type(test).__module__))
                if (file := self._homes.get(id(test), (home,))[0]) in request.files:
                    tests.append((_id_of(test, file), test))
                elif not os.path.isabs(file):
                    self._passed_over.append(file)
            usual = runner.json_data.get("visibility")
            result = run_suite(
                runner, ReportingSuite(tests, request, self._report, usual, request.runner)
            )
            if Path(str(getattr(runner.stream, "name", ""))).resolve() != self._written.resolve():
                self._written.unlink(missing_ok=True)  # only a student's code has written it
            if self._may_edit:
                sys.stdout = self._printed
            return result

        yield runners, "run", watched

    def _file_of(self, module: object) -> str:
        return self._named(getattr(module, "__file__", None) or self._request.folder)

    def _named(self, path: str) -> str:
        """Return its path in the project. Any other stays absolute."""
        project = os.path.join(os.path.realpath(self._request.project), "")
        return os.path.realpath(path).removeprefix(project).replace(os.sep, "/")


def _loaded(file: str, request: Request, report: Report) -> list[unittest.TestCase]:
    """Import a file under the name that its packages give it, and return its tests.

    Its neighbours can be imported by their own names.
    """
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


def _id_of(test: unittest.TestCase, file: str) -> str:
    """Return a test's id. Tests that `load_tests` makes may share one method."""
    is_shared = test._testMethodName == "runTest"
    name = test.id().rpartition(".")[2] if is_shared else test._testMethodName
    return f"{file}::{type(test).__name__}::{name}"
