"""Reads the instructor's decisions about single students.

The column `file` names work that counts in place of what would.
"""

import os
import re
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from dateutil import parser

from grader.assignment.assignment import Assignment
from grader.classroom.instructor.sheet import Names, Sheet, SheetRow, figure
from grader.classroom.lms import Learner
from grader.classroom.lms.gradebook import EXCUSED
from grader.core.errors import InputError
from grader.core.printable import first_few
from grader.submission.intake import read_submission

# Whatever differs between readings with these two defaults was not in the text.
_DEFAULTS = (datetime(2001, 1, 1, 1, 1), datetime(2004, 3, 3, 3, 3))


EX = "EX"


class Decision(NamedTuple):
    """Holds what the instructor has decided for one student.

    `file` names the work that counts. Work is `excused` by the score EX.
    """

    due: datetime | None = None
    points: Decimal | None = None
    score: Decimal | None = None
    comment: str | None = None
    file: str | None = None
    excused: bool = False

    def as_text(self) -> dict[str, str]:
        """Return what it states, by column."""
        return {key: str(value) for key, value in self.stated().items()}

    def stated(self) -> dict[str, object]:
        cells = self._asdict()
        if cells.pop("excused"):
            cells["score"] = EX
        return {key: value for key, value in cells.items() if value is not None}


class Decisions:
    """Each cell is checked on reading, and the students once the class is known."""

    def __init__(self, sheet: Sheet, most: Decimal) -> None:
        self._sheet = sheet
        self._most = most
        self._rows = [(row, self._decision(row)) for row in sheet.rows]

    def of(self, students: Names, everyone: bool = True) -> dict[str, Decision]:
        """Return each student's decision. Unless these are `everyone`, pass over other rows."""
        found: dict[str, Decision] = {}
        first_row: dict[tuple[str, str], int] = {}
        for row, decision in self._rows:
            name = row.cells["student"]
            if not (everyone or students.fitting(name)):
                continue
            student = students.named_in(self._sheet, row)
            before = found.get(student, Decision())
            for key, value in decision.stated().items():
                if before.stated().get(key, value) != value:
                    other = first_row[student, key]
                    raise self._error(
                        row.number, f"its {key} for {name} disagrees with row {other}. Keep one."
                    )
                first_row.setdefault((student, key), row.number)
            given = {key: value for key, value in decision._asdict().items() if value is not None}
            found[student] = before._replace(**given)._replace(
                excused=before.excused or decision.excused
            )
        return found

    def error_about(self, file: str, cause: str) -> InputError:
        """Return an error at the row that names this file."""
        return self._error(next(row.number for row, own in self._rows if own.file == file), cause)

    def _error(self, row: int, cause: str) -> InputError:
        return self._sheet.error(row, cause)

    def _decision(self, row: SheetRow) -> Decision:
        sheet = self._sheet
        sheet.name(row, "student")
        excused = row.cells["score"].casefold() in EXCUSED
        points = sheet.number(row, "points")
        score = None if excused else sheet.number(row, "score", f"5 or 2.5, or {EX} to excuse it")
        if score is not None and not 0 <= score <= self._most:
            cause = f"the score {score} is not between 0 and {figure(self._most)}."
            raise self._error(row.number, cause)
        due = self._moment(row.number, row.cells["due"]) if row.cells["due"] else None
        return Decision(
            due, points, score, sheet.comment(row) or None, row.cells["file"] or None, excused
        )

    def _moment(self, row: int, text: str) -> datetime:
        """Read a deadline. A bare date means the end of that day."""
        like = "Write it like 2026-01-07 or 2026-01-07 23:59."
        plain = text.removeprefix("'")
        orders: list[dict[str, Any]] = [{"dayfirst": True}, {"dayfirst": False}]
        if re.match(r"\d{4}", plain):
            orders = [{"yearfirst": True}]
        elif re.match(r"\d\d?\. ?\d\d?\. ?\d\d", plain):  # with dots, the day always comes first
            orders = orders[:1]
        elif re.match(r"\d\d-\d\d-\d\d\b", plain):
            orders.append({"yearfirst": True})
        if re.search(r"\d:\d\d.*?(?<![APap])[Z+-]|\b(UTC|GMT|[A-Z]{1,3}[SDE]T)\b", plain):
            raise self._error(
                row, f"{text!r} names a time zone, but the LMS's times have none. {like}"
            )
        readings: set[tuple[datetime, ...]]
        try:
            readings = {
                tuple(parser.parse(plain, default=default, **order) for default in _DEFAULTS)
                for order in orders
            }
        except (ValueError, OverflowError):
            readings = set()
        if (
            not readings
            or plain.isdigit()
            or any(one.date() != other.date() for one, other in readings)
        ):
            raise self._error(row, f"{text!r} is not a date with a year, month and day. {like}")
        if len(readings) > 1:
            raise self._error(
                row, f"the date {text!r} is ambiguous: which number is the month? {like}"
            )
        ((one, other),) = readings
        if one.hour != other.hour:
            return one.replace(hour=23, minute=59, second=59)
        moment = one if one.minute == other.minute else one.replace(minute=0)
        if moment.time() == datetime.min.time():
            raise self._error(
                row, f"{text!r} is ambiguous: the start of that day, or its end? {like}"
            )
        return moment


def place_of_a_copy(folder: Path, name: str) -> Path:
    return folder.resolve() / name.replace("\\", "/")


def with_chosen_work(
    student: Learner, name: str, decisions: Decisions, folder: Path, assignment: Assignment
) -> Learner:
    """Check that the name has one reading. A copy in or beside the `folder` is read here.

    A copy is as late as the first of the student's attempts that may count.
    """
    path = place_of_a_copy(folder, name)
    readings = student.readings + os.path.exists(path)
    if readings > 1:
        raise decisions.error_about(
            name, f"{name} may be several files of {student.id}. Write more of its path."
        )
    if not readings:
        choices = f" They handed in: {first_few(student.offered)}." if student.offered else ""
        raise decisions.error_about(
            name, f"{student.id} handed in no {name}, and there is no {path}.{choices}"
        )
    if student.readings:
        return student
    counting = student.others[0] if student.status == "late" and student.others else student
    reason = f"The instructor chose {name}."
    return replace(
        counting,
        status="submitted",
        submission=read_submission(path, *assignment.wanted),
        others=[],
        notes=[],
        entries=[
            replace(entry, fate="superseded", reason=reason) if entry.fate == "graded" else entry
            for entry in counting.entries
        ],
    )
