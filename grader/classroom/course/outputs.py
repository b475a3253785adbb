"""The term's table, its pages and its gradebook."""

from collections.abc import Sequence
from decimal import Decimal

from grader.classroom.course.totals import Standing, Term
from grader.classroom.folder import stem_of
from grader.classroom.instructor.sheet import figure
from grader.classroom.lms import Gradebook, Learner, Roll
from grader.classroom.manifest import Change
from grader.classroom.outputs.csv_files import table
from grader.classroom.outputs.term_notice import CURRENT
from grader.feedback.reports.html import page


def term_csv(term: Term) -> bytes:
    """The assignments are in the order of the course's file."""

    def number(value: Decimal | None) -> Decimal | None:
        return None if value is None else Decimal(figure(value))

    names, lines = [it.name for it in term.course.assignments], []
    for row in term.rows:
        scores = {it.name: number(it.score) for it in row.cells}
        person, ending = row.person, (row.late_days_used, number(row.total))
        lines.append([person.key, person.name, *(scores[name] for name in names), *ending])
    return table(["student", "name", *names, "late_days_used", "total"], lines)


def filled_gradebook(term: Term, roll: Roll) -> tuple[bytes, list[str]]:
    """Each column is filled in the file that the one before has left. Also what to know of it."""
    data, notes = roll.table.rewritten({}), []
    for at, one in enumerate(term.classes):
        if one.failure or not one.results:
            continue
        if not one.entry.column:
            notes.append(f"{one.entry.name} has no column, and is not in the gradebook.")
            continue
        book = Gradebook(Roll(roll.path, for_a_term=True, data=data), one.entry.column)
        cells = {row.person.key: row.cells[at] for row in term.rows}
        excused = {key for key, cell in cells.items() if cell.state == "excused"}
        students = [
            Learner(key, "", None, "submitted", None, [], days_late=it.grade.student.days_late)
            for key, it in cells.items()
            if it.grade
        ]
        scores = {key: float(it.score) for key, it in cells.items() if it.score is not None}
        filled = book.filled(
            book.roll.whole_roster(), students, scores, one.results.most, {}, excused
        )
        data = filled.data
        notes += [f"{one.entry.name}: {it}" for it in filled.notes] + filled.advice
    return data, notes


def index_page(term: Term, changes: Sequence[Change], notes: Sequence[str]) -> str:
    to_mark = {
        one.entry.name: sum(it.status == "needs_marks" for it in one.results.grades)
        for one in term.classes
        if one.results
    }
    return page(
        "term/index.html",
        term=term,
        course=term.course,
        to_mark=to_mark,
        changes=changes,
        notes=notes,
        current=CURRENT,
        figure=figure,
        stem_of=stem_of,
    )


def student_page(term: Term, row: Standing) -> str:
    return page("term/student.html", course=term.course, row=row, figure=figure)
