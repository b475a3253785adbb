"""What most tests need: the sample files, and ways to grade text and to run the command."""

import csv
import functools
import os
from unittest import mock

from grader.assignment.suite import load_suite
from grader.core.record import bare_failure, checks_of
from grader.core.sources import Sources
from grader.grading.pipeline import Options, grade
from grader.sandbox.runner.confined import ConfinedRunner
from grader.sandbox.runner.in_process import InProcessRunner
from grader.submission.intake import uploaded
from tests.commands import ROOT
from tests.commands import run as run
from tests.commands import started as started

REFERENCE = ROOT / "reference" / "course_project.py"
CLASSIC = ROOT / "reference" / "classic" / "classic_project.py"
TEMPLATE = ROOT / "student_template" / "course_project.py"
TWO_SLIPS = ROOT / "examples" / "two_slips.py"
FULL = [10, 20, 20, 10, 20, 20]

RUNNERS = {"confined": ConfinedRunner, "in process": InProcessRunner}

suite = functools.cache(load_suite)


def sampled(items, step):
    """Every so many of a long list. With GRADE_EVERY_SAMPLE=1, all of them."""
    return list(items)[:: 1 if os.environ.get("GRADE_EVERY_SAMPLE") else step]


def text(path):
    return path.read_text(encoding="utf-8")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def graded(
    source,
    assignment="battleship",
    name="course_project.py",
    runner=ConfinedRunner,
    faulty=False,
    **options,
):
    """`source` may be several files, by name.

    A fault of the grader's own fails the test, unless the test has made it `faulty`.
    """
    cases = suite(assignment)
    files = source if isinstance(source, dict) else {name: source}
    given = [(name, it if isinstance(it, bytes) else it.encode()) for name, it in files.items()]
    submission = uploaded(given, *cases.assignment.wanted)
    record = grade(cases, submission, Options(**options), runner(cases.assignment.setup))
    assert faulty or record["faults"] == [], record["faults"]
    return record


def unexplained(source, assignment="battleship", **options):
    """The record as it is once its points are fixed, which takes much less time."""

    def bare(inquiry, checks, search):
        return {check.id: bare_failure("unexplained", "") for check in checks}

    with mock.patch("grader.feedback.explaining.failures.explain", bare):
        return graded(source, assignment, **options)


def program(source):
    """A text as a runner takes it for Battleship."""
    return Sources.of({"course_project.py": source})


def scores(record):
    return [part["score"] for part in record["parts"]]


def failures(record):
    return [check["failure"] for check in checks_of(record) if check["failure"]]
