"""Grade one submission: program, verdicts, points, explanations, record."""

import hashlib
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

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
from grader.core.uses import needed
from grader.core.version import VERSION
from grader.grading import broken_files
from grader.grading.notebook_slips import name_markdown
from grader.grading.places import relocate
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.interface import Runner
from grader.scoring import points
from grader.scoring.aside import Tests, here
from grader.scoring.judge import Judge
from grader.scoring.verdicts import Flaw, Verdict
from grader.submission.intake import Submission
from grader.submission.loading import diagnosis
from grader.submission.loading.encoding import misread
from grader.submission.loading.header import header_warning
from grader.submission.loading.newer_library import newer_library
from grader.submission.loading.newer_python import newer_syntax
from grader.submission.loading.program import Program, load

_CONFINEMENT = ("landlock", "seccomp", "resource_limits", "cpu_timer")


class Options(NamedTuple):
    part: int | None = None
    salvage: bool = False
    examples_only: bool = False
    # Whether Hypothesis may spend seconds on a smaller explanation. It never changes a score.
    search: bool = False
    # Whether to leave out the Part for the student's own tests.
    code_only: bool = False


def require_confinement(suite: Suite) -> None:
    """Other people's code is run only where it is confined."""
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
    checks = [it for it in assignment.checks if not options.examples_only or _is_public(suite, it)]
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
    scored: Callable[[Record], object] | None = None,
    judged: Callable[[Mapping[Check, Verdict]], object] | None = None,
) -> Record:
    """Whatever the file does, and whatever breaks in the grader, the answer is a record.

    `scored` is shown the record once its points are fixed, before anything is explained, and
    `judged` the verdicts.
    """
    faults = Faults()
    if course := suite.assignment.tests:
        is_public = options.examples_only or not course.whole
        options = options._replace(examples_only=is_public and course.has_more)
    with faults.contained("grading"), runner or ConfinedRunner(suite.assignment.setup) as runner:
        record = _grade(suite, submission, options, runner, tests, scored, judged, faults)
        relocate(record, submission.sources(suite.assignment.file_names))
        record["protections"] = runner.protections
        record["faults"] = faults.found
        return record
    return fault_record(suite, submission, options, faults.found[-1])


