"""A bounded line of uploads in front of the workers."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures.process import BrokenProcessPool

from starlette.exceptions import HTTPException

from grader.assignment.suite import Suite
from grader.core.record import Comparison, Record
from grader.grading.output import compare_output
from grader.grading.pipeline import Options, grade
from grader.grading.workers import Workers
from grader.sandbox.runner.confined import ConfinedRunner
from grader.submission.intake import Submission

MAX_WAITING = 100
RETRY_SECONDS = 15

Result = tuple[Record, Comparison | None]


class Queue:
    def __init__(self, workers: Workers, jobs: int, options: Options) -> None:
        self.waiting = 0
        self._workers = workers
        self._free = asyncio.Semaphore(jobs)
        self._options = options
        self._closed = False

    def close(self) -> None:
        """Stop the workers, and turn away every upload that is still in hand."""
        self._closed = True
        self._workers.stop()

    async def grade(
        self, submission: Submission, with_diff: bool, abandoned: Callable[[], Awaitable[bool]]
    ) -> Result:
        if self.waiting >= MAX_WAITING:
            raise _try_again("Too many files are waiting to be graded.")
        self.waiting += 1
        try:
            await self._free.acquire()
        finally:
            self.waiting -= 1
        try:
            if self._closed:
                raise _try_again("The server is stopping.")
            if await abandoned():
                raise HTTPException(400, "The upload was abandoned.")
            job = self._workers.submit(_grade_upload, submission, self._options, with_diff)
            return await asyncio.wrap_future(job)
        except BrokenProcessPool:
            raise _try_again("The grader was interrupted, which is not your fault.") from None
        finally:
            self._free.release()


def _try_again(reason: str) -> HTTPException:
    message = f"{reason} Try again in {RETRY_SECONDS} seconds."
    return HTTPException(503, message, {"Retry-After": str(RETRY_SECONDS)})


def _grade_upload(
    suite: Suite, submission: Submission, options: Options, with_diff: bool
) -> Result:
    assignment = suite.assignment
    record = grade(suite, submission, options)
    if with_diff and record["status"] == "graded" and assignment.has_expected_output:
        return record, compare_output(assignment, submission, ConfinedRunner(assignment.setup))
    return record, None
