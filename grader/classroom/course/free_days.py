"""Keep an extension from lowering a total.

Free days go to the earliest deadline that can use them. An extension changes what its assignment
takes, and so could draw days away from a later one where they were worth more.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from grader.classroom.course.classes import TermClass
from grader.classroom.course.totals import Standing, Term, scored_cell
from grader.classroom.scores.grade import Grade


def limits_in(term: Term) -> dict[str, dict[str, int]]:
    """Return, by assignment and then by student, the most free days that it may take.

    Only those have limits who are better off if their days go as without some extensions.
    """
    limits: dict[str, dict[str, int]] = {}
    for row in term.rows if term.course.late_days else ():
        grades = [None if cell.state == "excused" else cell.grade for cell in row.cells]
        if row.total is None or not any(grade and grade.decision.due for grade in grades):
            continue
        usual, *others = _ways_to_spend(term.classes, grades, term.course.late_days)
        best = max((usual, *others), key=lambda days: _total_with(term, row, days))
        for term_class, grade, days in zip(term.classes, grades, best, strict=True):
            if best != usual and grade and _is_alone(term_class, grade):
                limits.setdefault(term_class.entry.name, {})[row.person.key] = days
    return limits


def _is_alone(term_class: TermClass, grade: Grade) -> bool:
    return len(term_class.owners.people[grade.student.id]) == 1


def _ways_to_spend(
    classes: Sequence[TermClass], grades: Sequence[Grade | None], left: int
) -> Iterator[tuple[int, ...]]:
    """Yield the days that each class takes. The way with every extension comes first."""
    if not classes:
        yield ()
        return
    term_class, grade = classes[0], grades[0]
    options = [grade.free_days if grade else 0]
    if grade and term_class.results and _is_alone(term_class, grade):
        name = grade.student.id
        options = [
            term_class.results.grade_with(name, left, own).free_days for own in (True, False)
        ]
    for days in dict.fromkeys(min(days, left) for days in options):
        yield from ((days, *rest) for rest in _ways_to_spend(classes[1:], grades[1:], left - days))


def _total_with(term: Term, row: Standing, spent: Sequence[int]) -> Decimal:
    cells = list(row.cells)
    for at, (term_class, cell, days) in enumerate(zip(term.classes, row.cells, spent, strict=True)):
        if term_class.results and cell.grade and cell.state != "excused":
            grade = term_class.results.grade_with(cell.grade.student.id, days)
            cells[at] = scored_cell(term_class, grade, term.now)
    total = term.totalled(row.person, cells).total
    return Decimal("-Infinity") if total is None else total
