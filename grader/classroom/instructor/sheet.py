"""Reads and edits a table that people own, as a spreadsheet saves it or a person types it.

An edit changes the cells of one entry. Every other row and column stays as it was.
"""

import codecs
import difflib
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from grader.classroom import delimited
from grader.classroom.delimited import quoted
from grader.core.errors import InputError
from grader.core.printable import in_figures, printable
from grader.core.record import total

MAX_COMMENT = 5000
# Few files have these columns, so one with a similar name is taken for a person's own.
OPTIONAL = ("file", "on_lines")
_NUMERIC = ("points", "score", "ruling")
_NUMBER = re.compile(r"[-+]? ?(\d{1,6}([.,]\d{1,2}0*)?|[.,]\d{1,2})")
# Where a spreadsheet would start a formula. After a semicolon too, which starts a new cell where
# Excel uses decimal commas.
_FORMULA = r"(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])"


def guarded(text: str) -> str:
    """Return the text as a cell that no spreadsheet runs."""
    return re.sub(f"(^|;){_FORMULA}", r"\1'", text)


def unguarded(cell: str) -> str:
    return re.sub(f"(^|;)'{_FORMULA}", r"\1", cell)


class SheetRow(NamedTuple):
    """`number` counts from 1, as a spreadsheet does. `cells` has each of the sheet's columns."""

    number: int
    cells: dict[str, str]
    source: delimited.CsvRow


class RowError(InputError):
    """`cause` names no row, and so suits an edit that was never written."""

    def __init__(self, message: str, path: Path, cause: str) -> None:
        super().__init__(message)
        self.path, self.cause = path, cause


