"""Change the cells of one entry in a sheet. Every other row and column stays as it was."""

import csv
import io
from collections.abc import Mapping, Sequence

from grader.classroom.sheet import Names, Row, Sheet, guarded, number_in
from grader.errors import InputError


class Conflict(InputError):
    """The entry is no longer what the page showed."""


def rows_of(sheet: Sheet, key: Mapping[str, str], students: Names) -> list[Row]:
    """Those of one entry. `key` has the cells that name it."""
    names = {it: students if it == "student" else Names([key[it]], it, "") for it in key}
    return [
        row
        for row in sheet.rows
        if all(names[it].fitting(row.cells[it]) == [key[it]] for it in key)
    ]


def cells_of(sheet: Sheet, rows: Sequence[Row]) -> dict[str, str]:
    """What the rows of one entry say together."""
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
    """The file with `cells` in the entry, if those are still what they `was`."""
    rows = rows_of(sheet, key, students)
    now = cells_of(sheet, rows)
    for column, text in cells.items():
        if now[column] not in (was.get(column, ""), text):
            raise Conflict(
                f"{sheet.path.name} was changed elsewhere: its {column} here is now"
                f" {now[column] or 'empty'}. Nothing was saved. Reload the page to see it."
            )
    header, lines = list(sheet.header), [it.removesuffix("\n") for it in sheet.lines]
    if missing := [it for it in (*key, *cells) if it not in header]:
        header += missing
        lines[sheet.start] += "".join(sheet.separator + it for it in missing)

    changed: dict[int, list[str]] = {}
    if not rows:
        changed[len(lines)] = [_cell(key.get(column, "")) for column in header]
        lines.append("")
    for column, text in cells.items():
        holding = [row.number - 1 for row in rows if row.cells[column]]
        for at in holding or [rows[0].number - 1 if rows else len(lines) - 1]:
            if at not in changed:
                changed[at] = (sheet.grid[at] + [""] * len(header))[: len(header)]
            changed[at][header.index(column)] = _cell(text)
    for at, row in sorted(changed.items(), reverse=True):
        says_something = any(
            it.strip() for name, it in zip(header, row, strict=True) if name not in key
        )
        lines[at : at + 1] = [_line(row, sheet.separator)] if says_something else []
    text = ("\r\n" if b"\r" in sheet.data else "\n").join([*lines, ""])
    # Excel reads other letters rightly only after the mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _cell(text: str) -> str:
    return guarded(text) if number_in(text) is None else text


def _line(row: Sequence[str], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerow(row)
    return text.getvalue().removesuffix("\r\n")
