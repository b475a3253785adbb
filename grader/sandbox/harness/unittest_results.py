"""Watch the result object of a run of unittest's tests, and report each test as it ends.

gradescope-utils' object writes rows: those of results.json's "tests" and "leaderboard". They go to
the judge as they are, and come back to the process that takes over after a crash.
"""

import contextlib
import json
import sys
import unittest
from collections.abc import Iterator, Sequence
from typing import Any

from grader.sandbox.harness.marks import MustFail, about, marked
from grader.sandbox.harness.report import Report, message_of
from grader.sandbox.harness.request import MUST_FAIL, STEP, Request
from grader.sandbox.harness.tracing import end_the_trace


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
