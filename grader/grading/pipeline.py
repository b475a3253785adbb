"""Grade one submission: program, verdicts, points, explanations, record."""

import hashlib
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from grader.assignment.part import Check
from grader.assignment.suite import Suite
from grader.core.errors import InputError
from grader.core.faults import Faults
from grader.core.printable import printable, shown_line
from grader.core.record import (
    FORMAT,
    Failure,
    File,
    PartRecord,
    Problem,
    Record,
    Status,
    checks_of,
    total,
)
from grader.core.version import VERSION
from grader.grading.places import relocate
from grader.grading.with_rules import ByRules
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.interface import Runner
from grader.scoring import points
from grader.scoring.aside import Tests, here
from grader.scoring.verdicts import Flaw, Verdict
from grader.submission.intake import Submission
from grader.submission.loading import diagnosis
from grader.submission.loading.encoding import misread
from grader.submission.loading.newer_python import newer_syntax
from grader.submission.loading.program import load

_CONFINEMENT = ("landlock", "seccomp", "resource_limits", "cpu_timer")
OnScored = Callable[[Record], object]
OnJudged = Callable[[Mapping[Check, Verdict]], object]


class Options(NamedTuple):
    part: int | None = None
    salvage: bool = False
    examples_only: bool = False
    # Whether Hypothesis may spend seconds on a smaller explanation. It never changes a score.
    search: bool = False
    # Whether to leave out the Part for the student's own tests.
    code_only: bool = False


def require_confinement(suite: Suite) -> None:
    """Raise InputError unless other people's code can be confined here."""
    with ConfinedRunner(suite.assignment.setup) as runner:
        missing = [name for name in _CONFINEMENT if name not in runner.protections]
    if missing:
        raise InputError(
            f"students' code cannot be confined on this machine (missing: {', '.join(missing)}),"
            " so it could read or change your files. Use Linux 5.13 or later with libseccomp"
            " (on Windows, WSL 2; on a Mac, a virtual machine), or pass --allow-unconfined to"
            " accept that."
        )


def chosen_checks(suite: Suite, options: Options) -> list[Check]:
    assignment = suite.assignment
    parts, theirs = assignment.all_parts, assignment.student_tests
    if options.part is not None and not 1 <= options.part <= len(parts):
        raise InputError(f"there is no Part {options.part}: the Parts are 1 to {len(parts)}")
    checks = [
        check
        for check in assignment.checks
        if not options.examples_only or _is_public(suite, check)
    ]
    if theirs and not options.code_only:
        is_for_practice = options.examples_only and not assignment.tests
        checks += (theirs.listed if is_for_practice else parts[-1]).checks
    return [check for check in checks if options.part in (None, check.part.number)]


def _is_public(suite: Suite, check: Check) -> bool:
    tests = suite.assignment.tests
    return tests.is_shown(check.id) if tests else check.kind == "example"


def grade(
    suite: Suite,
    submission: Submission,
    options: Options = Options(),  # noqa: B008 - a tuple
    runner: Runner | None = None,
    tests: Tests = here,
    scored: OnScored | None = None,
    judged: OnJudged | None = None,
) -> Record:
    """Return a record, whatever the file does and whatever breaks in the grader.

    `scored` is shown the record once its points are fixed, before anything is explained, and
    `judged` the verdicts.
    """
    faults = Faults()
    if course := suite.assignment.tests:
        is_public = options.examples_only or not course.whole
        options = options._replace(examples_only=is_public and course.has_more)
    with faults.contained("grading"), runner or ConfinedRunner(suite.assignment.setup) as runner:
        grading = _Grading(suite, submission, options, runner, faults)
        record = grading.unreadable() or grading.record(tests, scored, judged)
        relocate(record, submission.sources(suite.assignment.file_names))
        record["protections"] = runner.protections
        record["faults"] = faults.found
        return record
    return fault_record(suite, submission, options, faults.found[-1])


class Method(Protocol):
    """Judges a submission's code: by rules, or by a course's own tests or command.

    `judge` is called first, and the others tell of its run.
    """

    def judge(self, checks: Sequence[Check]) -> dict[Check, Verdict]: ...

    def newer_python(self) -> Problem | None:
        """Return the problem, if points were lost for want of a newer Python."""

    def why_not_loaded(self, record: Record) -> Problem | None:
        """Return the problem, if the code with these points is to count as not loading."""

    def add_notes(self, record: Record) -> None:
        """Add the warnings, and all else that is known once the points are."""

    def failures(self, file: str) -> dict[str, Failure]:
        """Explain the failed checks, and return each account by its check's id."""


