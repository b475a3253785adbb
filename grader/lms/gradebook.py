"""Fill one column of the instructor's own gradebook download, ready to upload."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import Self

from grader.delimited import DELIMITERS, Row, Table
from grader.errors import InputError
from grader.intake import ZIP, Refused, check_readable, kind_of, kind_of_zip, walk
from grader.lms.columns import (
    CANVAS_DROPS,
    NUMBER,
    Column,
    Sheet,
    lms_of,
    looks_like_participant,
    pick_column,
    read_sheet,
)
from grader.lms.feedback import OURS
from grader.lms.matching import is_a_canvas_group, match
from grader.lms.model import Learner, Lms
from grader.lms.uploading import about_the_gradebook, why_nobody_matches
from grader.printable import printable

MAX_GRADEBOOK_BYTES = 16 * 1024 * 1024

_ROWS_ABOVE_HEADER = 20
_FEEDBACK_COLUMNS = ("Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format")
_EXCUSED = {"ex", "excused", "exempt", "exempted", "n/a"}


@dataclass(frozen=True)
class Filled:
    """The file to upload, the students who are on one side only, and notes for the instructor."""

    data: bytes
    only_in_gradebook: list[str]
    only_in_download: list[str]
    notes: list[str]
    # A table of feedback to upload by itself, where the gradebook has no column for it.
    feedback: list[list[str]]
    # What to know before the upload.
    advice: list[str]


@dataclass(frozen=True)
class Roster:
    """A download's students as the gradebook knows them, and those who are `absent` from it.

    `rows` are by a student's id, and a group has its members'.
    """

    download: Lms
    rows: Mapping[str, list[Row]]
    absent: list[Learner]
    logins: Mapping[str, str]
    # By a student's id, the LMS's own identifier of each of their rows.
    members: Mapping[str, list[str]]


class Gradebook:
    """An LMS's gradebook, checked and with its column chosen."""

    def __init__(
        self, lms: Lms, suffix: str, table: Table, header: Row, sheet: Sheet, column: Column
    ) -> None:
        self.lms = lms
        self.suffix = suffix
        self.column = column.header
        self._table, self._header, self._sheet, self._column = table, header, sheet, column
        self._maximum = _maximum(column)

    @classmethod
    def open(cls, path: Path, column: str | None = None) -> Self:
        """Raises InputError, or UnclearColumn, for anything that would stop `filled`."""
        check_readable(path)
        try:
            lms, table, header = _find_header(_read_text_file(path))
            rows = [row for row in table.rows() if row.line > header.line and any(row.values)]
            _check_shape(header, rows)
            sheet = read_sheet(lms, header, [row for row in rows if row.values != header.values])
            if not any(sheet.keys[0]):
                raise Refused("lists no students")
        except Refused as refusal:
            raise InputError(f"The gradebook {printable(str(path))} {refusal}.") from None
        chosen = pick_column(sheet.columns, column)
        if lms == "canvas" and (words := CANVAS_DROPS.search(chosen.header)):
            raise InputError(
                f'Canvas ignores, on import, any column with "{words[0]}" in its header, so no'
                f' grade would arrive in "{chosen.title}". Rename the assignment in Canvas, and'
                " export the gradebook again."
            )
        return cls(lms, path.suffix or ".csv", table, header, sheet, chosen)

    def roster(self, download: Lms, students: Sequence[Learner]) -> Roster:
        """Raises InputError where a grade could reach the wrong student."""
        sheet = self._sheet
        indexes, ids = match(sheet, self.lms, download, students)
        taken = {index for own in indexes.values() for index in own}
        known, absent = {it.id for it in students}, []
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
            members={name: [sheet.keys[0][at] for at in own] for name, own in indexes.items()},
        )

    def filled(
        self,
        roster: Roster,
        students: Sequence[Learner],
        scores: Mapping[str, float | None],
        max_score: Decimal | int,
        feedback: Mapping[str, str] = {},
    ) -> Filled:
        """Write the scores, by student id. Without a score, a cell stays exactly as it was.

        Blackboard takes the `feedback` too.
        """
        claims = Counter(row.line for it in students for row in roster.rows.get(it.id, ()))
        scale = self._maximum / max_score if self._maximum else Decimal(1)
        point = self._decimal_point()
        notes = self._column_notes(max_score) + self._import_notes()
        values, zeros = {}, []
        sheet = self._sheet
        people = zip(sheet.students, sheet.keys[0], sheet.names, strict=True)
        names = {row.line: f"{name} ({key})".strip() for row, key, name in people}
        told: list[tuple[Row, str]] = []
        for student in students:
            score = scores.get(student.id)
            for row in roster.rows.get(student.id, ()):
                if student.id in feedback and claims[row.line] == 1:
                    told.append((row, feedback[student.id]))
                if score is None:
                    continue
                old, new = row[self._column.index], _rounded(Decimal(str(score)) * scale)
                if claims[row.line] > 1:
                    notes.append(f"{student.id}: not written; two submissions fit this row.")
                elif old.casefold() in _EXCUSED:
                    notes.append(f"{student.id}: not written; the cell says {old}.")
                elif row.line in self._sheet.locked:
                    notes.append(f"{student.id}: not written; the grade is locked in Moodle.")
                elif (was := _number(old)) != new:
                    values[row.line] = f"{new:f}".replace(".", point)
                    if was is not None:
                        notes.append(f"{student.id}: {values[row.line]} replaces {old}.")
                    if not new:
                        zeros.append(names[row.line] + (f", who has {old}" if was else ""))
        if self.lms == roster.download == "canvas":
            notes += self._about_groups(roster, students)
        keyed = zip(self._sheet.keys[0], self._sheet.students, strict=True)
        only_in_gradebook = sorted({key for key, row in keyed if key and row.line not in claims})
        only_in_download = sorted(it.id for it in students if it.id not in roster.rows)
        if students and not claims:
            notes.append(why_nobody_matches(roster.download, students))
        cells = {line: {self._column.index: value} for line, value in values.items()}
        apart = self._add_feedback(cells, told, notes) if self.lms == "blackboard" and told else []
        data = self._with(cells)
        penalised = any(it.days_late and scores.get(it.id) is not None for it in students)
        advice = about_the_gradebook(self.lms, self._sheet, self._column, zeros, penalised)
        return Filled(data, only_in_gradebook, only_in_download, notes, apart, list(advice))

    def _about_groups(self, roster: Roster, students: Sequence[Learner]) -> list[str]:
        lines = (row.line for row in self._sheet.students)
        names = dict(zip(lines, self._sheet.names, strict=True))
        groups = [
            f"{student.name} ({names[row.line]})"
            for student in students
            for row in roster.rows.get(student.id, ())
            if not student.absent and is_a_canvas_group(student, names[row.line])
        ]
        note = (
            "This looks like group work. Canvas's download names one member of each group, so only"
            " that row is filled. After the import, check that the other members have the grade"
            f" too: {', '.join(groups)}"
        )
        return [note] if groups and roster.absent else []

    def _with(self, cells: Mapping[int, Mapping[int, str]]) -> bytes:
        """The file from its header on, with these values by their row's line and their column."""
        changed: dict[int, list[str]] = {line: [] for line in range(self._header.line)}
        for row in self._sheet.students:
            changed[row.line] = self._table.filled(row.written, cells.get(row.line, {}))
        return self._table.rewritten(changed)

    def _add_feedback(
        self, cells: dict[int, dict[int, str]], told: list[tuple[Row, str]], notes: list[str]
    ) -> list[list[str]]:
        """Into the columns after the grade's; if the download lacks them, into a table apart."""
        grade = self._column.index
        following = self._header.values[grade + 1 : grade + 1 + len(_FEEDBACK_COLUMNS)]
        own = takewhile(_FEEDBACK_COLUMNS.__contains__, following)
        place = {name: at for at, name in enumerate(own, grade + 1)}
        logins = dict(
            zip((row.line for row in self._sheet.students), self._sheet.logins, strict=True)
        )
        if "Feedback to Learner" not in place:
            grades = {row.line: cells.get(row.line, {}).get(grade, row[grade]) for row, _ in told}
            rows = [
                [logins[row.line], grades[row.line], "", "", text, "HTML"] for row, text in told
            ]
            return [["Username", self._column.header, *_FEEDBACK_COLUMNS], *rows]
        for row, text in told:
            if (old := row[place["Feedback to Learner"]]) and not old.startswith(OURS):
                notes.append(f"{logins[row.line]}: the feedback that is already there was kept.")
                continue
            new = {"Feedback to Learner": text, "Feedback Format": "HTML"}
            cells.setdefault(row.line, {}).update({place[it]: new[it] for it in new if it in place})
        return []

    def _decimal_point(self) -> str:
        """The file's own, as its grades show it; failing that, a comma goes with semicolons."""
        columns = self._sheet.columns
        cells = [row[column.index] for column in columns for row in self._sheet.students]
        for text in cells + [column.maximum for column in columns]:
            if NUMBER.fullmatch(text) and _number(text) is not None and not text.isdigit():
                return max(".,", key=text.rfind)
        return "," if self._table.delimiter == ";" else "."

    def _import_notes(self) -> list[str]:
        """What would make the LMS turn the file away, or pass over a grade."""
        table, notes = self._table, list(self._sheet.notes)
        separators = {"canvas": ",;", "moodle": ","}.get(self.lms)
        if separators and not (table.is_utf8 and table.delimiter in separators):
            notes.append(
                f"{self.lms.title()} expects UTF-8 with commas, and this gradebook was saved in"
                " another form. Give the file as it was exported, or the upload may fail."
            )
        if self.lms == "canvas" and not self._column.id:
            notes.append(
                f'"{self._column.title}" has no id, so Canvas will ask which assignment it is.'
            )
        if self.lms == "canvas" and "Section" not in self._header.values:
            notes.append("Canvas refuses a gradebook without its Section column. Export it again.")
        return notes

    def _column_notes(self, max_score: Decimal | int) -> list[str]:
        title, notes = self._column.title, []
        if self._maximum is None:
            notes.append(f'"{title}" gives no maximum, so scores are written out of {max_score}.')
        elif self._maximum != max_score:
            notes.append(
                f'"{title}" is out of {self._maximum:f}: scores are scaled from {max_score}.'
            )
        if self._column.display.casefold() not in ("", "score", "points", "percentage"):
            notes.append(f'"{title}" is shown as {self._column.display}; points were written.')
        return notes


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


