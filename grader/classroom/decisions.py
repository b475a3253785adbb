"""Read the instructor's decisions.csv, as a spreadsheet saves it or a person types it."""

import csv
import difflib
import io
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from dateutil import parser

from grader.errors import InputError
from grader.intake import decode, kind_of
from grader.printable import printable

FILE_NAME = "decisions.csv"
COLUMNS = ("student", "due", "points", "score", "comment")
BLANK = (",".join(COLUMNS) + "\r\n").encode()
MAX_BYTES = 8 * 2**20
MAX_COMMENT = 5000
_NUMBER = re.compile(r"[-+]? ?(\d{1,6}([.,]\d{1,2}0*)?|[.,]\d{1,2})")
# Whatever differs between readings with these two defaults was not in the text.
_DEFAULTS = (datetime(2001, 1, 1, 1, 1), datetime(2004, 3, 3, 3, 3))


class Decision(NamedTuple):
    due: datetime | None = None
    points: Decimal | None = None
    score: Decimal | None = None
    comment: str | None = None

    def as_text(self) -> dict[str, str]:
        """What it states, by column."""
        return {key: str(value) for key, value in self._asdict().items() if value is not None}


class Decisions:
    """Each cell is checked on reading, and the students once the class is known."""

    def __init__(self, path: Path, most: int, remedy: str = "") -> None:
        """With a `remedy`, the file must be there. `data` is what was read."""
        self._path = path
        self._most = most
        self.data = self._read(remedy)
        self._rows = [
            (number, cells["student"], self._decision(number, cells))
            for number, cells in self._table()
        ]

    def of(self, students: Sequence[str], everyone: bool = True) -> dict[str, Decision]:
        """Unless they are `everyone`, a row about someone else is passed over."""
        exact, loose = set(students), dict[str, list[str]]()
        for student in students:
            loose.setdefault(_loosely(student), []).append(student)
        found: dict[str, Decision] = {}
        first_row: dict[tuple[str, str], int] = {}
        for number, name, decision in self._rows:
            fitting = [name] if name in exact else loose.get(_loosely(name), [])
            if not (fitting or everyone):
                continue
            if len(fitting) != 1:
                near = fitting or difflib.get_close_matches(name, students, n=1)
                hint = f" Did you mean {near[0]}?" if near else " Use the `student` of grades.csv."
                raise self._error(number, f"there is no student {name!r}.{hint}")
            (student,) = fitting
            stated = {key: value for key, value in decision._asdict().items() if value is not None}
            for key, value in stated.items():
                if getattr(found.get(student), key, None) not in (None, value):
                    other = first_row[student, key]
                    raise self._error(
                        number, f"its {key} for {name} disagrees with row {other}. Keep one."
                    )
                first_row.setdefault((student, key), number)
            found[student] = found.get(student, Decision())._replace(**stated)
        return found

    def _error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self._path}, row {row}: {printable(cause)}")

    def _read(self, remedy: str) -> bytes:
        exists = self._path.exists()
        if exists and self._path.stat().st_size > MAX_BYTES:
            raise InputError(f"{self._path} is larger than {MAX_BYTES >> 20} MB")
        if kind := kind_of(data := self._path.read_bytes() if exists else b""):
            raise InputError(f"{self._path} is {kind}. Save it as CSV.")
        if decode(data).strip():
            return data
        if remedy:
            raise InputError(
                f"{self._path} is {'empty' if exists else 'gone'}, which would withdraw every"
                f" decision. {remedy} To have no decisions, give it just this line:"
                f" {','.join(COLUMNS)}"
            )
        return BLANK

    def _table(self) -> Iterator[tuple[int, dict[str, str]]]:
        text = decode(self.data)
        start, rows = self._from_header(text)
        header = [cell.strip().casefold() for cell in rows[start]]
        for name in filter(None, header):
            near = difflib.get_close_matches(name, COLUMNS, n=1, cutoff=0.7)
            if name not in COLUMNS and near and near[0] not in header:
                raise self._error(
                    start + 1, f"the column {name!r} is unknown. Did you mean {near[0]}?"
                )
            if name in COLUMNS and header.count(name) > 1:
                raise self._error(start + 1, f"there are two columns {name!r}.")
        for number, row in enumerate(rows[start + 1 :], start + 2):
            cells = [cell.strip() for cell in row]
            if any(cell for at, cell in enumerate(cells) if not any(header[at : at + 1])):
                raise self._error(
                    number, "it has a cell under no heading. Put a comment with commas in quotes."
                )
            if any(cells) and [cell.casefold() for cell in cells] != header:
                yield number, dict.fromkeys(COLUMNS, "") | dict(zip(header, cells, strict=False))

    def _from_header(self, text: str) -> tuple[int, list[list[str]]]:
        """The index of the header, and all rows, by the separator that gives such a header."""
        for separator in ",;\t|":
            rows: list[list[str]] = []
            start = None
            try:
                for row in csv.reader(
                    io.StringIO(text), delimiter=separator, skipinitialspace=True
                ):
                    names = {cell.strip().casefold() for cell in row}
                    if start is None and "student" in names and len(names - {""}) > 1:
                        start = len(rows)
                    rows.append(row)
            except csv.Error as error:
                raise self._error(len(rows) + 1, f"{error}.") from None
            if start is not None:
                if text.count('"') % 2 and any("\n" in cell for cell in rows[-1]):
                    raise self._error(len(rows), "a quotation mark is never closed.")
                return start, rows
        raise InputError(f"{self._path} has no header row. It should be: {','.join(COLUMNS)}")

    def _decision(self, row: int, cells: dict[str, str]) -> Decision:
        if not cells["student"]:
            raise self._error(row, "it names no student.")
        if len(cells["comment"]) > MAX_COMMENT:
            raise self._error(row, f"its comment is longer than {MAX_COMMENT:,} characters.")
        points, score = (self._number(row, it, cells[it]) for it in ("points", "score"))
        if score is not None and not 0 <= score <= self._most:
            raise self._error(row, f"the score {score} is not between 0 and {self._most}.")
        comment = "\n".join(printable(it, MAX_COMMENT) for it in cells["comment"].split("\n"))
        due = self._moment(row, cells["due"]) if cells["due"] else None
        return Decision(due, points, score, comment or None)

    def _number(self, row: int, column: str, text: str) -> Decimal | None:
        plain = re.sub("[\u2212\u2013]", "-", text.removeprefix("'").removeprefix("="))
        if text and not _NUMBER.fullmatch(plain):
            raise self._error(row, f"{text!r} under {column} is not a number like 5, -10 or 2.5.")
        return Decimal(plain.replace(",", ".").replace(" ", "")) if text else None

    def _moment(self, row: int, text: str) -> datetime:
        """A bare date means the end of that day."""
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
                tuple(parser.parse(plain, default=it, **order) for it in _DEFAULTS)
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


def _loosely(student: str) -> str:
    """Without what a spreadsheet does to an id: an apostrophe, lost zeros, a decimal point."""
    text = student.casefold().replace("'", "")
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", text)
