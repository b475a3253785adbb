"""Run a course's tests on a submission, and give each test its verdict."""

from collections.abc import Collection
from typing import Any

from grader.assignment.assignment import Assignment
from grader.assignment.course_tests import Plan, TestsCopy
from grader.assignment.part import Check
from grader.core.record import total
from grader.core.sources import Sources
from grader.sandbox.runner.interface import Runner
from grader.sandbox.runner.sessions import Job, Result, Session, run_tests
from grader.scoring import commands, json_runner
from grader.scoring.jobs import jobs_for
from grader.scoring.verdicts import Flaw, Verdict
from grader.submission.intake import Submission


def run_copy(
    assignment: Assignment,
    copy: TestsCopy,
    submission: Submission,
    runner: Runner,
    only: Collection[str] = (),
    sources: Sources | None = None,
    **changes: Any,
) -> Session:
    """Run one copy of the course's tests on a submission.

    `sources` are an edited version of the submission's. `changes` are to each job's fields.
    """
    handed_out = {**assignment.setup.given, **assignment.data_files()}
    sources = sources or submission.sources(assignment.file_names)
    jobs = jobs_for(copy.plan, copy.project, handed_out, submission, sources)
    changes |= {"only": list(only)} if only else {}
    return run_jobs(runner, [job._replace(**changes) for job in jobs])


def run_jobs(runner: Runner, jobs: list[Job]) -> Session:
    listed = [commands.commands_of(job.tool, job.files, job.project) for job in jobs]
    session = run_tests(runner, map(commands.without_answers, jobs, listed))
    for job, its_commands in zip(jobs, listed, strict=True):
        commands.judge(its_commands, job, session)
        if job.tool == "unittest":
            json_runner.judge(job, session)
    return session


def verdict_of(check: Check, result: Result, plan: Plan) -> Verdict:
    """Return the verdict for a test's result.

    A test that awards itself points has passed only if those are all that it states. One that
    states none gives a bonus or a penalty.
    """
    share = share_of(result, plan.weights[check.id], is_capped="nbgrader" in plan.files)
    if bonus := plan.bonuses.get(check.id, 0):
        result = result._replace(score=result.score or 0)
    score = None if result.score is None else total([share * check.points])
    if result.score is not None and not plan.weights[check.id] and "nbgrader" not in plan.files:
        score = total([result.score + result.passed * check.points])
    has_passed = result.passed and share >= 1 and (score or 0) >= bonus
    flaw = None if has_passed else Flaw("test", message=result.message)
    return Verdict(None, 1, flaw, result=result, score=score, bonus=bonus)


def share_of(result: Result, weight: float | None, is_capped: bool = False) -> float:
    if result.score is None or not weight:
        return result.passed
    return min(1, result.score / weight) if is_capped else result.score / weight
