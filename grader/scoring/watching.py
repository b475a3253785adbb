"""Repeat the tests' own calls behind the narrow runner, and make the added checks' calls."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.assignment.compare.differences import differences
from grader.assignment.course_tests import ADDED_CASES, Plan, RecordedUnit
from grader.assignment.part import Check
from grader.assignment.suite import Suite
from grader.core.arguments import Start
from grader.core.cases.stories import name_of
from grader.sandbox.runner.interface import Runner
from grader.scoring.judge import Judge
from grader.scoring.verdicts import Flaw, RecordedVerdict, Verdict
from grader.submission.intake import Submission
from grader.submission.loading.program import Program, load


class ReplayedCalls(NamedTuple):
    """Holds what a program made of the cases of one copy of the tests. `verdicts` go by id."""

    plan: Plan
    suite: Suite
    program: Program
    verdicts: Mapping[str, RecordedVerdict]

    def of_group(self, unit: RecordedUnit, group: str) -> RecordedVerdict:
        return self.verdicts[f"{unit.id}.{group}"]

    def of_test(self, test: str) -> list[RecordedVerdict]:
        return [
            self.of_group(unit, unit.groups[test])
            for unit in self.plan.units
            if test in unit.groups
        ]


def watch(
    plan: Plan, suite: Suite, submission: Submission, runner: Runner, passed: Collection[str]
) -> ReplayedCalls:
    """Replay the tests' calls in a process of its own, which then ends with all that it has seen.

    The student's words are learnt from the calls of the tests that have `passed`.
    """
    groups = {
        f"{unit.id}.{group}"
        for unit in plan.units
        for test, group in unit.groups.items()
        if test in passed
    }
    submission = _without_leftovers(submission, suite)
    with runner:
        program, checks = (
            load(suite.assignment, runner, submission, suite.files),
            suite.assignment.checks,
        )
        verdicts = dict.fromkeys(checks, Verdict(None, 0, Flaw("missing")))
        if not program.problem:
            verdicts = Judge(suite, runner, program, groups).verdicts(checks)
    shown = {
        check.id: RecordedVerdict(suite, check, verdict) for check, verdict in verdicts.items()
    }
    return ReplayedCalls(plan, suite, program, shown)


def _without_leftovers(submission: Submission, suite: Suite) -> Submission:
    """Keep from the calls the student's copies of the files that the cases give or write."""
    if not submission.needed:
        return submission
    cases = [case for batch in suite.batches.values() for case in batch.cases]
    touched = {name for case in cases for name in (*case.files, *case.answer.files)}
    return replace(
        submission, needed=tuple(path for path in submission.needed if path not in touched)
    )


def flaw_behind(test: str, watched: Sequence[ReplayedCalls]) -> RecordedVerdict | None:
    """Return the first of the test's own calls that comes out otherwise than on the solution.

    A story may go wrong in a step that only prepares it. The unit whose step that is comes first.
    """
    flawed = [shown for one in watched for shown in one.of_test(test) if shown.verdict.flaw]
    return next(filter(_fails_in_its_own_step, flawed), next(iter(flawed), None))


def _fails_in_its_own_step(shown: RecordedVerdict) -> bool:
    call = shown.verdict.flaw.call if shown.verdict.flaw else None
    if not call or call.passed or call.case.start != Start.IMPORT:
        return True
    first = differences(call)[0]
    steps = call.case.then[first.at : first.at + 1] if first.kind == "result" else ()
    return all(name_of(step).partition(".")[0] == shown.check.part.function for step in steps)


def added_verdict(check: Check, passed: set[str], watched: Sequence[ReplayedCalls]) -> Verdict:
    """Judge an added check. The solution's answers count only where they are the task's.

    They are not, for a unit that passes a test with another answer than the solution's. That one is
    left to the tests.
    """
    cases, is_unjudged = 0, False
    for one, unit in _units_of(check, watched):
        if _differing(unit, watched) & passed:
            is_unjudged = True
            continue
        shown = one.of_group(unit, ADDED_CASES)
        cases += shown.verdict.cases
        if shown.verdict.flaw:
            # Advice on a function that fails its tests would only repeat them.
            is_news = check.points or not _differing(unit, watched)
            return Verdict(None, cases, Flaw("test"), shown_by=shown if is_news else None)
    if is_unjudged and any(
        other.id not in passed for other in check.part.checks if other.kind == "test"
    ):
        return Verdict(None, cases, Flaw("test", message="The tests of this Part must pass first."))
    return Verdict(None, cases, None)


def _units_of(
    check: Check, watched: Sequence[ReplayedCalls]
) -> Iterator[tuple[ReplayedCalls, RecordedUnit]]:
    for one in watched:
        yield from (
            (one, unit) for unit in one.plan.units if unit.id in one.plan.added.get(check.id, ())
        )


def _differing(unit: RecordedUnit, watched: Sequence[ReplayedCalls]) -> set[str]:
    """Return the tests on whose calls the unit answers otherwise than the solution."""
    return {
        test
        for one in watched
        for same in one.plan.units
        for test, group in same.groups.items()
        if same.id == unit.id and one.of_group(same, group).verdict.flaw
    }
