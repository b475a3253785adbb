"""Run unittest's tests: through the course's run_tests.py, gradescope-utils' runner or unittest.

The tool's own result object scores each test. We only watch it, and tell the judge test by test.
gradescope-utils' object writes rows: those of results.json's "tests" and "leaderboard". They go to
the judge as they are, and come back to the process that takes over after a crash.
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
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from grader.sandbox.child.swapping import Swap
from grader.sandbox.harness.endings import check_raised
from grader.sandbox.harness.marks import MustFail, about, marked
from grader.sandbox.harness.report import Report, message_of
from grader.sandbox.harness.request import MUST_FAIL, STEP, Request
from grader.sandbox.harness.tracing import end_the_trace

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


class ReportingSuite(unittest.TestSuite):
    """Runs and reports the `tests`, by their ids. A test's time includes its class's set-up.

    `usual` is the runner's visibility, and `next_step` what follows the last test.
    """

    _cleanup = False

    def __init__(
        self,
        tests: Sequence[tuple[str, unittest.TestCase]],
        request: Request,
        report: Report,
        usual: str | None = None,
        next_step: str = "",
    ) -> None:
        super().__init__(test for _, test in tests)
        self._named, self._request, self._report = tests, request, report
        self._usual, self._next_step = usual, next_step
        self._result: Any = None
        self._must_fail = _WeightedMustFail("test_it")

    def run(self, result: Any, debug: bool = False) -> Any:
        result.__class__ = type(type(result).__name__, (_NotingResult, type(result)), {})
        self._result, self._is_scoring = result, hasattr(result, "buildResult")
        super().run(result, debug)
        if self._next_step:
            self._report.start(self._next_step)
        return result

    def __iter__(self) -> Iterator[unittest.TestCase]:
        result = self._result
        for name, test in self._named:
            if result.shouldStop:
                return
            if name in self._request.done and self._is_scoring:
                self._replay(name, test)
            if self._request.wants(name):
                self._report.start(name)
                counts = result.forget()
                yield test
                self._settle(name, test, counts)

    def _replay(self, name: str, test: unittest.TestCase) -> None:
        """Give the tool what an earlier process found. A test that ended that one has failed."""
        result = self._result
        counts = result.forget()
        if name in self._request.rows:
            tests, leaderboard = json.loads(self._request.rows[name])
            result.results += tests
            result.leaderboard += leaderboard
        else:
            result.addError(test, (RuntimeError, RuntimeError("It did not end."), None))
        for row in result.results[counts[0] :]:
            row[STEP] = name

    def _settle(self, name: str, test: unittest.TestCase, counts: tuple[int, int]) -> None:
        """Report the test in hand, which may never have started."""
        result, function = self._result, getattr(test, test._testMethodName)
        if not result.has_started and (cause := result.setup_error):
            result.addError(test, (type(cause), cause, None))
        passed, error = result.has_passed and not result.error, result.error
        fields: dict[str, Any] = {} if passed else {"printed": result.printed}
        if not (passed or error):
            fields["message"] = "The test was skipped, or was expected to fail."
        told: dict[str, Any] = {}
        if self._request.only is None:
            told = about(function, type(test).__name__, test._testMethodName)
        if self._is_scoring:
            told |= self._as_the_tool_has_it(name, test, counts)
            if not passed and (message := result.getHideErrors(test)):
                fields = {"message": message, "is_terse": True}
        else:  # the decorators may be a course's own
            fields |= marked(function, passed)
        self._try_to_fail()
        self._report.result(name, passed, error, about=told, **fields)

    def _as_the_tool_has_it(
        self, name: str, test: unittest.TestCase, counts: tuple[int, int]
    ) -> dict[str, Any]:
        result = self._result
        tests, leaderboard = result.results[counts[0] :], result.leaderboard[counts[1] :]
        for row in tests:
            row[STEP] = name
        told = {"rows": json.dumps([tests, leaderboard], default=str)}
        if self._request.only is None:
            row = result.buildResult(test)
            told |= {"number": row.get("number"), "visibility": row.get("visibility", self._usual)}
            told |= {"title": row["name"]} if row["name"] != str(test) else {}
        return told

    def _try_to_fail(self) -> None:
        """Run the test that must fail, and leave no trace of it in the tool's results."""
        result = self._result
        kept = {name: getattr(result, name) for name in ("shouldStop", "testsRun")}
        failures, (count, _) = len(result.failures), result.forget()
        self._must_fail.run(result)
        rows = result.results[count:] if self._is_scoring else []
        has_scored = any(row.get("score", 0) >= 1 or row.get("status") == "passed" for row in rows)
        if result.has_passed or has_scored:
            self._report.result(MUST_FAIL, True)
        if rows:
            del result.results[count:]
        del result.failures[failures:]
        vars(result).update(kept)


class _WeightedMustFail(MustFail):
    def test_it(self) -> None:
        super().test_it()

    vars(test_it)["__weight__"] = 1


class _NotingResult(unittest.TestResult):
    """Notes what a result is told of one test. It is put before the class of the tool's result."""

    has_started = has_passed = False
    error: BaseException | None = None
    printed = ""
    # What kept a whole class or module from being set up.
    setup_error: BaseException | None = None

    def forget(self) -> tuple[int, int]:
        """Start on another test. Return how many rows of each kind there are so far."""
        self.has_started, self.has_passed, self.error, self.printed = False, False, None, ""
        return len(getattr(self, "results", ())), len(getattr(self, "leaderboard", ()))

    def startTest(self, test: unittest.TestCase) -> None:
        self.has_started = True
        super().startTest(test)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.has_passed = True
        super().addSuccess(test)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.has_passed = True
        super().addExpectedFailure(test, err)

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        if isinstance(test, unittest.TestCase):
            super().addError(test, self._noted(err))
        else:  # gradescope-utils would crash
            self.setup_error = err[1]

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        super().addFailure(test, self._noted(err))

    def addSubTest(self, test: unittest.TestCase, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err and self._noted(err))

    def _noted(self, err: Any) -> Any:
        """Note an error and return it, or a stand-in if the student's own `__str__` fails."""
        self.error = self.error or err[1]
        end_the_trace()
        with contextlib.suppress(ValueError):
            self.printed = getattr(sys.stdout, "getvalue", str)()[:2000]
        try:
            format(err[1])
        except Exception:
            return err[0], RuntimeError(message_of(err[1])), err[2]
        return err

    def _exc_info_to_string(self, err: Any, test: unittest.TestCase) -> str:
        """Return only the message. A traceback is slow to write, and no results.json has one."""
        return message_of(err[1])

    def getOutput(self) -> str:
        """Return what was printed. The buffer may be closed or flooded, or not exist yet."""
        try:
            return (super().getOutput() or "")[:10_000]  # type: ignore[misc]
        except (AttributeError, ValueError):
            return ""

    def _restoreStdout(self) -> None:
        """Restore the streams without repeating what was printed. Their buffer may be closed."""
        self._mirrorOutput = False
        try:
            super()._restoreStdout()  # type: ignore[misc]
        except ValueError:
            vars(self).update(_stdout_buffer=None, _stderr_buffer=None)
