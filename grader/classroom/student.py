"""One student's share of a class run: the record, the feedback page, and a row for the rest."""

import json
from pathlib import Path
from typing import NamedTuple

from grader.authoring.suite import Suite
from grader.classroom.folder import ClassFolder, write
from grader.grading.pipeline import Options, fault_record, grade
from grader.intake import Submission
from grader.lms import Student
from grader.record import Record, checks_of
from grader.reports.findings import findings
from grader.reports.html import page

# What must agree for a stored record to stand.
_INPUTS = ("format", "file", "case_set", "options", "grader_version", "python_version")


class Row(NamedTuple):
    """`mistakes` has a check's id and the kind of hint or failure, once for each cause."""

    status: str
    parts: list[int | None]
    score: int | None
    failed: frozenset[str] = frozenset()
    mistakes: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    ran: bool = False
    reused: bool = False


def settle(
    suite: Suite,
    folder: ClassFolder,
    student: Student,
    options: Options,
    zeroed: bool,
    fault: str | None = None,
) -> Row:
    """With `fault`, record that instead of grading."""
    record, reused = None, False
    if submission := student.submission:
        path = folder.record(student.id)
        if fault:
            record = fault_record(suite, submission, options, fault)
        else:
            record = _still_valid(path, suite, submission, options)
            reused = record is not None
        if record is None:
            record = grade(suite, submission, options)
        write(path, json.dumps(record) + "\n")

    status = "zeroed" if zeroed else record["status"] if record else student.status
    values = {"title": suite.assignment.title, "student": student, "status": status}
    write(folder.page(student.id), page("feedback.html", record=record, **values))
    if record is None:
        return Row(status, [], 0 if zeroed else None)
    mistakes = (
        (check["id"], failure["hint"]["kind"] if failure["hint"] else failure["kind"])
        for _, check, failure in (finding.shown for finding in findings(record))
    )
    problem = record["problem"]
    return Row(
        status=status,
        parts=[0 if zeroed else part["score"] for part in record["parts"]],
        score=0 if zeroed else record["score"],
        failed=frozenset(check["id"] for check in checks_of(record) if check["failure"]),
        mistakes=tuple(mistakes),
        notes=(problem["message"],) if problem else tuple(record["warnings"]),
        ran=record["status"] == "graded",
        reused=reused,
    )


def read_record(path: Path) -> Record:
    record: Record = json.loads(path.read_bytes())
    return record


def _still_valid(
    path: Path, suite: Suite, submission: Submission, options: Options
) -> Record | None:
    if submission.problem:  # it has no bytes to compare, and costs nothing to refuse again
        return None
    now = fault_record(suite, submission, options, "")
    try:
        stored = read_record(path)
        unchanged = stored.keys() == now.keys() and all(
            stored.get(it) == now.get(it) for it in _INPUTS
        )
    except (AttributeError, OSError, ValueError):
        return None
    return stored if unchanged and stored["status"] != "grader_error" else None
