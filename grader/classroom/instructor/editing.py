"""Change the cells of one entry in a sheet. Every other row and column stays as it was."""

import codecs
from collections.abc import Container, Mapping, Sequence

from grader.classroom.delimited import quoted
from grader.classroom.instructor.sheet import OPTIONAL, Names, Sheet, SheetRow, guarded, number_in
from grader.core.errors import InputError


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
