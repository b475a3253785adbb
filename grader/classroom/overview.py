"""The figures and examples on a class's index.html."""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from grader.authoring.assignment import Assignment
from grader.authoring.part import Check
from grader.classroom.folder import ClassFolder, stem_of
from grader.classroom.student import Row, read_record
from grader.lms import Student
from grader.printable import printable
from grader.record import checks_of
from grader.reports.html import page
from grader.similar import Pair, Shortlist, shared_lines

MISTAKES_SHOWN = 8
PAIRS_SHOWN = 50
LINES_SHOWN = 400
_BINS = 10

Rows = Sequence[tuple[Student, Row]]


def index_page(
    assignment: Assignment,
    checks: Sequence[Check],
    folder: ClassFolder,
    rows: Rows,
    similar: Shortlist,
    attention: Mapping[str, list[str]],
    notes: Sequence[str],
) -> str:
    """`attention` has notes about single students, and `notes` those about the whole run."""
    scores = [row.score for _, row in rows if row.score is not None]
    ran = [row for _, row in rows if row.ran]
    failed = Counter(name for row in ran for name in row.failed)
    listed = similar.listed
    most = sum(check.points for check in checks)
    return page(
        "index.html",
        title=assignment.title,
        rows=rows,
        stem_of=stem_of,
        statuses=Counter(row.status for _, row in rows),
        most=most,
        mean=statistics.mean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        histogram=_histogram(scores, most),
        part_numbers=list(dict.fromkeys(check.part.number for check in checks)),
        ran=len(ran),
        rates=[(check, len(ran) - failed[check.id]) for check in checks],
        mistakes=list(_commonest_mistakes(checks, folder, rows)),
        attention=attention,
        notes=notes,
        flagged=similar.flagged,
        listed=len(listed),
        pairs=list(_side_by_side(listed[:PAIRS_SHOWN], rows, assignment.given_code())),
    )


def _histogram(scores: Sequence[int], most: int) -> list[tuple[str, int]]:
    """Full marks have a bar of their own."""
    step = -(-most // _BINS)
    bins = [range(low, min(low + step, most)) for low in range(0, most, step)]
    return [
        (f"{it[0]}-{it[-1]}" if len(it) > 1 else str(it[0]), sum(score in it for score in scores))
        for it in (*bins, range(most, most + 1))
    ]


def _commonest_mistakes(
    checks: Sequence[Check], folder: ClassFolder, rows: Rows
) -> Iterator[dict[str, Any]]:
    by_id = {check.id: check for check in checks}
    makers: dict[tuple[str, str], list[Student]] = {}
    for student, row in rows:
        for mistake in row.mistakes:
            makers.setdefault(mistake, []).append(student)
    for name, kind in sorted(makers, key=lambda mistake: -len(makers[mistake]))[:MISTAKES_SHOWN]:
        students = makers[name, kind]
        record = read_record(folder.record(students[0].id))
        failure = next(check["failure"] for check in checks_of(record) if check["id"] == name)
        yield {"check": by_id[name], "students": students, "failure": failure}


def _side_by_side(pairs: Sequence[Pair], rows: Rows, template: str) -> Iterator[dict[str, Any]]:
    texts = {student.id: student.submission.text for student, _ in rows if student.submission}
    for pair in pairs:
        marks = shared_lines(texts[pair.a], texts[pair.b], template)
        sides = []
        for name, marked in zip((pair.a, pair.b), marks, strict=True):
            lines = texts[name].expandtabs(4).rstrip().split("\n")
            # Start near the shared code, in case it comes after more lines than are shown.
            first = max(0, min(marked, default=0) - 20) if len(lines) > LINES_SHOWN else 0
            shown = enumerate(lines[first : first + LINES_SHOWN], first + 1)
            code = [(at, printable(line, 200), at in marked) for at, line in shown]
            sides.append({"student": name, "code": code, "omitted": len(lines) - len(code)})
        yield {"score": pair.score, "sides": sides}
