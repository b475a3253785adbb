"""Makes the term's table, its pages and its gradebook."""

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
    """Return the term's table, with the assignments in the order of the course's file."""

    def number(value: Decimal | None) -> Decimal | None:
        return None if value is None else Decimal(figure(value))

    names, lines = [entry.name for entry in term.course.assignments], []
    for row in term.rows:
        scores = {cell.name: number(cell.score) for cell in row.cells}
        person, ending = row.person, (row.late_days_used, number(row.total))
        lines.append([person.key, person.name, *(scores[name] for name in names), *ending])
    return table(["student", "name", *names, "late_days_used", "total"], lines)


def filled_gradebook(term: Term, roll: Roll) -> tuple[bytes, list[str]]:
    """Return the gradebook with each assignment's column filled in turn, and notes on it."""
    data, notes = roll.table.rewritten({}), []
    for at, term_class in enumerate(term.classes):
        if term_class.failure or not term_class.results:
            continue
        if not term_class.entry.column:
            notes.append(f"{term_class.entry.name} has no column, and is not in the gradebook.")
            continue
        book = Gradebook(Roll(roll.path, for_a_term=True, data=data), term_class.entry.column)
        cells = {row.person.key: row.cells[at] for row in term.rows}
        excused = {key for key, cell in cells.items() if cell.state == "excused"}
        students = [
            Learner(key, "", None, "submitted", None, [], days_late=cell.grade.student.days_late)
            for key, cell in cells.items()
            if cell.grade
        ]
        scores = {key: float(cell.score) for key, cell in cells.items() if cell.score is not None}
        filled = book.filled(
            book.roll.whole_roster(), students, scores, term_class.results.most, {}, excused
        )
        data = filled.data
        notes += [f"{term_class.entry.name}: {note}" for note in filled.notes] + filled.advice
    return data, notes


def index_page(term: Term, changes: Sequence[Change], notes: Sequence[str]) -> str:
    to_mark = {
        term_class.entry.name: sum(
            grade.status == "needs_marks" for grade in term_class.results.grades
        )
        for term_class in term.classes
        if term_class.results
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
