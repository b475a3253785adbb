"""Show dialogues, files, arrays and frames as text, with the first difference marked."""

from collections.abc import Iterator, Sequence
from typing import Any

from grader.assignment.compare.call import Call
from grader.assignment.compare.text import Line, Mismatch, lines_of
from grader.core.cases.files import readable
from grader.core.printable import counted, printable
from grader.core.record import Text, TextLine
from grader.core.values import Loosely, Table, inside, same
from grader.core.values.kinds.patterns import Near
from grader.core.values.kinds.tables import ARRAY, FRAME, SERIES, same_cell
from grader.sandbox.runner.interface import Turn

_BEFORE, _AFTER = 14, 4
_MOST_SHOWN = 20_000
_VISIBLE = str.maketrans({" ": "\u00b7", "\t": "\u2192"})

_ROWS, _COLUMNS, _WIDEST = 8, 6, 14
# A row and a column, where the labels are row 0 and column 0.
Cell = tuple[int, int]


def asked_too_much(call: Call) -> bool:
    return bool(call.crash and call.crash.ran_out_of_lines and call.seen.dialogue)


def texts(call: Call) -> Iterator[Text]:
    for name, text in call.case.files.items():
        yield excerpt(f"{name} holds", lines_of([Turn(readable(text[:_MOST_SHOWN]))], False))
    found = None if call.crash and not asked_too_much(call) else call.wrong_dialogue
    if call.other_words:
        yield from _both("The words that are asked for", "Your words", call.other_words)
        return
    if found:
        yield from _both("The screen should show", "Your code showed", found)
    elif lines := lines_of(call.seen.dialogue, False):
        yield excerpt("Your code showed", lines[-_BEFORE:])
    if (
        call.unread > 0
        and not (call.case.runs or call.is_about_some_lines)
        and (call.crash or not call.expected_dialogue or not found)
    ):
        yield excerpt(
            "Still to be typed",
            lines_of([Turn("\n".join(call.case.lines[-call.unread :]))], False),
        )
    for name, found in call.wrong_files.items() if not call.crash else ():
        if found:
            yield from _both(f"{name} should hold", "Your code left in it", found)


def _both(wanted: str, got: str, found: Mismatch) -> Iterator[Text]:
    yield excerpt(wanted, found.expected, found.expected_at)
    yield excerpt(got, found.actual, found.actual_at)


def excerpt(title: str, lines: Sequence[Line], differs: int = -1) -> Text:
    first, last = max(0, differs - _BEFORE), differs + _AFTER if differs >= 0 else _BEFORE
    shown = [
        TextLine(
            text=printable(
                line.text.translate(_VISIBLE) if at == differs else line.text.expandtabs(), 200
            ),
            typed=None if line.typed is None else printable(line.typed, 200),
            differs=at == differs,
        )
        for at, line in enumerate(lines[first:last], first)
    ]
    more = TextLine(text="...", typed=None, differs=False)
    end = TextLine(
        text="(nothing more)" if lines else "(nothing)", typed=None, differs=differs >= 0
    )
    if first:
        shown.insert(0, more)
    if differs >= len(lines) or not lines:
        shown.append(end)
    elif last < len(lines):
        shown.append(more)
    return Text(title=printable(title, 100), lines=shown)


def outline(value: Any) -> str:
    """Describe a table's form and size. Any other value gives an empty text."""
    value = value.value if type(value) is Loosely else value
    if type(value) is not Table:
        return ""
    if value.form == FRAME:
        return (
            f"a data frame of {counted(value.shape[0], 'row')} and {counted(value.width, 'column')}"
        )
    if value.form == SERIES:
        return f"a series of {counted(value.shape[0], 'value')}"
    return f"an array of shape {tuple(value.shape)}"


def table_text(title: str, value: Any) -> Iterator[Text]:
    if type(value) is Table:
        yield _grid_text(title, _grid(value), None)


def compared_tables(titles: tuple[str, str], expected: Any, actual: Any) -> Iterator[Text]:
    """Show the first table in either value that differs from its partner."""
    ours, theirs = (
        [value for value in inside(own) if type(value) is Table] for own in (expected, actual)
    )
    for one, other in zip(ours, theirs, strict=False):
        if not same(one, other):
            grids = _grid(one), _grid(other)
            cell = _first_difference(*grids)
            yield from (
                _grid_text(title, grid, cell) for title, grid in zip(titles, grids, strict=True)
            )
            return
    yield from table_text(titles[0], expected)
    yield from table_text(titles[1], actual)


def _grid(table: Table) -> list[list[Any]]:
    rows = table.rows
    labels = range(len(rows)) if table.form == ARRAY else table.index
    heads = (
        table.columns if table.form == FRAME else range(table.width) if table.shape[1:] else [""]
    )
    return [["", *heads], *([label, *row] for label, row in zip(labels, rows, strict=False))]


def _first_difference(ours: list[list[Any]], theirs: list[list[Any]]) -> Cell | None:
    for row in range(max(len(ours), len(theirs))):
        one, other = ([*grid[row : row + 1], []][0] for grid in (ours, theirs))
        for column in range(max(len(one), len(other))):
            if column >= min(len(one), len(other)) or not same_cell(
                one[column], other[column], same
            ):
                return row, column
    return None


def _grid_text(title: str, grid: list[list[Any]], marked: Cell | None) -> Text:
    row, column = marked or (0, 0)
    rows, columns = _window(len(grid), row, _ROWS), _window(len(grid[0]), column, _COLUMNS)

    def cell(at: int | None, place: int | None) -> str:
        if at is None or place is None:
            return "..."
        text = _written(grid[at][place])
        return f"[{text}]" if (at, place) == marked else text

    cells = [[cell(at, place) for place in columns] for at in rows]
    widths = [max(map(len, own)) for own in zip(*cells, strict=True)]
    lines = [
        TextLine(
            text="  ".join(map(str.rjust, own, widths)),
            typed=None,
            differs=bool(marked) and at == row,
        )
        for at, own in zip(rows, cells, strict=True)
    ]
    if row >= len(grid):
        lines.append(TextLine(text="(no more rows)", typed=None, differs=True))
    return Text(title=printable(title, 100), lines=lines)


def _window(count: int, wanted: int, most: int) -> list[int | None]:
    """Return the labels' index and a stretch that holds the wanted one. None stands for a gap."""
    start = max(1, min(wanted - most + 2, count - most))
    before = [None] if start > 1 else []
    after = [None] if start + most < count else []
    return [0, *before, *range(start, min(count, start + most)), *after]


def _written(value: Any) -> str:
    value = value.value if type(value) is Near else value
    if type(value) is float:
        return "NaN" if value != value else f"{value:.8g}"
    return printable(str(value), _WIDEST)
