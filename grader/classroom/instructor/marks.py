"""Reads what people mark by hand: the rubric, and each marker's file."""

import re
from collections.abc import Container, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from grader.assignment.checks_file import Manual
from grader.classroom.instructor.sheet import Names, Sheet, SheetRow, exact, figure
from grader.core.printable import printable

_LINES = re.compile(
    r"'?(?:lines? *)?(\d{1,6})(?: *(?:[-\u2013\u2014]|to) *(\d{1,6}))?"
    r"(?: +(?:of|in) +(.+))?",
    re.IGNORECASE,
)


class Lines(NamedTuple):
    """A range of lines in a student's work, in words that no spreadsheet takes for a date.

    `section` is a file's path or "cell 3". It is empty for a program of one file.
    """

    first: int
    last: int
    section: str = ""

    def __str__(self) -> str:
        numbers = (
            f"lines {self.first}-{self.last}" if self.last > self.first else f"line {self.last}"
        )
        return f"{numbers} of {self.section}" if self.section else numbers


def lines_in(text: str) -> Lines | None:
    """Read "line 3", "3-5" or "lines 3-5 of shapes.py". Return None for anything else."""
    if not (match := _LINES.fullmatch(text.replace("\xa0", " "))):
        return None
    first, last = int(match[1]), int(match[2] or match[1])
    return Lines(first, last, match[3] or "") if 1 <= first <= last else None


_VERSION = re.compile(r"f-[0-9a-f]{8}", re.IGNORECASE)


class Item(NamedTuple):
    name: str
    points: Decimal
    description: str


class Mark(NamedTuple):
    """Holds one row of a marker's file. Without `points`, it is only a comment.

    `file` is the version of the student's work that it is for. A comment `on_lines` needs no item,
    and its points are those that it takes off one.
    """

    marker: str
    item: str
    points: str
    comment: str
    file: str = ""
    on_lines: str = ""

    @property
    def lines(self) -> Lines:
        lines = lines_in(self.on_lines)
        assert lines
        return lines


class Marked(NamedTuple):
    """Holds what each marker gave one student for one item: for this file, and for `others`."""

    item: Item
    marks: Sequence[Mark] = ()
    others: Sequence[Mark] = ()

    @property
    def points(self) -> Decimal | None:
        """Return the item's own mark, or else what the comments on lines leave of its points."""
        if self.own_points is None and self.taken_off:
            return max(Decimal(0), self.item.points - self.taken_off)
        return self.own_points

    @property
    def own_points(self) -> Decimal | None:
        given = (mark.points for mark in self.marks if mark.points and not mark.on_lines)
        return next(map(Decimal, given), None)

    @property
    def taken_off(self) -> Decimal:
        """Return what the comments on lines take off. Those on two attempts are never added up."""
        costly = [mark for mark in self.marks if mark.on_lines and mark.points]
        points = (-Decimal(mark.points) for mark in costly if mark.file == costly[-1].file)
        return sum(points, Decimal(0))

    @property
    def offered(self) -> str:
        """Return the points that another file got, while this one has none."""
        return figure(Marked(self.item, self.others).points) if self.points is None else ""

    @property
    def comments(self) -> list[str]:
        said = (mark.comment for mark in self.marks if mark.comment and not mark.on_lines)
        return list(dict.fromkeys(said))

    def for_files(self, versions: Container[str]) -> "Marked":
        own = [mark for mark in self.marks if not mark.file or mark.file in versions]
        return Marked(self.item, own, [mark for mark in self.marks if mark not in own])


class Seen(NamedTuple):
    """Holds the version of a student's work that counted in the last run, and its marks."""

    version: str = ""
    marks: Sequence[Mark] = ()


class Rubric:
    def __init__(self, sheet: Sheet, manual: Sequence[Manual] = ()) -> None:
        """`manual` are the assignment's own items. A row with the name of one changes it."""
        self.items = {
            question.item: Item(question.item, exact(question.points), question.description)
            for question in manual
        }
        own = {name.casefold(): item for name, item in self.items.items()}
        rows: dict[str, int] = {}
        for row in sheet.rows:
            name, points = sheet.name(row, "item"), sheet.number(row, "points", "5 or 2.5")
            description = sheet.comment(row, "description")
            if item := own.get(name.casefold()):
                name, description = item.name, description or item.description
                points = item.points if points is None else points
            if points is None or points < 0:
                raise sheet.error(row.number, f"{name} needs its most points: 0 or more.")
            if (first := rows.setdefault(name.casefold(), row.number)) != row.number:
                cause = f"the item {name} is also in row {first}. Keep one."
                raise sheet.error(row.number, cause, f"there is already an item {name}.")
            if name.casefold().rstrip(":") in ("total", "sum"):
                raise sheet.error(row.number, f"{name} would count as one more item. Take it out.")
            self.items[name] = Item(printable(name), points, description)
        self.points = sum((listed.points for listed in self.items.values()), Decimal(0))
        self.names = Names(list(self.items), "item", sheet.path.name)


