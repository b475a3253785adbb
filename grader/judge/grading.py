"""Grade one submission: the way from a file to its record."""

import hashlib
import importlib
import threading
from collections.abc import Mapping
from typing import NamedTuple

from grader import record as format_
from grader.authoring.part import Check, Part
from grader.authoring.suite import Suite
from grader.errors import GraderFault, InputError
from grader.intake import Submission
from grader.judge import diagnosis
from grader.judge.explaining import Explainer
from grader.judge.header import header_warning
from grader.judge.loading import Gradable, prepare
from grader.judge.verdicts import Examiner
from grader.printable import printable
from grader.record import CheckRecord, Failure, PartRecord, Problem, Record
from grader.sandbox import protections
from grader.sandbox.runner import Runner
from grader.version import VERSION

_CONFINEMENT = ("landlock", "seccomp", "resource_limits", "cpu_timer")
Outcomes = Mapping[str, tuple[int, Failure | None]]


class Options(NamedTuple):
    part: int | None = None
    salvage: bool = False
    examples_only: bool = False
    # Whether Hypothesis may spend seconds on a smaller explanation. It never changes a score.
    search: bool = False
    # The account that the child runs as, where Landlock is missing and the judge is root.
    user: int | None = None


class Grading:
    """A loaded file, ready for its checks. `problem` is set if it did not load."""

    def __init__(self, suite: Suite, runner: Runner, submission: Submission, options: Options):
        self.problem: Problem | None = None
        self.gradable = Gradable("", ())
        if submission.problem:
            self.problem = diagnosis.problem(submission.problem)
        else:
            prepared = prepare(suite.assignment, runner, submission.text, options.salvage)
            if isinstance(prepared, Gradable):
                self.gradable = prepared
            else:
                self.problem = prepared
        source, callables = self.gradable[:2]
        self.examiner = Examiner(suite, runner, source, callables, options.examples_only)
        self.explainer = Explainer(self.examiner, options.search)

    def examine(self, check: Check) -> tuple[int, Failure | None]:
        verdict = self.examiner.verdict(check)
        return verdict.cases, verdict.flaw and self.explainer.explain(check, verdict.flaw)


def start_runner(suite: Suite, user: int | None = None) -> Runner:
    return Runner(suite.assignment.program, protections.available()._replace(user=user))


def require_confinement(suite: Suite) -> None:
    """Other people's code is run only where it is confined."""
    with start_runner(suite) as runner:
        missing = [name for name in _CONFINEMENT if name not in runner.in_force]
    if missing:
        raise InputError(
            f"students' code cannot be confined on this machine (missing: {', '.join(missing)}),"
            " so it could read or change your files. Use Linux 5.13 or later with libseccomp, or"
            " pass --allow-unconfined to accept that."
        )


def chosen_checks(suite: Suite, options: Options) -> list[Check]:
    parts = suite.assignment.parts
    if options.part is not None and not 1 <= options.part <= len(parts):
        raise InputError(f"there is no Part {options.part}: the Parts are 1 to {len(parts)}")
    return [
        check
        for check in suite.assignment.checks
        if options.part in (None, check.part.number)
        and (check.kind == "example" or not options.examples_only)
    ]


def grade(suite: Suite, submission: Submission, options: Options = Options()) -> Record:  # noqa: B008
    """Whatever the file does, and whatever breaks in the grader, the answer is a record."""
    checks = chosen_checks(suite, options)
    # pytest takes as long to import as the child takes to start and answer, so the two overlap.
    importing = threading.Thread(target=importlib.import_module, args=["grader.judge.session"])
    try:
        protections.available()  # it imports too, and two threads should not
        importing.start()
        with start_runner(suite, options.user) as runner:
            grading = Grading(suite, runner, submission, options)
            outcomes: Outcomes = {}
            if not grading.problem:
                grading.examiner.observe(checks)
                importing.join()
                from grader.judge.session import run_checks

                outcomes = run_checks(checks, grading.examine)
    except Exception as error:
        reason = str(error) if isinstance(error, GraderFault) else repr(error)
        return fault_record(suite, submission, options, reason)

    record = _record(suite, submission, options, outcomes, 0)
    record["protections"] = runner.in_force
    record["salvaged"] = grading.gradable.salvaged
    if grading.problem:
        record["status"], record["problem"] = "did_not_load", grading.problem
    else:
        warnings = (grading.gradable.warning, header_warning(suite.assignment, submission.text))
        record["warnings"] = [warning for warning in warnings if warning]
    return record


def fault_record(suite: Suite, submission: Submission, options: Options, reason: str) -> Record:
    record = _record(suite, submission, options, {}, None)
    record["status"] = "grader_error"
    record["problem"] = diagnosis.problem(
        f"The grader failed, which is not the student's fault: {reason}"
    )
    return record


def _record(
    suite: Suite, submission: Submission, options: Options, outcomes: Outcomes, unrun: int | None
) -> Record:
    """`unrun` is the score of a check without an outcome."""
    assignment = suite.assignment
    by_part: dict[Part, list[CheckRecord]] = {}
    for check in chosen_checks(suite, options):
        cases, failure = outcomes.get(check.id, (0, None))
        ran = check.id in outcomes
        by_part.setdefault(check.part, []).append(
            CheckRecord(
                id=check.id,
                kind=check.kind,
                title=check.title,
                outcome="not_run" if not ran else "failed" if failure else "passed",
                score=unrun if not ran else 0 if failure else check.points,
                max_score=check.points,
                cases=cases,
                failure=failure,
            )
        )

    def total(items: list[CheckRecord] | list[PartRecord]) -> int | None:
        return None if unrun is None else sum(item["score"] or 0 for item in items)

    parts = [
        PartRecord(
            number=part.number,
            title=part.title,
            function=part.function,
            score=total(checks),
            max_score=sum(check["max_score"] for check in checks),
            checks=checks,
        )
        for part, checks in by_part.items()
    ]
    return Record(
        format=format_.FORMAT,
        assignment=assignment.name,
        title=assignment.title,
        status="graded",
        score=total(parts),
        max_score=sum(part["max_score"] for part in parts),
        parts=parts,
        problem=None,
        warnings=[],
        options={
            "part": options.part,
            "salvage": options.salvage,
            "examples_only": options.examples_only,
        },
        salvaged=False,
        file={
            "name": printable(submission.name, 200),
            "sha256": hashlib.sha256(submission.data).hexdigest(),
        },
        grader_version=VERSION,
        case_set={"id": suite.id[:16], "seed": suite.seed},
        protections=[],
        symbols=assignment.legend,
    )