@dataclass
class _Grading:
    """Takes one submission through the stages."""

    suite: Suite
    submission: Submission
    options: Options
    runner: Runner
    faults: Faults

    def unreadable(self) -> Record | None:
        """Return a record without a score, if the fault in reading the code may be ours."""
        if unknown := misread(self.submission):
            return self._without_a_score(unknown, "unknown_encoding") | {"warnings": []}
        sources = self.submission.sources(self.suite.assignment.file_names)
        # Of several files, the tests need not run every one.
        if not (self.suite.assignment.tests and sources.files[1:]) and (
            newer := newer_syntax(sources)
        ):
            return self._without_a_score(newer, "needs_newer_python")
        return None

    def record(self, tests: Tests, scored: OnScored | None, judged: OnJudged | None) -> Record:
        """Judge the code, fix its points, and only then explain them."""
        suite, submission, options = self.suite, self.submission, self.options
        checks = chosen_checks(suite, options._replace(code_only=True))
        # The points for the student's own tests depend on nothing that follows.
        theirs = _StudentTests(self, chosen_checks(suite, options)[len(checks) :])
        has_code = options.part != len(suite.assignment.parts) + 1 or bool(checks)

        method = self._method() if has_code else None
        verdicts = method.judge(checks) if method else {}
        if method and (newer := method.newer_python()):
            return self._without_a_score(newer, "needs_newer_python")

        every_verdict = verdicts | theirs.verdicts
        parts = points.award(every_verdict, tests) if every_verdict else []
        record = _record(suite, submission, options, parts)
        if method and (problem := method.why_not_loaded(record)):
            parts = [*points.unrun(checks, 0), *(parts[-1:] if theirs.verdicts else ())]
            return theirs.added_to(self._stopped(problem, parts, "did_not_load"))
        if method:
            method.add_notes(record)
        theirs.added_to(record)
        if scored:
            scored(record)
        if judged:
            with self.faults.contained("grouping"):
                judged(verdicts)

        if method:
            with self.faults.contained("explaining"):
                _attach(record, method.failures(record["file"]["name"]))
        return record

    def _method(self) -> Method:
        suite, submission, options = self.suite, self.submission, self.options
        if suite.assignment.tests and not submission.problem:
            from grader.grading.with_tests import ByTests

            return ByTests(suite, submission, options.examples_only, self.runner, self.faults)
        program = load(suite.assignment, self.runner, submission, suite.files, options.salvage)
        all_checks = chosen_checks(suite, options._replace(part=None, code_only=True))
        return ByRules(
            suite, submission, program, all_checks, options.search, self.runner, self.faults
        )

    def _without_a_score(self, problem: Problem, status: Status) -> Record:
        parts = points.unrun(chosen_checks(self.suite, self.options), None)
        return self._stopped(problem, parts, status)

    def _stopped(self, problem: Problem, parts: list[PartRecord], status: Status) -> Record:
        record = _record(self.suite, self.submission, self.options, parts)
        record["status"], record["problem"] = status, problem
        record["warnings"] = list(self.submission.notes)
        if problem["line"]:
            problem["file"] = record["file"]["name"]
        return record


class _StudentTests:
    """Holds the verdicts on the tests that the student has written, if there are such `checks`."""

    def __init__(self, grading: _Grading, checks: Sequence[Check]) -> None:
        failures: dict[Check, Failure | None] = {}
        self._warnings: list[str] = []
        if checks:
            from grader.grading.student_tests import grade_their_tests

            failures, self._warnings = grade_their_tests(
                grading.suite.assignment, grading.submission, checks, grading.runner
            )
        self.verdicts = {
            check: Verdict(None, 1, failure and Flaw("test")) for check, failure in failures.items()
        }
        self._failures = {check.id: failure for check, failure in failures.items() if failure}

    def added_to(self, record: Record) -> Record:
        record["warnings"] += self._warnings
        _attach(record, self._failures)
        return record


def _attach(record: Record, failures: Mapping[str, Failure]) -> None:
    for check in checks_of(record):
        check["failure"] = failures.get(check["id"], check["failure"])


def fault_record(suite: Suite, submission: Submission, options: Options, reason: str) -> Record:
    record = _record(suite, submission, options, points.unrun(chosen_checks(suite, options), None))
    record["status"] = "grader_error"
    record["faults"] = [reason]
    record["problem"] = diagnosis.problem(
        f"The grader failed, which is not the student's fault: {reason}"
    )
    return record


def _record(
    suite: Suite, submission: Submission, options: Options, parts: list[PartRecord]
) -> Record:
    assignment, checks = suite.assignment, [check for part in parts for check in part["checks"]]
    scores = [check["score"] for check in checks]
    lines = "\n".join(submission.sources(assignment.file_names).lines)
    return Record(
        format=FORMAT,
        assignment=assignment.name,
        title=assignment.title,
        status="graded",
        score=None if None in scores else total(scores),
        max_score=total(check["max_score"] for check in checks),
        parts=parts,
        problem=None,
        warnings=[],
        options={
            "part": options.part,
            "salvage": options.salvage,
            "examples_only": options.examples_only,
        },
        salvaged=False,
        file=_file(submission.name, submission.files[0].data if submission.files else b""),
        files=[
            _file(file.name, file.data) for file in (*submission.files, submission.tests) if file
        ],
        faults=[],
        grader_version=VERSION,
        python_version=sys.version.split()[0],
        case_set={"id": suite.id[:16], "seed": suite.seed},
        protections=[],
        symbols=assignment.legend,
        source=[shown_line(line) for line in lines.rstrip().split("\n")],
    )


def _file(name: str, data: bytes) -> File:
    return File(name=printable(name, 200), sha256=hashlib.sha256(data).hexdigest())
