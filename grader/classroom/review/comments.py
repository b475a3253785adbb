"""Shows comments on lines on the student's page, and saves them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from grader.classroom.instructor.files import MARKS, InstructorFiles
from grader.classroom.instructor.marks import Mark, lines_in
from grader.classroom.instructor.sheet import Conflict, rows_of, with_values, without
from grader.classroom.records.storing import section_with, sections_of, why_not_found
from grader.classroom.review.edits import sheet_of, without_rows, write_sheet
from grader.classroom.review.view import View
from grader.classroom.scores.grade import Grade
from grader.classroom.scores.results import Results
from grader.core.errors import InputError
from grader.feedback.reports.html import highlighted

CELLS = ("item", "points", "comment", "on_lines")
_MOST_OFFERED = 50


class CommentEdit(NamedTuple):
    """A new comment has only `cells`, and one that is removed has only what it `was`."""

    student: str
    version: str
    was: Mapping[str, str]
    cells: Mapping[str, str]


class Comment(NamedTuple):
    """`cells` are those of its row, if it is this marker's own."""

    mark: Mark
    cells: Mapping[str, str]


class Line(NamedTuple):
    """`row` counts through the graded code, and is 0 in other files. `comments` end here."""

    html: Markup
    row: int
    is_commented: bool
    comments: list[Comment]


def save(view: View, edit: CommentEdit) -> None:
    """Add, change or remove one row of this marker's file."""
    with view.editing():
        now = view.results()
        sheet = sheet_of(now, view.marks_name)
        own = rows_of(sheet, {"student": edit.student}, now.names)
        rows = [row for row in own if edit.was and edit.was.items() <= row.cells.items()][:1]
        if edit.was and not rows:
            raise Conflict(f"this comment has been changed or removed in {view.marks_name}.")
        if edit.cells:
            _check_lines(view, now, edit)
        cells = {**edit.cells, "file": edit.version}
        if not edit.cells:
            data = without(sheet, rows)
        elif rows:
            data = with_values(sheet, {rows[0].number: cells})
        else:
            data = with_values(sheet, {}, [{"student": edit.student, **cells}])
        with without_rows(sheet):
            view.results(InstructorFiles(view.folder, True, {view.marks_name: data}))
        write_sheet(view, sheet, data)
    view.follow()


def _check_lines(view: View, now: Results, edit: CommentEdit) -> None:
    grade = next((own for own in now.everyone if own.student.id == edit.student), None)
    if not (grade and grade.summary and grade.version == edit.version):
        raise Conflict("Another file of this student counts now. Reload the page to see it.")
    if not (lines := lines_in(edit.cells["on_lines"])):
        raise InputError("select the lines first.")
    sections = sections_of(view.folder, grade.summary.key)
    if not section_with(lines, sections):
        raise InputError(why_not_found(lines, sections))


def shown(view: View, now: Results, grade: Grade) -> dict[str, Any]:
    """Return the code with its comments, those that fit no line, and those to choose from."""
    sections = sections_of(view.folder, grade.summary.key) if grade.summary else []
    code = {}
    for section in sections:
        html = highlighted(section.lines) if section.is_python else map(escape, section.lines)
        code[section.name] = [
            Line(line, section.row and section.row + index, False, [])
            for index, line in enumerate(html)
        ]
    unplaced = []
    for comment in _comments(view, now, grade.student.id):
        lines = comment.mark.lines
        if comment.mark in grade.on_lines and (found := section_with(lines, sections)):
            own = code[found.name]
            for index in range(lines.first - 1, lines.last):
                own[index] = own[index]._replace(is_commented=True)
            own[lines.last - 1].comments.append(comment)
        else:
            unplaced.append(comment)
    given = (mark for marks in now.marks.by_student.values() for mark in marks if mark.on_lines)
    used = Counter((mark.comment, mark.item, mark.points) for mark in given)
    return {
        "code": [(section, code[section.name]) for section in sections],
        "unplaced": unplaced,
        "earlier": [words for words, _ in used.most_common(_MOST_OFFERED)],
    }


def _comments(view: View, now: Results, student: str) -> Iterator[Comment]:
    rows = {row.number: row for row in sheet_of(now, view.marks_name).rows}
    for mark in now.marks.by_student.get(student, ()):
        if not mark.on_lines:
            continue
        sheet, number = now.marks.rows[student, mark]
        if f"{MARKS}/{sheet.path.name}" == view.marks_name:
            yield Comment(mark, {name: rows[number].cells[name] for name in (*CELLS, "file")})
        else:
            yield Comment(mark, {})
