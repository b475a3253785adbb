"""Present each example and each rule as a pytest test."""

from collections.abc import Mapping
from typing import Any

import pytest


class CheckItem(pytest.Item):
    """The test of one check. `complaint` says what is wrong, and is empty if nothing is."""

    def __init__(self, *, complaint: str, **node: Any) -> None:
        super().__init__(**node)
        self.complaint = complaint

    def runtest(self) -> None:
        if self.complaint:
            pytest.fail(self.complaint, pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> str:
        return str(excinfo.value)

    def reportinfo(self) -> tuple[str, None, str]:
        return str(self.path), None, self.name


class SubmissionFile(pytest.File):
    """Holds a test for each check's id. A file with a `problem` is a collection error instead."""

    def __init__(self, *, complaints: Mapping[str, str], problem: str = "", **node: Any) -> None:
        super().__init__(**node)
        self.complaints = complaints
        self.problem = problem

    def collect(self) -> list[CheckItem]:
        if self.problem:
            raise self.CollectError(self.problem)
        return [
            CheckItem.from_parent(self, name=name, complaint=complaint)
            for name, complaint in self.complaints.items()
        ]

    def hand_to(self, session: pytest.Session) -> None:
        session.items = list(session.genitems(self))
        session.testscollected = len(session.items)
