"""Show arrays and frames as small tables of text, with the first difference in brackets."""

from collections.abc import Iterator
from typing import Any

from grader.core.printable import counted, printable
from grader.core.record import Text, TextLine
from grader.core.values import Loosely, Table, inside, same
from grader.core.values.kinds.patterns import Near
from grader.core.values.kinds.tables import ARRAY, FRAME, SERIES, same_cell

_ROWS, _COLUMNS, _WIDEST = 8, 6, 14
# A row and a column, where the labels are row 0 and column 0.
Cell = tuple[int, int]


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


def shown(title: str, value: Any) -> Iterator[Text]:
    if type(value) is Table:
        yield _text(title, _grid(value), None)


def compared(titles: tuple[str, str], expected: Any, actual: Any) -> Iterator[Text]:
    """Show the first table in either value that differs from its partner."""
    ours, theirs = (
        [value for value in inside(own) if type(value) is Table] for own in (expected, actual)
    )
    for one, other in zip(ours, theirs, strict=False):
        if not same(one, other):
            grids = _grid(one), _grid(other)
            cell = _first_difference(*grids)
            yield from (_text(title, grid, cell) for title, grid in zip(titles, grids, strict=True))
            return
    yield from shown(titles[0], expected)
    yield from shown(titles[1], actual)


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


def _text(title: str, grid: list[list[Any]], marked: Cell | None) -> Text:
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
