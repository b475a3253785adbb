"""Grade the tests that a student has written, or try them on the student's own code."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grader.assignment.assignment import Assignment
from grader.assignment.course_tests import Plan
from grader.assignment.part import Check
from grader.assignment.student_tests import POINTS, Bugs
from grader.core.printable import counted, printable
from grader.core.record import Failure, bare_failure
from grader.core.syntax import syntax_error
from grader.sandbox.runner.interface import Runner
from grader.sandbox.runner.sessions import run_tests
from grader.scoring.catching import Catch, StudentTestRunner, around_their_tests
from grader.scoring.jobs import jobs_for
from grader.scoring.written_tests import WrittenTests
from grader.submission.intake import Submission

_KIND = "student_tests"
_MOST_NAMED = 12
_NO_TESTS = "has no tests. A test is a function whose name starts with test_, with an assert in it."


def grade_their_tests(
    assignment: Assignment, submission: Submission, checks: Sequence[Check], runner: Runner
) -> tuple[dict[Check, Failure | None], list[str]]:
    """Return each check's failure, and warnings. The first of the `checks` is worth nothing."""
    own, warnings = assignment.student_tests, []
    assert own
    failures: Sequence[Failure | None]
    if checks[0].part is own.listed:
        said = _unusable(own.file_name, submission) or _on_their_code(
            assignment, submission, runner
        )
        failures = [bare_failure(_KIND, said, "on their code") if said else None]
        warnings.append(
            f"Your tests are graded on submission, for {POINTS} more points, by the bugs that they"
            " catch in faulty solutions. Here they ran only on your own code."
        )
    elif said := _unusable(own.file_name, submission):
        failures = [bare_failure(_KIND, said, "tests")] * len(checks)
    else:
        assert own.bugs and submission.tests
        tester = StudentTestRunner(assignment, submission.tests.text, runner)
        catch = tester.catch(own.bugs.right, [bug.files for bug in own.bugs.counting])
        failures = _failures(own.file_name, catch, tester.written, own.bugs)
    return dict(zip(checks, failures, strict=True)), warnings


def _unusable(name: str, submission: Submission) -> str:
    if not submission.tests:
        return f"{name}, with your tests, was not handed in."
    if error := syntax_error(submission.tests.text):
        return f"Python cannot read line {error.lineno} of {name}: {printable(error.msg, 200)}."
    return ""


def _failures(name: str, catch: Catch, written: WrittenTests, bugs: Bugs) -> list[Failure | None]:
    """Return a failure for each check. No word in them comes from a run."""
    if not catch.found:
        said = f"{name} {_NO_TESTS}"
        if not catch.loads:
            said = (
                f"With the right solution, {name} fails before any test starts. Look at its imports"
                f" and at the code outside its functions, and try: pytest {name}"
            )
        return [bare_failure(_KIND, said, "tests")] * (1 + len(bugs.counting))
    remarks = [
        *_about(
            written,
            catch.wrong,
            "does not pass on the right solution, so it expects something wrong",
        ),
        *_about(
            written, catch.vary, "passes or fails by chance, or needs a test that does not count"
        ),
    ]
    if remarks[_MOST_NAMED:]:
        remarks[_MOST_NAMED:] = [
            f"The like goes for {counted(len(remarks) - _MOST_NAMED, 'more test')}."
        ]
    said = "\n".join([*remarks, "Such a test earns nothing. Your other tests still count."])
    failures = [bare_failure(_KIND, said, "does not count") if remarks else None]
    escaped: dict[str, Counter[str]] = {}
    for bug, is_caught in zip(bugs.counting, catch.caught, strict=True):
        if not is_caught:
            escaped.setdefault(bug.function, Counter())[bug.shows] += 1
    for bug, is_caught in zip(bugs.counting, catch.caught, strict=True):
        said = "" if is_caught else _how_to_catch(bug.function, escaped[bug.function])
        failures.append(bare_failure(_KIND, said, bug.function) if said else None)
    return failures


def _how_to_catch(function: str, hints: Counter[str]) -> str:
    solutions = counted(hints.total(), "solution")
    lines = [f"Your tests all pass on {solutions} with a bug in {function}."]
    for hint, count in hints.items():
        lines.append(f"- {hint}" + (f" ({count} bugs)" if count > 1 else ""))
    return "\n".join(lines)


def _about(written: WrittenTests, tests: Sequence[str], what: str) -> Iterator[str]:
    """Name the tests in the file's order, since that of the run is theirs to choose."""
    names = set(map(written.name_of, tests))
    for name in sorted(names - {""}, key=written.line_of):
        yield f"{printable(name, 100)}, on line {written.line_of(name)}, {what}."
    if "" in names:
        yield f"A test that is not written out in the file {what}."


def _on_their_code(assignment: Assignment, submission: Submission, runner: Runner) -> str:
    """Return the tests' own messages, which can be shown since no solution is near."""
    name = assignment.settings.student_tests
    if not (submission.files and submission.tests):
        return "There is no code of yours to run your tests on."
    given = {**assignment.setup.given, **assignment.data_files()}
    project, imports = around_their_tests(assignment, submission.tests.text)
    plan = Plan({"pytest": [name]}, "", (), {}, imports=imports)
    sources = submission.sources(assignment.file_names)
    results = run_tests(runner, jobs_for(plan, project, given, submission, sources)).results
    failed = [
        printable(f"{test.rpartition('::')[2]} fails: {' '.join(result.message.split())}", 300)
        for test, result in results.items()
        if not result.passed
    ]
    return "\n".join(failed[:_MOST_NAMED]) if results else f"{name} {_NO_TESTS}"
