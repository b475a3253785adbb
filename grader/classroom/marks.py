"""What people mark by hand: the rubric, and each marker's file."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from grader.authoring.checks_file import Manual
from grader.classroom.sheet import Names, Sheet, exact, figure
from grader.printable import printable


class Item(NamedTuple):
    name: str
    points: Decimal
    description: str


class Mark(NamedTuple):
    """One row of a marker's file. Without `points`, it is only a comment."""

    marker: str
    row: int
    points: Decimal | None
    comment: str


class Marked(NamedTuple):
    """One item of one student, with what each marker gave it."""

    item: Item
    marks: Sequence[Mark] = ()

    @property
    def points(self) -> Decimal | None:
        return next((it.points for it in self.marks if it.points is not None), None)

    @property
    def comments(self) -> list[str]:
        return list(dict.fromkeys(it.comment for it in self.marks if it.comment))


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
                raise sheet.error(row.number, f"the item {name} is also in row {first}. Keep one.")
            if name.casefold().rstrip(":") in ("total", "sum"):
                raise sheet.error(row.number, f"{name} would count as one more item. Take it out.")
            self.items[name] = Item(printable(name), points, description)
        self.points = sum((it.points for it in self.items.values()), Decimal(0))
        self.names = Names(list(self.items), "item", sheet.path.name)


class Marks:
    def __init__(self, rubric: Rubric, sheets: Sequence[Sheet], students: Names) -> None:
        self._rubric = rubric
        self._given: dict[tuple[str, str], list[Mark]] = {}
        for sheet in sheets:
            for row in sheet.rows:
                student, item = students.named_in(sheet, row), rubric.names.named_in(sheet, row)
                points, most = sheet.number(row, "points", "3 or 2.5"), rubric.items[item].points
                if points is not None and not 0 <= points <= most:
                    cause = f"{item} has 0 to {figure(most)} points, not {figure(points)}."
                    raise sheet.error(row.number, cause)
                given = self._given.setdefault((student, item), [])
                for other in given if points is not None else ():
                    if other.points not in (None, points):
                        raise sheet.error(
                            row.number,
                            f"it gives {student} {figure(points)} for {item}, but row {other.row}"
                            f" of marks/{other.marker}.csv gives {figure(other.points)}. Keep one.",
                        )
                given.append(Mark(sheet.path.stem, row.number, points, sheet.comment(row)))

    def of(self, student: str) -> list[Marked]:
        items = self._rubric.items.items()
        return [Marked(item, self._given.get((student, name), ())) for name, item in items]