def _grade(
    suite: Suite,
    submission: Submission,
    options: Options,
    runner: Runner,
    tests: Tests,
    scored: Callable[[Record], object] | None,
    judged: Callable[[Mapping[Check, Verdict]], object] | None,
    faults: Faults,
) -> Record:
    assignment, checks = suite.assignment, chosen_checks(suite, options._replace(code_only=True))

    def unloaded(problem: Problem, parts: list[PartRecord], status: Status) -> Record:
        record = _record(suite, submission, options, parts)
        record["status"], record["problem"] = status, problem
        record["warnings"] = list(submission.notes)
        if problem["line"]:
            problem["file"] = record["file"]["name"]
        return record

    def too_new(problem: Problem) -> Record:
        parts = points.unrun(chosen_checks(suite, options), None)
        return unloaded(problem, parts, "needs_newer_python")

    if unknown := misread(submission):
        parts = points.unrun(chosen_checks(suite, options), None)
        return unloaded(unknown, parts, "unknown_encoding") | {"warnings": []}

    sources = submission.sources(assignment.file_names)
    # Of several files, the tests need not run every one.
    if not (assignment.tests and sources.files[1:]) and (newer := newer_syntax(sources)):
        return too_new(newer)

    # The points for the student's own tests depend on nothing that follows.
    theirs = _TheirTests(suite, submission, chosen_checks(suite, options)[len(checks) :], runner)

    def did_not_load(problem: Problem) -> Record:
        own = points.award(theirs.verdicts) if theirs.verdicts else []
        return theirs.told_in(unloaded(problem, [*points.unrun(checks, 0), *own], "did_not_load"))

    def awarded(verdicts: Mapping[Check, Verdict]) -> Record:
        parts = points.award({**verdicts, **theirs.verdicts}, tests)
        return _record(suite, submission, options, parts)

    def fixed(record: Record, verdicts: Mapping[Check, Verdict]) -> None:
        theirs.told_in(record)
        if scored:
            scored(record)
        if judged:
            with faults.contained("grouping"):
                judged(verdicts)

    if not checks and options.part == len(assignment.parts) + 1:
        fixed(record := awarded({}), {})
        return record

    if assignment.tests and not submission.problem:
        from grader.grading.with_tests import Testing

        run = Testing(suite, submission, checks, options.examples_only, runner, faults)
        if newer := run.newer_python():
            return too_new(newer)
        record = awarded(run.verdicts)
        of_code = record["parts"][: -1 if theirs.verdicts else None]
        has_passed = any(not verdict.flaw and verdict.result for verdict in run.verdicts.values())
        has_earned = any(part["score"] for part in of_code) or (
            has_passed and not record["max_score"]
        )
        if not has_earned and (problem := run.unreadable()):
            return did_not_load(problem)
        record["warnings"], record["suspicions"] = run.warnings(), run.suspicions
        record["answers"] = list(run.answers())
        if run.leaderboard:
            record["leaderboard"] = run.leaderboard
        fixed(record, run.verdicts)
        with faults.contained("explaining"):
            _attach(record, run.failures(record["file"]["name"]))
        return record

    program = load(assignment, runner, submission, suite.files, options.salvage)
    judge = Judge(suite, runner, program)
    verdicts = {} if program.problem else judge.verdicts(checks)
    if newer := _newer_library(program, verdicts):
        return too_new(newer)
    if program.problem:
        return did_not_load(program.problem)

    record = awarded(verdicts)
    warnings = (*program.warnings, header_warning(assignment, submission.text))
    record["warnings"] = [warning for warning in warnings if warning]
    record["salvaged"] = program.salvaged
    fixed(record, verdicts)
    if any(verdict.flaw and check.points for check, verdict in verdicts.items()):
        from grader.feedback.explaining.failures import explain
        from grader.feedback.explaining.inquiry import Inquiry

        # The Parts that were not asked for still tell which edits are repairs.
        others = [
            it
            for it in chosen_checks(suite, options._replace(part=None, code_only=True))
            if it.points and not it.is_series
        ]
        known = judge.verdicts([it for it in others if it not in verdicts]) | verdicts
        known = {
            check: known[check] for check in assignment.checks if check in known and check.points
        }
        name = record["file"]["name"]
        inquiry = Inquiry(suite, program, name, known, runner.run, faults)
        unloadable = broken_files.of_rules(assignment, program, known)
        rest = [check for check in checks if check.points and check not in unloadable]
        failures = explain(inquiry, rest, options.search)
        for failure in failures.values():
            name_markdown(submission.files[0], failure)
        _attach(record, failures | {check.id: failure for check, failure in unloadable.items()})
    return record


class _TheirTests:
    """The verdicts on the tests that the student has written, where there are `checks` of those."""

    def __init__(
        self, suite: Suite, submission: Submission, checks: Sequence[Check], runner: Runner
    ) -> None:
        found: dict[Check, Failure | None] = {}
        self._warnings: list[str] = []
        if checks:
            from grader.grading.student_tests import grade_their_tests

            found, self._warnings = grade_their_tests(suite.assignment, submission, checks, runner)
        self.verdicts = {
            check: Verdict(None, 1, it and Flaw("test")) for check, it in found.items()
        }
        self._failures = {check.id: it for check, it in found.items() if it}

    def told_in(self, record: Record) -> Record:
        record["warnings"] += self._warnings
        _attach(record, self._failures)
        return record


def _attach(record: Record, failures: Mapping[str, Failure]) -> None:
    for check in checks_of(record):
        check["failure"] = failures.get(check["id"], check["failure"])


def _newer_library(program: Program, verdicts: Mapping[Check, Verdict]) -> Problem | None:
    """Only what has cost points is looked at."""
    flawed = {check: it for check, it in verdicts.items() if it.flaw and check.points}
    if not (flawed or program.stops):
        return None
    code = needed(program.written.body, {name for check in flawed for name in check.part.names})
    calls = (it.flaw.call for it in flawed.values() if it.flaw and it.flaw.call)
    stops = (call.seen.stop for call in calls if call.seen.stop)
    return newer_library(program.written, code, [*program.stops, *stops])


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
        files=[_file(it.name, it.data) for it in (*submission.files, submission.tests) if it],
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