class Marks:
    """Holds all marks. A new one is for the work that the last run showed, and stays with that."""

    def __init__(
        self, rubric: Rubric, sheets: Sequence[Sheet], students: Names, seen: Mapping[str, Seen]
    ) -> None:
        self._rubric = rubric
        self.by_student: dict[str, list[Mark]] = {}
        # Where each student's mark is written.
        self.rows: dict[tuple[str, Mark], tuple[Sheet, int]] = {}
        for sheet in sheets:
            for row in sheet.rows:
                student, mark = students.named_in(sheet, row), self._mark(sheet, row)
                if not mark.file:
                    mark = mark._replace(file=self._file_of(mark, seen.get(student, Seen())))
                given = self.by_student.setdefault(student, [])
                for other in (earlier for earlier in given if _disagree(mark, earlier)):
                    said = f"gives {student} {mark.points} for {mark.item}, but"
                    raise sheet.error(
                        row.number,
                        f"it {said} row {self.rows[student, other][1]} of"
                        f" marks/{other.marker}.csv gives {other.points}. Keep one.",
                        f"{mark.marker} {said} {other.marker} gives {other.points}. Keep one.",
                    )
                for other in given if mark.on_lines else ():
                    if other._replace(marker=mark.marker) == mark:
                        raise sheet.error(
                            row.number,
                            f"the same comment is in row {self.rows[student, other][1]} of"
                            f" marks/{other.marker}.csv. Keep one.",
                            f"that comment is already on {mark.on_lines}.",
                        )
                given.append(mark)
                self.rows[student, mark] = sheet, row.number

    def on_lines(self, student: str, version: str) -> list[Mark]:
        """Return the comments on the lines of one version of a student's work."""
        given = self.by_student.get(student, ())
        return [mark for mark in given if mark.on_lines and mark.file in ("", version)]

    def of(self, student: str) -> list[Marked]:
        given = self.by_student.get(student, ())
        return [
            Marked(item, [mark for mark in given if mark.item == name])
            for name, item in self._rubric.items.items()
        ]

    def _mark(self, sheet: Sheet, row: SheetRow) -> Mark:
        # A marker's own column of that name may hold anything.
        file = row.cells["file"].lower() if _VERSION.fullmatch(row.cells["file"]) else ""
        if row.cells["on_lines"]:
            return self._comment_on_lines(sheet, row, file)
        item = self._rubric.names.named_in(sheet, row)
        points, most = sheet.number(row, "points", "3 or 2.5"), self._rubric.items[item].points
        if points is not None and not 0 <= points <= most:
            cause = f"{item} has 0 to {figure(most)} points, not {figure(points)}."
            raise sheet.error(row.number, cause)
        return Mark(sheet.path.stem, item, figure(points), sheet.comment(row), file)

    def _comment_on_lines(self, sheet: Sheet, row: SheetRow, file: str) -> Mark:
        if not (lines := lines_in(text := row.cells["on_lines"])):
            like = "line 3, lines 3-5 of shapes.py or line 2 of cell 4"
            raise sheet.error(row.number, f"{text!r} under on_lines is not like {like}.")
        if not (comment := sheet.comment(row)):
            raise sheet.error(row.number, f"the comment on {lines} is empty.")
        item = self._rubric.names.named_in(sheet, row) if row.cells["item"] else ""
        points = sheet.number(row, "points", "-1 or -0.5")
        if points and not item:
            raise sheet.error(row.number, "name the rubric's item that the points come off.")
        if points and not -(most := self._rubric.items[item].points) <= points < 0:
            cause = f"a comment on lines takes points off {item}: from -{figure(most)} to 0"
            raise sheet.error(row.number, f"{cause}, not {figure(points)}.")
        return Mark(sheet.path.stem, item, figure(points or None), comment, file, str(lines))

    def _file_of(self, mark: Mark, seen: Seen) -> str:
        """Return the version that a mark is for, even if its item or marker was since renamed."""
        same = [
            earlier
            for earlier in seen.marks
            if earlier.on_lines == mark.on_lines
            and (
                earlier.comment == mark.comment if mark.on_lines else earlier.points == mark.points
            )
            and (earlier.item == mark.item or earlier.item not in self._rubric.items)
        ]
        same.sort(key=lambda earlier: (earlier.item != mark.item, earlier.marker != mark.marker))
        return same[0].file if same else seen.version


def version_of(digest: str) -> str:
    """Return the short name of a student's work, which no spreadsheet takes for a number."""
    return digest and f"f-{digest[:8]}"


def _disagree(one: Mark, other: Mark) -> bool:
    if one.on_lines or other.on_lines:
        return False
    is_one_thing = one.item == other.item and len({one.file, other.file} - {""}) < 2
    return is_one_thing and len({one.points, other.points} - {""}) > 1
