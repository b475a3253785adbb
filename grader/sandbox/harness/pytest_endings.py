"""A pytest plugin that catches code which skips a test, or has its failure count as expected."""

from collections.abc import Generator
from typing import Any

import pytest

from grader.sandbox.harness.endings import check_raised, frames_of
from grader.sandbox.harness.referee import ENDING, LIBRARY, STUDENT, Referee


class Endings:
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
