"""Writes the CSV files so that Excel opens them right and runs nothing."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal

from grader.classroom.groups.grouping import Group
from grader.classroom.instructor.sheet import figure, guarded
from grader.classroom.lms import Entry
from grader.classroom.manifest import Change, HistoryEvent
from grader.classroom.scores.grade import Grade
from grader.classroom.similar import Pair


def grades_csv(grades: Sequence[Grade], parts: Sequence[int], credit_per_point: float) -> bytes:
    """Return grades.csv, in which a score that does not exist is blank, never 0."""
    header = ["student", "name", "status", *(f"part_{n}" for n in parts), "score", "extra_credit"]
    of_git = (
        ["commit", "committed", "email"] if any(grade.student.members for grade in grades) else []
    )
    lines = []
    for grade in grades:
        student, credit = grade.student, None
        if grade.score is not None and credit_per_point:
            credit = round(float(grade.score) * credit_per_point, 2)
        by_part = list(map(_number, grade.parts)) or [
            Decimal(0) if grade.status == "zeroed" else None
        ] * len(parts)
        days_late = student.days_late if student.submission else None
        new = (
            _number(grade.autograded),
            days_late,
            *map(_number, (grade.adjustment, grade.ruled.score, grade.marked)),
        )
        lines.append(
            [student.id, student.name, grade.status, *by_part, _number(grade.score), credit, *new]
        )
        if of_git:
            emails = " ".join(member.email for member in student.members if member.email)
            lines[-1] += [student.commit, str(student.time or ""), emails]
    return table(
        [*header, "autograded", "days_late", "adjustment", "ruled", "marked", *of_git], lines
    )


def _number(value: Decimal | float | None) -> Decimal | None:
    return None if value is None else Decimal(figure(value))


def groups_csv(groups: Iterable[Group]) -> bytes:
    lines = []
    for group in groups:
        call, expected, got = group.behaviour.witness
        for member in group.members:
            lines.append(
                [group.id, group.part.number, member.student, call, expected.answer, got.answer]
            )
    return table(["group", "part", "student", "call", "expected", "got"], lines)


def history_csv(history: Iterable[HistoryEvent]) -> bytes:
    return table(["when", *Change._fields], ([event.when, *event.change] for event in history))


def entries_csv(entries: Iterable[Entry]) -> bytes:
    lines = ([entry.path, entry.student, entry.fate, entry.reason] for entry in entries)
    return table(["entry", "student", "fate", "reason"], lines)


def similar_csv(pairs: Iterable[Pair]) -> bytes:
    lines = ([pair.a, pair.b, pair.score, "yes" if pair.flagged else "no"] for pair in pairs)
    return table(["a", "b", "score", "flagged"], lines)


def table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for line in lines:
        writer.writerow(guarded(cell) if isinstance(cell, str) else cell for cell in line)
    return text.getvalue().encode("utf-8-sig")
