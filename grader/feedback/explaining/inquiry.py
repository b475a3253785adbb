"""Define what explaining is given. It gets no runner and no judge, so it cannot change a score."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from grader.assignment.course_tests import Plan
from grader.assignment.part import Check, Part
from grader.assignment.suite import Suite
from grader.core.faults import Faults
from grader.core.sources import Sources
from grader.sandbox.runner.sessions import Result, Session
from grader.scoring.verdicts import Attempt, Verdict
from grader.submission.loading.program import Program


class Inquiry(NamedTuple):
    """Holds a program and its verdicts. `file` is its name as the student knows it."""

    suite: Suite
    program: Program
    file: str
    verdicts: Mapping[Check, Verdict]
    attempt: Attempt
    faults: Faults

    def verdicts_of(self, part: Part) -> dict[Check, Verdict]:
        return {check: verdict for check, verdict in self.verdicts.items() if check.part is part}


class Rerun(Protocol):
    def __call__(self, tests: Sequence[str], sources: Sources, **changes: Any) -> Session:
        """Run these of the course's tests, or else all, with these `changes` to the job."""


class Retrial(NamedTuple):
    """Holds a course's tests that have `failed` or `passed`, and the means to run them again.

    `trace` takes the tests to trace, those of them that never end, and whether to run the others
    too. No run's outcome is kept.
    """

    file: str
    sources: Sources
    plan: Plan
    failed: Mapping[Check, Result]
    passed: set[str]
    run: Rerun
    trace: Callable[[Sequence[str], Sequence[str], bool], Iterable[Session]]
    faults: Faults
    # Whether the tests run in a process of their own, as everywhere but on the browser page.
    has_processes: bool
