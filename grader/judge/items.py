"""Each example and each rule as a pytest test."""

from collections.abc import Callable, Iterable
from typing import Any

import pytest

from grader.authoring.part import Check
from grader.record import Failure

# Gives the number of cases judged, and the failure if there was one.
Examine = Callable[[Check], tuple[int, Failure | None]]


class CheckFailed(Exception):
    pass


class CheckItem(pytest.Item):
    def __init__(
        self, *, check: Check, examine: Examine, show: Callable[[Failure], str], **node: Any
    ) -> None:
        super().__init__(**node)
        self.check = check
        self.examine = examine
        self.show = show
        self.details: dict[str, Any] = {}

    def runtest(self) -> None:
        cases, failure = self.examine(self.check)
        self.details = {"cases": cases, "failure": failure}
        if failure:
            raise CheckFailed

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str:
        if excinfo.errisinstance(CheckFailed):
            return f"{self.check.title}\n{self.show(self.details['failure'])}"
        return f"{excinfo.typename}: {excinfo.value}"

    def reportinfo(self) -> tuple[str, None, str]:
        return str(self.path), None, self.name


class SubmissionFile(pytest.File):
    """Holds the tests. A file that did not load is a collection error instead."""

    problem = ""

    def add(
        self, checks: Iterable[Check], examine: Examine, show: Callable[[Failure], str]
    ) -> None:
        self.items = [
            CheckItem.from_parent(self, name=check.id, check=check, examine=examine, show=show)
            for check in checks
        ]

    def collect(self) -> list[CheckItem]:
        if self.problem:
            raise self.CollectError(self.problem)
        return self.items
