"""Makes the page that a student gets from a class run, and the same in plain words."""

import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import click
from markupsafe import Markup

from grader.classroom.folder import ClassFolder, stem_of
from grader.classroom.instructor.marks import Mark, Marks
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms.model import SET_BY_THE_STUDENT, attempt_in_words
from grader.classroom.manifest import HistoryEvent, Manifest
from grader.classroom.records.storing import (
    kept_record,
    kept_report,
    section_with,
    sections_of,
    why_not_found,
)
from grader.classroom.records.summary import summary_of
from grader.classroom.scores.grade import Grade
from grader.classroom.scores.results import Results
from grader.core.record import Record, part_name
from grader.feedback.reports.findings import without_failures_of
from grader.feedback.reports.html import page
from grader.feedback.reports.markdown import as_markdown
from grader.feedback.reports.text import render


class Excerpt(NamedTuple):
    """A comment on lines. `code` has those lines and their neighbours, by their numbers."""

    heading: str
    mark: Mark
    code: dict[int, str]


def name_of(student_id: str, suffix: str) -> str:
    return f"students/{stem_of(student_id)}.{suffix}"


def write_pages(folder: ClassFolder, results: Results, last: Manifest, now: Manifest) -> list[str]:
    """Write again only the pages that would differ, and return the names of all."""
    events: dict[str, list[HistoryEvent]] = {}
    for event in now.history:
        events.setdefault(event.change.student, []).append(event)
    moved = {event.change.student for event in now.history[len(last.history) :]}
    names = []
    for grade in results.grades:
        who = grade.student.id
        names.append(name_of(who, "html"))
        is_the_same = who in last.students and last.students[who].page == now.students[who].page
        if not (is_the_same and who not in moved and (folder.path / names[-1]).exists()):
            known = last.students[who].given if who in last.students else ()
            _check_new_comments(folder, grade, results.marks, known)
            _write_page(results.graded.title, folder, grade, results.most, events.get(who, []))
        if results.graded.lms == "git":
            names.append(name_of(who, "md"))
            if not (is_the_same and (folder.path / names[-1]).exists()):
                folder.stage(names[-1], as_markdown(as_text(folder, grade, results.most)))
        if grade.summary:
            names.append(name_of(who, "json"))
            kept = folder.kept(grade.summary.key).read_bytes()
            folder.stage(
                names[-1], json.dumps(_record(folder, grade)) + "\n" if grade.withheld else kept
            )
    return names


def _check_new_comments(
    folder: ClassFolder, grade: Grade, marks: Marks, known: Sequence[Mark]
) -> None:
    """Stop at a comment on lines that do not exist, unless they did when it was first read."""
    if not (grade.summary and grade.on_lines):
        return
    sections = sections_of(folder, grade.summary.key)
    for mark in grade.on_lines:
        if mark not in known and not section_with(mark.lines, sections):
            sheet, row = marks.rows[grade.student.id, mark]
            raise sheet.error(row, why_not_found(mark.lines, sections))


def _write_page(
    title: str, folder: ClassFolder, grade: Grade, most: Decimal, history: Sequence[HistoryEvent]
) -> None:
    student, summary = grade.student, grade.summary
    report = kept_report(folder, summary.key) if summary else None
    if grade.withheld:
        report = Markup(page("found.html", record=_record(folder, grade)))
    html = page(
        "feedback.html",
        title=title,
        grade=grade,
        final=final(grade, most),
        facts=list(facts(grade)),
        comments=list(comments(grade)),
        excerpts=list(_excerpts(folder, grade)),
        report=report,
        history=history,
    )
    folder.stage(name_of(student.id, "html"), html)


