"""Share a class's files out among the workers."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from grader.assignment.suite import Suite
from grader.classroom.folder import ClassFolder
from grader.classroom.records.storing import grade_and_keep, kept_summary
from grader.classroom.records.summary import Summary
from grader.classroom.records.work import keep_work
from grader.grading.pipeline import Options
from grader.grading.workers import Workers
from grader.submission.intake import Submission

T = TypeVar("T")


def summaries(
    suite: Suite,
    folder: ClassFolder,
    workers: Workers,
    submissions: Mapping[str, Submission],
    options: Options,
    progress: Callable[[int, int], object],
) -> tuple[dict[str, Summary], int]:
    """Return each submission's summary by its key, and how many of them were kept from before."""
    found = {key: summary for key in submissions if (summary := kept_summary(folder, key))}
    kept = len(found)
    for key, submission in submissions.items():
        keep_work(folder, key, submission)
    jobs = {
        key: (folder, key, work, options) for key, work in submissions.items() if key not in found
    }
    for key, result in _shared_out(workers, grade_and_keep, jobs):
        if isinstance(result, Exception):
            result = grade_and_keep(suite, *jobs[key], repr(result))
        found[key] = result
        progress(len(found), len(submissions))
    return found, kept


def _shared_out(
    workers: Workers, job: Callable[..., T], arguments: Mapping[str, tuple[Any, ...]]
) -> Iterator[tuple[str, T | Exception]]:
    """Yield each result as it is finished. A job that fails gets one more try, by itself."""
    waiting, interrupted = deque(arguments), []
    running: dict[Future[T], str] = {}
    while waiting or running:
        while waiting and len(running) < 2 * workers.count:
            key = waiting.popleft()
            running[workers.submit(job, *arguments[key])] = key
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            key = running.pop(future)
            if future.exception():
                interrupted.append(key)
            else:
                yield key, future.result()
    for key in interrupted:
        try:
            yield key, workers.submit(job, *arguments[key]).result()
        except OSError:  # such as a full disk, which is no matter of this student's
            raise
        except Exception as error:
            yield key, error
