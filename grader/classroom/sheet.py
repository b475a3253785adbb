"""A table that people own, as a spreadsheet saves it or a person types it."""

import csv
import difflib
import io
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from grader.errors import InputError
from grader.intake import decode
from grader.printable import in_figures, printable
from grader.record import total

MAX_COMMENT = 5000
_NUMBER = re.compile(r"[-+]? ?(\d{1,6}([.,]\d{1,2}0*)?|[.,]\d{1,2})")
# Where a spreadsheet would start a formula. After a semicolon too, which starts a new cell where
# Excel uses decimal commas.
_FORMULA = r"(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])"


def guarded(text: str) -> str:
    """As a cell that no spreadsheet runs."""
    return re.sub(f"(^|;){_FORMULA}", r"\1'", text)


def unguarded(cell: str) -> str:
    return re.sub(f"(^|;)'{_FORMULA}", r"\1", cell)


class Row(NamedTuple):
    """`number` counts from 1, as a spreadsheet does. `cells` has each of the sheet's columns."""

    number: int
    cells: dict[str, str]


class Sheet:
    """`grid` has every row as it stands, and `lines` the text of each. `start` is the header's."""

    def __init__(self, path: Path, columns: Sequence[str], data: bytes) -> None:
        self.path = path
        self.columns = columns
        self.data = data
        self.separator, self.start, self.grid, self.lines = self._split(decode(data))
        self.header = [cell.strip().casefold() for cell in self.grid[self.start]]
        self._check_header()
        self.rows = list(self._rows())

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, row {row}: {printable(cause)}")

    def name(self, row: Row, column: str) -> str:
        if not row.cells[column]:
            raise self.error(row.number, f"it names no {column}.")
        return row.cells[column]

    def number(self, row: Row, column: str, like: str = "5, -10 or 2.5") -> Decimal | None:
        text = row.cells[column]
        if not text:
            return None
        if (number := number_in(text)) is None:
            raise self.error(row.number, f"{text!r} under {column} is not a number like {like}.")
        return number

    def comment(self, row: Row, column: str = "comment") -> str:
        text = row.cells[column]
        if len(text) > MAX_COMMENT:
            raise self.error(row.number, f"its {column} is longer than {MAX_COMMENT:,} characters.")
        return "\n".join(printable(line, MAX_COMMENT) for line in text.split("\n"))

    def _split(self, text: str) -> tuple[str, int, list[list[str]], list[str]]:
        """By the first separator that gives a header."""
        source = list(io.StringIO(text))
        for separator in ",;\t|":
            grid: list[list[str]] = []
            lines: list[str] = []
            start, read = None, 0
            reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
            try:
                for row in reader:
                    names = {cell.strip().casefold() for cell in row}
                    if start is None and self.columns[0] in names and len(names - {""}) > 1:
                        start = len(grid)
                    grid.append(row)
                    lines.append("".join(source[read : reader.line_num]))
                    read = reader.line_num
            except csv.Error as error:
                raise self.error(len(grid) + 1, f"{error}.") from None
            if start is not None:
                if text.count('"') % 2 and any("\n" in cell for cell in grid[-1]):
                    raise self.error(len(grid), "a quotation mark is never closed.")
                return separator, start, grid, lines
        raise InputError(f"{self.path} has no header row. It should be: {','.join(self.columns)}")

    def _check_header(self) -> None:
        header, row = self.header, self.start + 1
        for name in filter(None, header):
            near = difflib.get_close_matches(name, self.columns, n=1, cutoff=0.7)
            if name not in self.columns and near and near[0] not in header:
                raise self.error(row, f"the column {name!r} is unknown. Did you mean {near[0]}?")
            if name in self.columns and header.count(name) > 1:
                raise self.error(row, f"there are two columns {name!r}.")

    def _rows(self) -> Iterator[Row]:
        header, blank = self.header, dict.fromkeys(self.columns, "")
        for number, row in enumerate(self.grid[self.start + 1 :], self.start + 2):
            cells = [cell.strip() for cell in row]
            if any(cell for at, cell in enumerate(cells) if not any(header[at : at + 1])):
                raise self.error(
                    number, "it has a cell under no heading. Put a comment with commas in quotes."
                )
            if any(cells) and [cell.casefold() for cell in cells] != header:
                yield Row(number, blank | dict(zip(header, map(unguarded, cells), strict=False)))


def number_in(text: str) -> Decimal | None:
    plain = re.sub("[\u2212\u2013]", "-", text.removeprefix("'").removeprefix("="))
    return Decimal(plain.replace(",", ".").replace(" ", "")) if _NUMBER.fullmatch(plain) else None


def figure(number: Decimal | float | None) -> str:
    """With no more digits than it needs. A share that has no short form is rounded."""
    return "" if number is None else in_figures(float(number) + 0.0)


def exact(points: float) -> Decimal:
    return Decimal(str(total([points])))


class Names:
    """The names that a column may hold, found again after a spreadsheet has been at them."""

    def __init__(self, names: Sequence[str], what: str, where: str) -> None:
        self._names, self._what, self._where = list(names), what, where
        self._exact = set(names)
        self._loose: dict[str, list[str]] = {}
        for name in names:
            self._loose.setdefault(_loosely(name), []).append(name)

    @classmethod
    def of_students(cls, ids: Sequence[str]) -> "Names":
        return cls(ids, "student", "grades.csv")

    def fitting(self, name: str) -> list[str]:
        return [name] if name in self._exact else self._loose.get(_loosely(name), [])

    def named_in(self, sheet: Sheet, row: Row) -> str:
        name = sheet.name(row, self._what)
        if len(fitting := self.fitting(name)) == 1:
            return fitting[0]
        near = fitting or difflib.get_close_matches(name, self._names, n=1)
        hint = f"Did you mean {near[0]}?" if near else f"Use the `{self._what}` of {self._where}."
        raise sheet.error(row.number, f"there is no {self._what} {name!r}. {hint}")


def _loosely(name: str) -> str:
    """Without what a spreadsheet does to an id: an apostrophe, lost zeros, a decimal point."""
    text = " ".join(name.casefold().replace("'", "").split())
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", text)
