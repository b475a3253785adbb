"""What people mark by hand: the rubric, and each marker's file."""

import re
from collections.abc import Container, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from grader.authoring.checks_file import Manual
from grader.classroom.instructor.sheet import Names, Row, Sheet, exact, figure
from grader.printable import printable

_VERSION = re.compile(r"f-[0-9a-f]{8}", re.IGNORECASE)


class Item(NamedTuple):
    name: str
    points: Decimal
    description: str


class Mark(NamedTuple):
    """One row of a marker's file. Without `points`, it is only a comment.

    `file` is the version of the student's work that it is for.
    """

    marker: str
    item: str
    points: str
    comment: str
    file: str = ""


class Marked(NamedTuple):
    """One item of one student, with what each marker gave it: for this file, and for `others`."""

    item: Item
    marks: Sequence[Mark] = ()
    others: Sequence[Mark] = ()

    @property
    def points(self) -> Decimal | None:
        return next((Decimal(it.points) for it in self.marks if it.points), None)

    @property
    def offered(self) -> str:
        """The points that another file got, while this one has none."""
        earlier = (it.points for it in self.others if self.points is None)
        return next(filter(None, earlier), "")

    @property
    def comments(self) -> list[str]:
        return list(dict.fromkeys(it.comment for it in self.marks if it.comment))

    def for_files(self, versions: Container[str]) -> "Marked":
        own = [it for it in self.marks if not it.file or it.file in versions]
        return Marked(self.item, own, [it for it in self.marks if it not in own])


class Seen(NamedTuple):
    """What the last run had of a student: the version of their work that counted, and the marks."""

    version: str = ""
    marks: Sequence[Mark] = ()


class Rubric:
    def __init__(self, sheet: Sheet, manual: Sequence[Manual] = ()) -> None:
        """`manual` are the assignment's own items. A row with the name of one changes it."""
        self.items = {it.item: Item(it.item, exact(it.points), it.description) for it in manual}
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
        self.points = sum((it.points for it in self.items.values()), Decimal(0))
        self.names = Names(list(self.items), "item", sheet.path.name)


class Marks:
    """A new mark is for the work that the last run showed, and stays with that."""

    def __init__(
        self, rubric: Rubric, sheets: Sequence[Sheet], students: Names, seen: Mapping[str, Seen]
    ) -> None:
        self._rubric = rubric
        self.by_student: dict[str, list[Mark]] = {}
        rows: dict[tuple[str, Mark], int] = {}
        for sheet in sheets:
            for row in sheet.rows:
                student, mark = students.named_in(sheet, row), self._mark(sheet, row)
                if not mark.file:
                    mark = mark._replace(file=self._file_of(mark, seen.get(student, Seen())))
                given = self.by_student.setdefault(student, [])
                for other in (it for it in given if _disagree(mark, it)):
                    said = f"gives {student} {mark.points} for {mark.item}, but"
                    raise sheet.error(
                        row.number,
                        f"it {said} row {rows[student, other]} of marks/{other.marker}.csv gives"
                        f" {other.points}. Keep one.",
                        f"{mark.marker} {said} {other.marker} gives {other.points}. Keep one.",
                    )
                given.append(mark)
                rows[student, mark] = row.number

    def of(self, student: str) -> list[Marked]:
        given = self.by_student.get(student, ())
        return [
            Marked(item, [it for it in given if it.item == name])
            for name, item in self._rubric.items.items()
        ]

    def _mark(self, sheet: Sheet, row: Row) -> Mark:
        item = self._rubric.names.named_in(sheet, row)
        points, most = sheet.number(row, "points", "3 or 2.5"), self._rubric.items[item].points
        if points is not None and not 0 <= points <= most:
            cause = f"{item} has 0 to {figure(most)} points, not {figure(points)}."
            raise sheet.error(row.number, cause)
        # A marker's own column of that name may hold anything.
        file = row.cells["file"].lower() if _VERSION.fullmatch(row.cells["file"]) else ""
        return Mark(sheet.path.stem, item, figure(points), sheet.comment(row), file)

    def _file_of(self, mark: Mark, seen: Seen) -> str:
        """The marker's file or the item may have been renamed since."""
        same = [
            it
            for it in seen.marks
            if it.points == mark.points
            and (it.item == mark.item or it.item not in self._rubric.items)
        ]
        same.sort(key=lambda it: (it.item != mark.item, it.marker != mark.marker))
        return same[0].file if same else seen.version


def version_of(digest: str) -> str:
    """The short name of a student's work. No spreadsheet takes it for a number."""
    return digest and f"f-{digest[:8]}"


def _disagree(one: Mark, other: Mark) -> bool:
    is_one_thing = one.item == other.item and len({one.file, other.file} - {""}) < 2
    return is_one_thing and len({one.points, other.points} - {""}) > 1
