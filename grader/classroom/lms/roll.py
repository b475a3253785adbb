"""Read the instructor's own gradebook download, and find a class's students in it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise
from pathlib import Path

from grader.classroom.delimited import DELIMITERS, CsvRow, CsvTable
from grader.classroom.lms import moodle
from grader.classroom.lms.columns import (
    is_moodles_export,
    lms_of,
    looks_like_participant,
    read_sheet,
)
from grader.classroom.lms.matching import match
from grader.classroom.lms.model import Learner, Lms, Person
from grader.core.errors import InputError
from grader.core.printable import printable
from grader.submission.intake import ZIP, Refused, check_readable, kind_of, kind_of_zip, walk

MAX_GRADEBOOK_BYTES = 16 * 1024 * 1024

_ROWS_ABOVE_HEADER = 20


@dataclass(frozen=True)
class Roster:
    """Holds a download's students as the gradebook knows them, and those `absent` from it.

    `rows` are by a student's id, and a group has its members'.
    """

    download: Lms
    rows: Mapping[str, list[CsvRow]]
    absent: list[Learner]
    logins: Mapping[str, str]
    # By a student's id, whom each of their rows is for.
    members: Mapping[str, list[Person]]


class Roll:
    """An LMS's gradebook, checked, as a list of its students. Raises InputError.

    Moodle's export of a course's grades is taken only `for_a_term`.
    """

    def __init__(self, path: Path, for_a_term: bool = False, data: bytes | None = None) -> None:
        """`data` stands in for what the file holds."""
        check_readable(path)
        try:
            lms, table, header = _find_header(data or _read_text_file(path), for_a_term)
            rows = [row for row in table.rows() if row.line > header.line and any(row.values)]
            _check_shape(header, rows)
            sheet = read_sheet(lms, header, [row for row in rows if row.values != header.values])
            if not any(sheet.keys[0]):
                raise Refused("lists no students")
        except Refused as refusal:
            raise InputError(f"The gradebook {printable(str(path))} {refusal}.") from None
        self.path, self.lms, self.table, self.header, self.sheet = path, lms, table, header, sheet
        self.is_an_export = is_moodles_export(header)
        emails = sheet.emails or [""] * len(sheet.students)
        self.people = list(map(Person, sheet.keys[0], sheet.names, emails))

    def times(self, students: Sequence[Learner]) -> dict[str, datetime]:
        """Return when each student handed in, where this is Moodle's worksheet."""
        if self.lms != "moodle" or self.is_an_export:
            return {}
        if not self.sheet.times:
            raise InputError(
                f'{printable(str(self.path))} has no column "Last modified (submission)", so'
                " nothing tells who is late. Download the worksheet with Moodle set to English, or"
                " give no deadline."
            )
        found = match(self.sheet, self.lms, "moodle", students).rows
        texts = {name: self.sheet.times[rows[0]] for name, rows in found.items()}
        return {name: moodle.time_in(text) for name, text in texts.items() if text.strip("-")}

    def roster(self, download: Lms, students: Sequence[Learner]) -> Roster:
        """Match the students to rows. Raise InputError where a grade could reach the wrong one."""
        sheet = self.sheet
        indexes, ids = match(sheet, self.lms, download, students)
        taken = {index for own in indexes.values() for index in own}
        known, absent = {student.id for student in students}, []
        for index, name in enumerate(sheet.names):
            own_id = ids[index] or sheet.keys[0][index]
            if index not in taken and own_id and own_id not in known:
                known.add(own_id)
                indexes[own_id] = [index]
                absent.append(Learner(own_id, name, None, "no_submission", None, [], absent=True))
        return Roster(
            download,
            rows={name: [sheet.students[at] for at in own] for name, own in indexes.items()},
            absent=absent,
            logins={name: sheet.logins[own[0]] for name, own in indexes.items() if len(own) == 1},
            members={name: [self.people[at] for at in own] for name, own in indexes.items()},
        )

    def whole_roster(self) -> Roster:
        """Return the roster with each student under the LMS's own identifier."""
        rows = {
            person.key: [row] for person, row in zip(self.people, self.sheet.students, strict=True)
        }
        return Roster("folder", rows, [], {}, {person.key: [person] for person in self.people})


def _read_text_file(path: Path) -> bytes:
    if path.is_dir():
        raise Refused("is a folder, not a file")
    if path.stat().st_size > MAX_GRADEBOOK_BYTES:
        raise Refused(f"is larger than {MAX_GRADEBOOK_BYTES >> 20} MB. Download fewer columns")
    data = path.read_bytes()
    if not data.strip():
        raise Refused("is empty")
    kind = kind_of(data)
    if kind == ZIP:
        with suppress(Refused), walk(data, 10_000) as members:
            kind = kind_of_zip({member.path for member in members}) or ZIP
    elif kind and "Office" in kind:
        kind = "a binary Excel workbook or other Office document"
    if kind:
        raise Refused(f"is {kind}. Give the file as the LMS wrote it, or save it as CSV")
    return data


def _find_header(data: bytes, for_a_term: bool) -> tuple[Lms, CsvTable, CsvRow]:
    try:
        tables = [CsvTable(data, delimiter) for delimiter in DELIMITERS]
    except UnicodeError:
        raise Refused("is cut short or damaged. Download it again") from None
    starts = [(table, list(islice(table.rows(), _ROWS_ABOVE_HEADER + 1))) for table in tables]
    found = [(lms, table, row) for table, rows in starts for row in rows if (lms := lms_of(row))]
    if for_a_term:
        exports = [(table, row) for table, rows in starts for row in rows if is_moodles_export(row)]
        found = [("moodle", *export) for export in exports] or found
    found = found or [
        ("moodle", table, header)
        for table, rows in starts
        for header, row in pairwise(rows[:2])
        if len(header.values) >= 8 and looks_like_participant(row)
    ]
    if not found:
        raise Refused(
            "has none of the known headers: Username (Blackboard's Grade Center), Student and ID "
            "(Canvas's export), Identifier (Moodle's grading worksheet, from the assignment's "
            "own page) or End-of-Line Indicator (Brightspace's export)"
        )
    # A wrong delimiter can leave a header recognisable, but in fewer pieces.
    return max(found, key=lambda candidate: len(candidate[2].values))


def _check_shape(header: CsvRow, rows: list[CsvRow]) -> None:
    for row in [header, *rows]:
        if row.has_stray_quote:
            raise Refused(f"has a quotation mark that is never closed, on line {row.line}")
        if any(row.values[len(header.values) :]):
            raise Refused(
                f"has more cells on line {row.line} than in its header, so a grade could land "
                "in the wrong column. Download it again"
            )
