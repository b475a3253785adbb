"""Run a course's tests on a submission, and give each test its verdict."""

import itertools
from collections.abc import Collection

from grader.authoring.assignment import Assignment
from grader.authoring.course_tests import Copy, Plan
from grader.authoring.part import Check
from grader.intake import Submission, decode
from grader.record import total
from grader.runner.interface import Runner
from grader.runner.sessions import Job, Result, Session, output_of, run_tests
from grader.scoring.jobs import jobs_for
from grader.scoring.verdicts import Flaw, Verdict


def run_copy(
    assignment: Assignment,
    copy: Copy,
    submission: Submission,
    runner: Runner,
    only: Collection[str] = (),
) -> Session:
    handed_out = {**assignment.setup.given, **assignment.data_files()}
    sources = submission.sources(assignment.file_names)
    jobs = jobs_for(copy.plan, copy.project, handed_out, submission, sources)
    return run_jobs(runner, [it._replace(only=list(only)) if only else it for it in jobs])


def run_jobs(runner: Runner, jobs: list[Job]) -> Session:
    session = run_tests(runner, map(_with_typed_text, jobs))
    for job in jobs:
        for file in job.files if job.tool == "pairs" else ():
            if (result := session.results.get(test := f"{file}::run")) and result.passed:
                session.results[test] = _compared(result, job, file)
    return session


def _with_typed_text(job: Job) -> Job:
    """Have each file of input typed as its text, whatever its encoding and line ends."""
    if job.tool != "pairs":
        return job
    typed = {file: decode(job.project[file]).encode() for file in job.files}
    return job._replace(project={**job.project, **typed})


def _compared(result: Result, job: Job, file: str) -> Result:
    """Line ends do not count, nor does white space at the end of a line or of the whole."""
    typed, expected = decode(job.project[file]), decode(job.project[output_of(file)])
    wanted, found = (text.replace("\r\n", "\n").rstrip() for text in (expected, result.output))
    pairs = itertools.zip_longest(wanted.split("\n"), found.split("\n"), fillvalue="\0")
    if all(one.rstrip() == other.rstrip() for one, other in pairs):
        return Result(True)
    lines = ", ".join(line or "Enter" for line in typed.splitlines())
    return result._replace(
        passed=False,
        message=result.message or "What it printed is not what was expected.",
        call=f"python {job.sources.files[-1]}" + (f", typing {lines}" if lines else ""),
        expected=wanted + "\n",
        got=found + "\n",
    )


def verdict_of(check: Check, result: Result, plan: Plan) -> Verdict:
    """A test that awards itself points has passed only if those are all that it states."""
    share = share_of(result, plan.weights[check.id], is_capped="nbgrader" in plan.files)
    flaw = None if result.passed and share >= 1 else Flaw("test", message=result.message)
    score = None if result.score is None else total([share * check.points])
    return Verdict(None, 1, flaw, result=result, score=score)


def share_of(result: Result, weight: float | None, is_capped: bool = False) -> float:
    if result.score is None or not weight:
        return result.passed
    return min(1, result.score / weight) if is_capped else result.score / weight
