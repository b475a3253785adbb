"""Fill one column of the instructor's own gradebook download, with advice on uploading it."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from itertools import takewhile
from pathlib import Path
from typing import Self

from grader.classroom.delimited import CsvRow
from grader.classroom.lms.columns import (
    CANVAS_DROPS,
    NUMBER,
    Column,
    GradebookSheet,
    pick_column,
)
from grader.classroom.lms.feedback import OURS
from grader.classroom.lms.matching import is_a_canvas_group
from grader.classroom.lms.model import Learner, Lms
from grader.classroom.lms.roll import Roll, Roster
from grader.core.errors import InputError


def about_the_gradebook(
    lms: Lms, sheet: GradebookSheet, column: Column, zeros: Sequence[str], penalised: bool
) -> Iterator[str]:
    """Yield what to know before the gradebook is uploaded.

    `zeros` are the students who get a 0. `penalised` says that late work lost points.
    """
    if lms == "moodle":
        yield (
            "In Moodle, upload the worksheet first and feedback.zip after it. Moodle skips each row"
            " that changed after the worksheet was downloaded, and uploading feedback changes it."
            " For a later upload, download a new worksheet."
        )
        if zeros:
            yield (
                "Moodle skips a 0 in a worksheet, so any earlier grade stays. Enter the 0 by hand"
                f" for: {'; '.join(zeros)}"
            )
    if lms == "canvas" and penalised:
        yield (
            "The scores include the penalties of --late. If the course has a late policy in Canvas,"
            " it would come on top of those: use only one of the two."
        )
    others = [other.title for other in sheet.columns if other is not column]
    if lms in ("canvas", "brightspace") and others:
        yield (
            f'{lms.title()} imports every grade column of the file, such as "{others[0]}", so an'
            " old export puts back grades that have changed since. Fill in a fresh one."
        )
    if lms == "brightspace":
        yield "Brightspace publishes an assignment's grades as soon as they are imported."


def why_nobody_matches(download: Lms, students: Sequence[Learner]) -> str:
    if download == "canvas" and all(student.name == "anon" for student in students):
        return (
            "The download is anonymous, so its ids are in no gradebook. Turn anonymous grading off"
            " in Canvas, and download the submissions again."
        )
    return "No student of the download is in this gradebook. Is it the right file?"


_FEEDBACK_COLUMNS = ("Grading Notes", "Notes Format", "Feedback to Learner", "Feedback Format")
EXCUSED = {"ex", "excused", "exempt", "exempted", "n/a"}


@dataclass(frozen=True)
class Filled:
    """Holds the file to upload, the students who are on one side only, and notes for staff."""

    data: bytes
    only_in_gradebook: list[str]
    only_in_download: list[str]
    notes: list[str]
    # A table of feedback to upload by itself, where the gradebook has no column for it.
    feedback: list[list[str]]
    # What to know before the upload.
    advice: list[str]


class Gradebook:
    """An LMS's gradebook with its column chosen. `maximum` is that column's, if it has one."""

    def __init__(self, roll: Roll, column: str | None) -> None:
        """Raises InputError, or UnclearColumn, for anything that would stop `filled`."""
        chosen = pick_column(roll.sheet.columns, column)
        if roll.lms == "canvas" and (words := CANVAS_DROPS.search(chosen.header)):
            raise InputError(
                f'Canvas ignores, on import, any column with "{words[0]}" in its header, so no'
                f' grade would arrive in "{chosen.title}". Rename the assignment in Canvas, and'
                " export the gradebook again."
            )
        self.roll, self.lms, self.suffix = roll, roll.lms, roll.path.suffix or ".csv"
        self.column, self.maximum = chosen.header, _maximum(chosen)
        self._table, self._header, self._sheet = roll.table, roll.header, roll.sheet
        self._column = chosen

    @classmethod
    def open(cls, path: Path, column: str | None = None) -> Self:
        return cls(Roll(path), column)

    def roster(self, download: Lms, students: Sequence[Learner]) -> Roster:
        return self.roll.roster(download, students)

    def excused(self, roster: Roster) -> list[str]:
        """Return the ids of those whose cell has the LMS's mark. A group needs it in all."""
        return [
            name
            for name, rows in roster.rows.items()
            if all(row[self._column.index].casefold() in EXCUSED for row in rows)
        ]

    def filled(
        self,
        roster: Roster,
        students: Sequence[Learner],
        scores: Mapping[str, float | None],
        max_score: Decimal | int,
        feedback: Mapping[str, str] = {},
        excused: Collection[str] = (),
    ) -> Filled:
        """Write the scores, by student id. Without a score, a cell stays exactly as it was.

        Blackboard takes the `feedback` too, and only Canvas a mark for the `excused`.
        """
        claims = Counter(
            row.line for learner in students for row in roster.rows.get(learner.id, ())
        )
        point = self._decimal_point()
        notes = self._column_notes(max_score) + self._import_notes()
        values, zeros = {}, []
        people = zip(self._sheet.students, self.roll.people, strict=True)
        names = {row.line: f"{person.name} ({person.key})".strip() for row, person in people}
        row_feedback: list[tuple[CsvRow, str]] = []
        for student in students:
            score = scores.get(student.id)
            for row in roster.rows.get(student.id, ()):
                if student.id in feedback and claims[row.line] == 1:
                    row_feedback.append((row, feedback[student.id]))
                old = row[self._column.index]
                if student.id in excused and old.casefold() not in EXCUSED:
                    if self.lms == "canvas":
                        values[row.line] = "EX"
                    else:
                        notes.append(f"{student.id}: excuse them in the LMS; no upload can.")
                if score is None:
                    continue
                new = scaled(score, max_score, self.maximum)
                if claims[row.line] > 1:
                    notes.append(f"{student.id}: not written; two submissions fit this row.")
                elif old.casefold() in EXCUSED:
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
        only_in_download = sorted(
            learner.id for learner in students if learner.id not in roster.rows
        )
        if students and not claims:
            notes.append(why_nobody_matches(roster.download, students))
        cells = {line: {self._column.index: value} for line, value in values.items()}
        apart = (
            self._add_feedback(cells, row_feedback, notes)
            if self.lms == "blackboard" and row_feedback
            else []
        )
        data = self._with_cells(cells)
        penalised = any(
            learner.days_late and scores.get(learner.id) is not None for learner in students
        )
        advice = about_the_gradebook(self.lms, self._sheet, self._column, zeros, penalised)
        if self.roll.is_an_export:
            advice = iter(['In Moodle, import it under Grades, and match by "Email address".'])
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

    def _with_cells(self, cells: Mapping[int, Mapping[int, str]]) -> bytes:
        """Return the file from its header on, with these values by their row's line and column."""
        changed: dict[int, list[str]] = {line: [] for line in range(self._header.line)}
        for row in self._sheet.students:
            changed[row.line] = self._table.filled(row.written, cells.get(row.line, {}))
        return self._table.rewritten(changed)

    def _add_feedback(
        self,
        cells: dict[int, dict[int, str]],
        row_feedback: list[tuple[CsvRow, str]],
        notes: list[str],
    ) -> list[list[str]]:
        """Put feedback in the columns after the grade's, or if there are none, return a table."""
        grade = self._column.index
        following = self._header.values[grade + 1 : grade + 1 + len(_FEEDBACK_COLUMNS)]
        own = takewhile(_FEEDBACK_COLUMNS.__contains__, following)
        place = {name: at for at, name in enumerate(own, grade + 1)}
        logins = dict(
            zip((row.line for row in self._sheet.students), self._sheet.logins, strict=True)
        )
        if "Feedback to Learner" not in place:
            grades = {
                row.line: cells.get(row.line, {}).get(grade, row[grade]) for row, _ in row_feedback
            }
            rows = [
                [logins[row.line], grades[row.line], "", "", text, "HTML"]
                for row, text in row_feedback
            ]
            return [["Username", self._column.header, *_FEEDBACK_COLUMNS], *rows]
        for row, text in row_feedback:
            if (old := row[place["Feedback to Learner"]]) and not old.startswith(OURS):
                notes.append(f"{logins[row.line]}: the feedback that is already there was kept.")
                continue
            new = {"Feedback to Learner": text, "Feedback Format": "HTML"}
            cells.setdefault(row.line, {}).update(
                {place[name]: new[name] for name in new if name in place}
            )
        return []

    def _decimal_point(self) -> str:
        """Return the point that the file's grades use. Failing that, a comma suits semicolons."""
        columns = self._sheet.columns
        cells = [row[column.index] for column in columns for row in self._sheet.students]
        for text in cells + [column.maximum for column in columns]:
            if NUMBER.fullmatch(text) and _number(text) is not None and not text.isdigit():
                return max(".,", key=text.rfind)
        return "," if self._table.delimiter == ";" else "."

    def _import_notes(self) -> list[str]:
        """Say what would make the LMS turn the file away, or pass over a grade."""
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
        if self.maximum is None:
            notes.append(f'"{title}" gives no maximum, so scores are written out of {max_score}.')
        elif self.maximum != max_score:
            notes.append(
                f'"{title}" is out of {self.maximum:f}: scores are scaled from {max_score}.'
            )
        if self._column.display.casefold() not in ("", "score", "points", "percentage"):
            notes.append(f'"{title}" is shown as {self._column.display}; points were written.')
        return notes


def _number(text: str) -> Decimal | None:
    """Read a number. Return None for words, and for 1,000, which could be one or a thousand."""
    if not NUMBER.fullmatch(text) or len(text) > 20 or re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        return None
    *whole, fraction = re.split("[.,]", text)
    return Decimal("".join(whole) + "." + fraction if whole else fraction).normalize()


def scaled(score: Decimal | float, most: Decimal | int, maximum: Decimal | None) -> Decimal:
    """Return a score out of `most` points as a column with that `maximum` gets it."""
    value = Decimal(str(score)) * (maximum / most if maximum and most else 1)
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
