"""The CSV files, written so that Excel opens them right and runs nothing."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from grader.classroom.student import Row
from grader.lms import Entry, Student
from grader.similar import Pair

# After a semicolon too, which starts a new cell where Excel uses decimal commas.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])")


def grades_csv(
    rows: Iterable[tuple[Student, Row]], parts: Sequence[int], credit_per_point: float
) -> bytes:
    """A score that does not exist is blank, never 0."""
    header = ["student", "name", "status", *(f"part_{n}" for n in parts), "score", "extra_credit"]
    lines = []
    for student, row in rows:
        credit = None
        if row.score is not None and credit_per_point:
            credit = round(row.score * credit_per_point, 2)
        by_part = row.parts or [row.score] * len(parts)
        lines.append([student.id, student.name, row.status, *by_part, row.score, credit])
    return _csv(header, lines)


def entries_csv(entries: Iterable[Entry]) -> bytes:
    lines = ([entry.path, entry.student, entry.fate, entry.reason] for entry in entries)
    return _csv(["entry", "student", "fate", "reason"], lines)


def similar_csv(pairs: Iterable[Pair]) -> bytes:
    lines = ([pair.a, pair.b, pair.score, "yes" if pair.flagged else "no"] for pair in pairs)
    return _csv(["a", "b", "score", "flagged"], lines)


def _csv(header: list[str], lines: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for line in lines:
        writer.writerow(_FORMULA.sub(r"\1'", it) if isinstance(it, str) else it for it in line)
    return text.getvalue().encode("utf-8-sig")
