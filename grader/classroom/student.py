"""One student's share of a class run: grading a file, and writing the page that they get."""

import json
import re
from collections.abc import Iterator, Sequence

import click

from grader.authoring.suite import Suite
from grader.classroom.folder import ClassFolder, digest, stem_of, write
from grader.classroom.snapshot import Event
from grader.classroom.standing import Standing, figure
from grader.classroom.summary import Summary, summary_of
from grader.grading.pipeline import Options, fault_record, grade
from grader.intake import Submission
from grader.record import Record
from grader.reports.html import page
from grader.reports.text import render

_INPUTS = ("format", "file", "case_set", "options", "grader_version", "python_version")


def record_keys(suite: Suite, options: Options, submissions: list[Submission]) -> list[str]:
    """Each changes with anything that the submission's record follows from."""
    blank = fault_record(suite, Submission(""), options, "")
    shared = digest([blank.get(key) for key in _INPUTS])
    return [digest([shared, it.name, it.data, it.problem]) for it in submissions]


def kept_summary(folder: ClassFolder, key: str) -> Summary | None:
    try:
        summary = summary_of(key, read_record(folder, key))
    except (LookupError, OSError, TypeError, ValueError):
        return None
    return None if summary.status == "grader_error" else summary


def grade_and_keep(
    suite: Suite,
    folder: ClassFolder,
    key: str,
    submission: Submission,
    options: Options,
    fault: str = "",
) -> Summary:
    """With a `fault`, record that instead of grading."""
    record = (
        fault_record(suite, submission, options, fault)
        if fault
        else grade(suite, submission, options)
    )
    write(folder.kept(key), json.dumps(record) + "\n")
    return summary_of(key, record)


def read_record(folder: ClassFolder, key: str) -> Record:
    record: Record = json.loads(folder.kept(key).read_bytes())
    return record


def name_of(student_id: str, suffix: str) -> str:
    return f"students/{stem_of(student_id)}.{suffix}"


def write_page(
    suite: Suite, folder: ClassFolder, standing: Standing, most: int, history: Sequence[Event]
) -> None:
    student, summary = standing.student, standing.summary
    html = page(
        "feedback.html",
        title=suite.assignment.title,
        standing=standing,
        final=final(standing, most),
        facts=list(facts(standing)),
        record=read_record(folder, summary.key) if summary else None,
        stem=stem_of(student.id),
        history=history,
    )
    folder.stage(name_of(student.id, "html"), html)


def page_to_hand_back(folder: ClassFolder, student_id: str) -> bytes:
    """Without its link to the dashboard."""
    return re.sub(rb"<nav>.*?</nav>\n", b"", folder.read(name_of(student_id, "html")), count=1)


def final(standing: Standing, most: int) -> str:
    return "no score" if standing.score is None else f"{figure(standing.score)} / {most}"


def facts(standing: Standing) -> Iterator[str]:
    student = standing.student
    if student.submission:
        when = f", handed in at {student.time}" if student.time else ""
        yield f"Graded: {student.submission.name}{when}."
    else:
        yield "No file was handed in, so there is nothing to grade."
    if student.due:
        whose = ", your own" if standing.decision.due else ""
        yield f"Deadline: {student.due}{whose}."
    if standing.why:
        yield standing.why


def in_words(standing: Standing, most: int) -> list[str]:
    """What the top of the page says."""
    lines = [f"Your score: {final(standing, most)}", *facts(standing)]
    lines += [f"{label}: {value}" for label, value in standing.steps if standing.steps[1:]]
    if comment := standing.decision.comment:
        lines += f"Comment: {comment}".split("\n")
    return lines


def as_text(folder: ClassFolder, standing: Standing, most: int) -> str:
    summary = standing.summary
    report = [click.unstyle(render(read_record(folder, summary.key)))] if summary else []
    return "\n".join([*in_words(standing, most), "", *report])
