"""Set up the defences against forged passes, around whichever tool runs the tests."""

import contextlib
from collections.abc import Iterator

from grader.sandbox.harness import endings
from grader.sandbox.harness.report import Report
from grader.sandbox.harness.request import Request
from grader.sandbox.harness.trespass import Guard
from grader.sandbox.harness.wildcards import Wildcards


@contextlib.contextmanager
def defended(request: Request, report: Report) -> Iterator[None]:
    guard = Guard(report.referee, request.guarded)
    wildcards = Wildcards(report.referee, request.named)
    report.after_each_step.append(lambda step: guard.forget_sources())
    if not request.recording:  # it would take the recorder's wrappers for new comparisons
        report.after_each_step.append(wildcards.catch_up)
    with guard, endings.watching(report.referee), wildcards.watching():
        yield
