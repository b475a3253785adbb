"""The page that a student gets from a class run, and the same in plain words."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

import click

from grader.classroom.folder import ClassFolder, stem_of
from grader.classroom.keeping import kept_record, kept_report
from grader.classroom.sheet import figure
from grader.classroom.snapshot import Event
from grader.classroom.standing import Standing
from grader.record import part_name
from grader.reports.html import page
from grader.reports.text import render


def name_of(student_id: str, suffix: str) -> str:
    return f"students/{stem_of(student_id)}.{suffix}"


def write_page(
    title: str, folder: ClassFolder, standing: Standing, most: Decimal, history: Sequence[Event]
) -> None:
    student, summary = standing.student, standing.summary
    html = page(
        "feedback.html",
        title=title,
        standing=standing,
        final=final(standing, most),
        facts=list(facts(standing)),
        comments=list(comments(standing)),
        report=kept_report(folder, summary.key) if summary else None,
        stem=stem_of(student.id),
        history=history,
    )
    folder.stage(name_of(student.id, "html"), html)


def page_to_hand_back(folder: ClassFolder, student_id: str) -> bytes:
    """Without its link to the dashboard."""
    return re.sub(rb"<nav>.*?</nav>\n", b"", folder.read(name_of(student_id, "html")), count=1)


def final(standing: Standing, most: Decimal) -> str:
    if standing.status == "needs_marks":
        return "not yet marked"
    return "no score" if standing.score is None else f"{figure(standing.score)} / {figure(most)}"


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


def comments(standing: Standing) -> Iterator[tuple[str, str]]:
    """Each with its heading."""
    for effect in standing.ruled.effects:
        for ruling in effect.rulings:
            if ruling.comment:
                yield f"On {part_name(effect.part)}", ruling.comment
    for marked in standing.marks:
        for comment in marked.comments:
            yield f"On {marked.item.name}", comment
    if standing.decision.comment:
        yield "Comment", standing.decision.comment


def in_words(standing: Standing, most: Decimal) -> list[str]:
    """What the top of the page says."""
    lines = [f"Your score: {final(standing, most)}", *facts(standing)]
    lines += [f"{label}: {value}" for label, value in standing.steps if standing.steps[1:]]
    for heading, comment in comments(standing):
        lines += f"{heading}: {comment}".split("\n")
    return lines


def as_text(folder: ClassFolder, standing: Standing, most: Decimal) -> str:
    summary = standing.summary
    report = [click.unstyle(render(kept_record(folder, summary.key)))] if summary else []
    return "\n".join([*in_words(standing, most), "", *report])
