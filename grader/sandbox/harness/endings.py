"""Catch code that ends one of unittest's tests early, or has its failure count as expected."""

import contextlib
import traceback
import unittest
from collections.abc import Iterator
from types import FrameType
from typing import Any

from grader.sandbox.child.swapping import Swap
from grader.sandbox.harness.referee import ENDING, Referee

__unittest = True  # unittest and pytest leave this module's frames out of their tracebacks
_MARK = "__unittest_expecting_failure__"
_BY_THE_AUTHOR = object()
# The exceptions with which unittest and pytest end a test. pytest may not have been imported.
_ENDINGS = frozenset(("SkipTest", "_ShouldStop", "Skipped", "XFailed"))
_THEIR_MODULES = ("unittest.case", "_pytest.outcomes", "builtins")


def frames_of(error: BaseException) -> list[FrameType]:
    """Return the frames that an exception has left, from the innermost out."""
    return [frame for frame, _ in traceback.walk_tb(error.__traceback__)][::-1]


def check_raised(error: BaseException, referee: Referee) -> None:
    """Call a foul if the student's code has raised this to end a test."""
    names = (cls.__name__ for cls in type(error).__mro__ if cls.__module__ in _THEIR_MODULES)
    if not _ENDINGS.isdisjoint(names) and referee.is_students(frames_of(error)):
        referee.foul(ENDING, "")


def watching(referee: Referee) -> Swap:
    """Return a context that watches each part of a `TestCase`, whichever tool runs it."""
    case: Any = unittest.case
    execute, mark = case._Outcome.testPartExecutor, unittest.expectedFailure

    def expected_failure(test: Any) -> Any:
        mark(test)
        if not referee.is_students(referee.stack()):
            setattr(test, _MARK, _BY_THE_AUTHOR)
        return test

    def check(error: BaseException, outcome: Any, test: Any) -> None:
        check_raised(error, referee)
        if isinstance(error, case._ShouldStop):
            # unittest raises it after a subtest whose failure it has noted.
            is_foul = outcome.success and not outcome.expectedFailure
        else:
            is_foul = outcome.expecting_failure and not _is_marked(test)
        if is_foul:
            referee.foul(ENDING, "")

    @contextlib.contextmanager
    def executor(outcome: Any, test: Any, *arguments: Any, **options: Any) -> Iterator[None]:
        with execute(outcome, test, *arguments, **options):
            try:
                yield
            except BaseException as error:
                if not referee.is_students(referee.stack()):  # they may run tests of their own
                    check(error, outcome, test)
                raise

    return Swap(
        [
            (case._Outcome, "testPartExecutor", executor),
            (case, "expectedFailure", expected_failure),
            (unittest, "expectedFailure", expected_failure),
        ]
    )


def _is_marked(test: Any) -> bool:
    if isinstance(test, unittest.case._SubTest):  # type: ignore[attr-defined]
        test = test.test_case
    owners = (test, getattr(test, test._testMethodName, None))
    return any(getattr(owner, _MARK, None) is _BY_THE_AUTHOR for owner in owners)