class Sheet:
    """A table that people own, read and checked.

    `header` has the columns' names in the file's order, and `header_row` is where it stands.
    """

    def __init__(self, path: Path, columns: Sequence[str], data: bytes) -> None:
        self.path = path
        self.columns = columns
        self.data = data
        self.table, rows, start = self._split(data)
        self.header_row = rows[start]
        self.header = [text.casefold() for text in self.header_row.texts]
        self._check_header(start + 1)
        self.rows = list(self._rows(rows, start))

    def error(self, row: int, cause: str, without_rows: str = "") -> RowError:
        message = f"{self.path}, row {row}: {printable(cause)}"
        return RowError(message, self.path, printable(without_rows or cause))

    def name(self, row: SheetRow, column: str) -> str:
        if not row.cells[column]:
            raise self.error(row.number, f"it names no {column}.")
        return row.cells[column]

    def number(self, row: SheetRow, column: str, like: str = "5, -10 or 2.5") -> Decimal | None:
        text = row.cells[column]
        if not text:
            return None
        if (number := number_in(text)) is None:
            raise self.error(row.number, f"{text!r} under {column} is not a number like {like}.")
        return number

    def comment(self, row: SheetRow, column: str = "comment") -> str:
        text = row.cells[column].replace("\xa0", " ").replace("\t", "    ")
        if len(text) > MAX_COMMENT:
            raise self.error(row.number, f"its {column} is longer than {MAX_COMMENT:,} characters.")
        return "\n".join(printable(line, MAX_COMMENT) for line in text.split("\n"))

    def split_number(self, written: Sequence[str]) -> int | None:
        """Return the index of a cell that may as well be the decimals of the one before it."""
        if self.table.delimiter != ",":
            return None
        for at, (whole, decimals) in enumerate(pairwise(written), 1):
            column, following = [*self.header[at - 1 : at + 1], "", ""][:2]
            if column not in _NUMERIC or following not in (*self.columns, ""):
                continue
            # Read that way, each later cell moves one column to the left, and must fit there.
            moved = zip(self.header[at:], written[at + 1 :], strict=False)
            fits = all(
                name not in _NUMERIC or not cell.strip() or number_in(cell.strip()) is not None
                for name, cell in moved
            )
            if fits and re.fullmatch(r" *[-+]?\d+,\d\d? *", f"{whole},{decimals}"):
                return at
        return None

    def _split(self, data: bytes) -> tuple[delimited.CsvTable, list[delimited.CsvRow], int]:
        """Return the table by the first separator that gives a header, its rows, and that index."""
        for separator in ",;\t|":
            try:
                table = delimited.CsvTable(data, separator)
            except UnicodeError:
                raise InputError(f"{self.path} is cut short or damaged. Save it again.") from None
            rows = list(table.rows())
            for at, row in enumerate(rows):
                names = {text.casefold() for text in row.texts}
                if self.columns[0] in names and len(names - {""}) > 1:
                    return table, rows, at
        raise InputError(f"{self.path} has no header row. It should be: {','.join(self.columns)}")

    def _check_header(self, row: int) -> None:
        header = self.header
        for name in filter(None, header):
            near = difflib.get_close_matches(name, self.columns, n=1, cutoff=0.7)
            exempt = () if re.sub(r"\W", "_", name) in OPTIONAL else OPTIONAL
            if name not in self.columns and near and near[0] not in (*header, *exempt):
                raise self.error(row, f"the column {name!r} is unknown. Did you mean {near[0]}?")
            if name in self.columns and header.count(name) > 1:
                raise self.error(row, f"there are two columns {name!r}.")

    def _rows(self, rows: Sequence[delimited.CsvRow], start: int) -> Iterator[SheetRow]:
        header, blank = self.header, dict.fromkeys(self.columns, "")
        for number, row in enumerate(rows[start + 1 :], start + 2):
            cells = row.texts
            self._check_row(number, row)
            if any(cells) and [cell.casefold() for cell in cells] != header:
                named = dict(zip(header, map(unguarded, cells), strict=False))
                yield SheetRow(number, blank | named, row)

    def _check_row(self, number: int, row: delimited.CsvRow) -> None:
        """Check that the row can be read in only one way."""
        if row.has_stray_quote:
            raise self.error(number, "a quotation mark is never closed.")
        for line in (line for text in row.texts for line in text.split("\n")[1:]):
            if self._looks_like_a_row(line):
                raise self.error(
                    number,
                    f"a quotation mark is never closed, and so takes in the row {line[:60]!r}. If"
                    " that is part of the comment, put a space before it.",
                )
        if (at := self.split_number(row.written)) is not None:
            whole, decimals = row.texts[at - 1 : at + 1]
            raise self.error(
                number,
                f"{whole},{decimals} may be one number or two cells. Write {whole}.{decimals} for"
                f" the number, or {whole}.0,{decimals} for two cells.",
            )
        if any(cell for at, cell in enumerate(row.texts) if not any(self.header[at : at + 1])):
            raise self.error(
                number, "it has a cell under no heading. Put a comment with commas in quotes."
            )

    def _looks_like_a_row(self, line: str) -> bool:
        """Tell whether it is a name, and then cells of which one is empty, a number or a ruling."""
        name, *cells = line.split(self.table.delimiter)
        has_a_value = any(re.fullmatch(r"[-+\d.]*|accept", cell) for cell in cells[:-1])
        is_wide = len(cells) + 1 >= len(self.header)
        return is_wide and has_a_value and bool(re.fullmatch(r"[^\W\d][\w.@-]*|\d{3,}", name))


def number_in(text: str) -> Decimal | None:
    plain = re.sub("[\u2212\u2013]", "-", text.removeprefix("'").removeprefix("="))
    return Decimal(plain.replace(",", ".").replace(" ", "")) if _NUMBER.fullmatch(plain) else None


def figure(number: Decimal | float | None) -> str:
    """Write a number with no more digits than it needs. A share with no short form is rounded."""
    return "" if number is None else in_figures(float(number) + 0.0)


def exact(points: float) -> Decimal:
    return Decimal(str(total([points])))