def _excerpts(folder: ClassFolder, grade: Grade) -> Iterator[Excerpt]:
    if not (grade.summary and grade.on_lines):
        return
    sections = sections_of(folder, grade.summary.key)
    for heading, mark in _comments_on_lines(grade):
        first, last, _ = mark.lines
        section = section_with(mark.lines, sections)
        numbered = enumerate(section.lines if section else (), 1)
        code = {number: line for number, line in numbered if first - 1 <= number <= last + 1}
        yield Excerpt(heading, mark, code)


def _comments_on_lines(grade: Grade) -> Iterator[tuple[str, Mark]]:
    """Give each a heading, which has its points unless the item's own mark replaces them."""
    counting = {marked.item.name for marked in grade.marks if marked.own_points is None}
    for mark in sorted(grade.on_lines, key=_in_reading_order):
        cost = f"{mark.item} {mark.points}".strip() if mark.item in counting else mark.item
        yield f"On {mark.on_lines}" + (f" ({cost})" if cost else ""), mark


def _in_reading_order(mark: Mark) -> tuple[str, int]:
    """Put cell 9 before cell 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(6), mark.lines.section), mark.lines.first


def _record(folder: ClassFolder, grade: Grade) -> Record:
    """Return the record as its student sees it."""
    assert grade.summary
    return without_failures_of(kept_record(folder, grade.summary.key), grade.withheld)


def advice(folder: ClassFolder, grade: Grade) -> list[str]:
    """Return the report in a few lines, for a cell of the gradebook."""
    if grade.withheld:
        return summary_of("", _record(folder, grade), ()).advice
    return grade.summary.advice if grade.summary else []


def final(grade: Grade, most: Decimal) -> str:
    if grade.status == "needs_marks":
        return "not yet marked"
    if grade.status == "excused":
        return "excused"
    return "no score" if grade.score is None else f"{figure(grade.score)} / {figure(most)}"


def facts(grade: Grade) -> Iterator[str]:
    student = grade.student
    if student.submission:
        when = f", handed in at {student.time}" if student.time else ""
        if student.commit:
            when = f", from the {attempt_in_words(student.time, student.commit)}"
        yield f"Graded: {student.submission.name}{when}."
        if student.commit:
            yield SET_BY_THE_STUDENT
    else:
        yield "No file was handed in, so there is nothing to grade."
    if student.due:
        whose = ", your own" if grade.decision.due == student.due else ""
        yield f"Deadline: {student.due}{whose}."
    if grade.why:
        yield grade.why
    if grade.in_the_gradebook:
        yield f"In the gradebook, your score is {' / '.join(map(figure, grade.in_the_gradebook))}."


def comments(grade: Grade) -> Iterator[tuple[str, str]]:
    """Yield each comment with its heading."""
    parts: dict[tuple[int, str], list[int]] = {}
    for effect in grade.ruled.effects:
        for ruling in effect.rulings:
            parts.setdefault((ruling.row, ruling.comment), []).append(effect.part)
    for (_, comment), (part, *others) in parts.items():
        if comment:
            yield "On your file" if others else f"On {part_name(part)}", comment
    for marked in grade.marks:
        for comment in marked.comments:
            yield f"On {marked.item.name}", comment
    if grade.decision.comment:
        yield "Comment", grade.decision.comment


def in_words(grade: Grade, most: Decimal) -> list[str]:
    """Return what the top of the page says."""
    lines = [f"Your score: {final(grade, most)}", *facts(grade)]
    lines += [f"{label}: {value}" for label, value in grade.steps if grade.steps[1:]]
    for heading, comment in comments(grade):
        lines += f"{heading}: {comment}".split("\n")
    for heading, mark in _comments_on_lines(grade):
        lines += f"{heading}: {mark.comment}".split("\n")
    return lines


def as_text(folder: ClassFolder, grade: Grade, most: Decimal) -> str:
    report = [click.unstyle(render(_record(folder, grade)))] if grade.summary else []
    attempts = [f"The {attempt} {fate}." for attempt, fate in grade.attempts if grade.attempts[1:]]
    return "\n".join([*in_words(grade, most), *attempts, "", *report])