def _find_header(data: bytes) -> tuple[Lms, Table, Row]:
    try:
        tables = [Table(data, delimiter) for delimiter in DELIMITERS]
    except UnicodeError:
        raise Refused("is cut short or damaged. Download it again") from None
    starts = [(table, list(islice(table.rows(), _ROWS_ABOVE_HEADER + 1))) for table in tables]
    found = [(lms, table, row) for table, rows in starts for row in rows if (lms := lms_of(row))]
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


def _check_shape(header: Row, rows: list[Row]) -> None:
    for row in [header, *rows]:
        if row.has_stray_quote:
            raise Refused(f"has a quotation mark that is never closed, on line {row.line}")
        if any(row.values[len(header.values) :]):
            raise Refused(
                f"has more cells on line {row.line} than in its header, so a grade could land "
                "in the wrong column. Download it again"
            )


def _number(text: str) -> Decimal | None:
    """None for words, and for 1,000, which could be one or a thousand."""
    if not NUMBER.fullmatch(text) or len(text) > 20 or re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        return None
    *whole, fraction = re.split("[.,]", text)
    return Decimal("".join(whole) + "." + fraction if whole else fraction).normalize()


def _rounded(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP).normalize()


def _maximum(column: Column) -> Decimal | None:
    if not column.maximum:
        return None
    maximum = _number(column.maximum)
    if maximum is None:
        raise InputError(
            f'The maximum of "{column.title}" is {column.maximum!r}, which is not clearly one '
            "number. Write it in plain digits, such as 1000 or 4.5."
        )
    if maximum == 0:
        raise InputError(
            f'"{column.title}" is worth 0 points, so every score would scale to 0. Give it the '
            "points that full marks earn, and download the gradebook again. For extra credit, "
            "set it back to 0 after the upload."
        )
    if column.display.casefold() == "percentage" and maximum != 100:
        raise InputError(
            f'"{column.title}" is out of {maximum:f} but shown as a percentage, so an upload could '
            "be read either way. Show it as a score, and download the gradebook again."
        )
    return maximum