class Names:
    """Finds the names that a column may hold, even after a spreadsheet has altered them."""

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

    def named_in(self, sheet: Sheet, row: SheetRow) -> str:
        name = sheet.name(row, self._what)
        if len(fitting := self.fitting(name)) == 1:
            return fitting[0]
        near = fitting or difflib.get_close_matches(name, self._names, n=1)
        hint = f"Did you mean {near[0]}?" if near else f"Use the `{self._what}` of {self._where}."
        raise sheet.error(row.number, f"there is no {self._what} {name!r}. {hint}")


def _loosely(name: str) -> str:
    """Strip what a spreadsheet may alter in an id: an apostrophe, zeros, a decimal point."""
    text = " ".join(name.casefold().replace("'", "").split())
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", text)


class Conflict(InputError):
    """The entry is no longer what the page showed."""


def rows_of(sheet: Sheet, key: Mapping[str, str], students: Names) -> list[SheetRow]:
    """Return the rows of one entry. `key` has the cells that name it."""
    names = {
        column: students if column == "student" else Names([key[column]], column, "")
        for column in key
    }
    return [
        row
        for row in sheet.rows
        if all(names[column].fitting(row.cells[column]) == [key[column]] for column in key)
    ]


def cells_of(sheet: Sheet, rows: Sequence[SheetRow]) -> dict[str, str]:
    """Return what the rows of one entry say together."""
    return {
        column: next((row.cells[column] for row in rows if row.cells[column]), "")
        for column in sheet.columns
    }


def edited(
    sheet: Sheet,
    students: Names,
    key: Mapping[str, str],
    was: Mapping[str, str],
    cells: Mapping[str, str],
) -> bytes:
    """Return the file with `cells` in the entry, if those still hold what `was` says."""
    rows = rows_of(sheet, key, students)
    now = cells_of(sheet, rows)
    for column, text in cells.items():
        if now[column] not in (was.get(column, ""), text):
            raise Conflict(
                f"{sheet.path.name} was changed elsewhere: its {column} here is now"
                f" {now[column] or 'empty'}. Nothing was saved. Reload the page to see it."
            )
    values: dict[int, dict[str, str]] = {}
    for column, text in cells.items():
        for row in [row for row in rows if row.cells[column]] or rows[:1]:
            values.setdefault(row.number, {})[column] = text
    named = {column: text for column, text in key.items() if text or column not in OPTIONAL}
    return with_values(sheet, values, [] if rows else [{**named, **cells}], naming=key)


def with_values(
    sheet: Sheet,
    values: Mapping[int, Mapping[str, str]],
    added: Sequence[Mapping[str, str]] = (),
    naming: Container[str] = (),
) -> bytes:
    """Return the file with these values by their row's number and column, and with new rows.

    A changed row goes if only the `naming` columns are left in it.
    """
    table = sheet.table
    used = (column for row in (*values.values(), *added) for column in row)
    missing = [column for column in dict.fromkeys(used) if column not in sheet.header]
    header = [*sheet.header, *missing]

    def cells_with(written: Sequence[str], own: Mapping[str, str]) -> list[str]:
        cells = table.filled(
            written, {header.index(column): _cell(text) for column, text in own.items()}
        )
        while (at := sheet.split_number(cells)) is not None:
            cells[at] = quoted(cells[at].strip())
        rest = (cell for name, cell in zip(header, cells, strict=False) if name not in naming)
        return cells if any(cell.strip(' "') for cell in rest) else []

    changed = {sheet.header_row.line: [*sheet.header_row.written, *missing]}
    for row in sheet.rows:
        if row.number in values:
            changed[row.source.line] = cells_with(row.source.written, values[row.number])
    new = [cells for row in added if (cells := cells_with([""] * len(header), row))]
    data = table.rewritten(changed, new)
    # Excel reads other letters rightly only after the mark.
    needs_a_mark = table.is_utf8 and sheet.data.isascii() and not data.isascii()
    return codecs.BOM_UTF8 + data if needs_a_mark else data


def without(sheet: Sheet, rows: Sequence[SheetRow]) -> bytes:
    return sheet.table.rewritten({row.source.line: [] for row in rows})


def _cell(text: str) -> str:
    return guarded(text) if number_in(text) is None else text
