"""Arrays, series and data frames. The judge holds them as a `Table`, without numpy or pandas."""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.core.values.kind import Kind, TooLarge, required
from grader.core.values.kinds.containers import MAX_ITEMS
from grader.core.values.kinds.patterns import TOLERANCE, Near

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from grader.core.values.kind import Classes, Same

ARRAY, SERIES, FRAME = "array", "series", "frame"
_FORMS = {"ndarray": ARRAY, "Index": ARRAY, "ExtensionArray": ARRAY}
_FORMS |= {"Series": SERIES, "DataFrame": FRAME}
NAN = float("nan")


class Table:
    """An array, a series or a data frame. `cells` go row by row, and a missing one is NaN.

    `dtypes` has one for each column, and `names` are those of the index and of a series. They serve
    to build it again, and are not compared.
    """

    __slots__ = ("cells", "columns", "dtypes", "form", "index", "names", "shape")

    def __init__(
        self,
        form: str,
        shape: Sequence[int],
        dtypes: Sequence[str],
        cells: Sequence[Any],
        index: Sequence[Any] = (),
        columns: Sequence[Any] = (),
        names: Sequence[Any] = (None, None),
    ) -> None:
        self.form, self.shape, self.dtypes = form, list(shape), list(dtypes)
        self.cells, self.index, self.columns = list(cells), list(index), list(columns)
        self.names = list(names)

    @property
    def width(self) -> int:
        return self.shape[-1] if self.shape[1:] else 1

    @property
    def rows(self) -> list[list[Any]]:
        if not self.width:
            return [[] for _ in self.index]
        return [self.cells[at : at + self.width] for at in range(0, len(self.cells), self.width)]

    def with_rows(self, rows: Sequence[Sequence[Any]], index: Sequence[Any]) -> Table:
        shape = [len(rows), len(rows[0])] if self.shape[1:] and rows else [len(rows)]
        cells = [cell for row in rows for cell in row]
        shape += self.shape[len(shape) :]
        return Table(self.form, shape, self.dtypes, cells, index, self.columns, self.names)

    def built(self) -> Any:
        """Build the real array, series or data frame."""
        if self.form == ARRAY:
            return __import__("numpy").array(self.cells, self.dtypes[0]).reshape(self.shape)
        pandas = __import__("pandas")
        if self.index == list(range(len(self.index))):
            index = pandas.RangeIndex(len(self.index))
        else:
            index = pandas.Index(self.index)
        if index.nlevels == 1:
            index.name = self.names[0]
        columns = [
            _column(self.cells[at :: self.width], dtype) for at, dtype in enumerate(self.dtypes)
        ]
        if self.form == SERIES:
            return pandas.Series(columns[0], index, name=self.names[1])
        return pandas.DataFrame(dict(zip(self.columns, columns, strict=True)), index)


def _column(cells: list[Any], dtype: str) -> Any:
    if dtype.startswith(("int", "uint", "float")) or dtype in ("bool", "object"):
        return __import__("numpy").array(cells, dtype)
    return __import__("pandas").array(cells, dtype)


def _package(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def _form(cls: type) -> str:
    theirs = (base.__name__ for base in cls.__mro__ if _package(base) in ("numpy", "pandas"))
    return next((_FORMS[name] for name in theirs if name in _FORMS), "")


def table_of(value: Any) -> Table:
    if type(value) is Table:
        return value
    if value.size > MAX_ITEMS:
        raise TooLarge
    form, dtypes = _form(type(value)), _dtypes(value)
    if form == ARRAY:
        flat = __import__("numpy").asarray(value).ravel()
        return Table(form, value.shape, dtypes, _cells(flat))
    cells, index = _cells(value.to_numpy(object).ravel()), _cells(value.index)
    if form == SERIES:
        names = [_cell(name) if name else None for name in (value.index.name, value.name)]
        return Table(form, value.shape, dtypes, cells, index, (), names)
    columns = _cells(value.columns)
    return Table(form, value.shape, dtypes, cells, index, columns, [value.index.name, None])


def _dtypes(value: Any) -> list[str]:
    found = value.dtypes.tolist() if _form(type(value)) == FRAME else [value.dtype]
    # An array of texts has its longest one's length in its type.
    return ["str" if dtype.kind == "U" else str(dtype) for dtype in found]


def _cells(values: Any) -> list[Any]:
    return list(map(_cell, values.tolist()))


def _cell(value: Any) -> Any:
    cls = type(value)
    if cls in (int, float, str, bool):
        return value
    if value is None or cls.__name__ in ("NAType", "NaTType"):
        return NAN
    if cls is tuple:
        return tuple(map(_cell, value))
    if _package(cls) == "numpy" and not _form(cls):
        return value.item()
    if cls.__name__ == "Timestamp":
        return value.to_pydatetime(warn=False)
    return str(value) if _package(cls) == "pandas" and not _form(cls) else value


def same_cell(expected: Any, actual: Any, same: Same) -> bool:
    """Compare cells. A whole number equals its float: one missing value makes a column floats."""
    if type(expected) is float or (type(expected) is int and type(actual) is float):
        expected = Near(expected, TOLERANCE)
    return same(expected, actual)


class TableKind(Kind):
    tag = "table"

    def owns(self, cls: type) -> bool:
        return cls is Table or bool(_form(cls))

    def parts(self, value: Any) -> Sequence[Any]:
        table = table_of(value)
        return [table.cells, table.index, table.columns, table.names]

    def with_parts(self, value: Any, parts: list[Any]) -> Table:
        return Table(*self._outline(value), *parts)

    def _outline(self, value: Any) -> tuple[str, Sequence[int], Sequence[str]]:
        if type(value) is Table:
            return value.form, value.shape, value.dtypes
        return _form(type(value)), value.shape, _dtypes(value)

    def in_use(self, value: Table) -> Any:
        return value.built()

    def pack(self, value: Any, parts: list[str]) -> str:
        form, shape, dtypes = self._outline(value)
        lists = (",".join(map(str, shape)), ",".join(map(quote, dtypes)))
        return super().pack(value, [quote(form), *(f"[{listed}]" for listed in lists), *parts])

    def unpack(self, content: Any, classes: Classes) -> Table:
        form, *lists = required(content, list)
        table, size = Table(form, *(required(field, list) for field in lists)), 1
        for side in table.shape:
            size *= abs(required(side, int))
        labels = {ARRAY: [0, 0], SERIES: [*table.shape, 0], FRAME: table.shape}[form]
        if size != len(table.cells) or labels != [len(table.index), len(table.columns)]:
            raise ValueError("not the shape of its cells")
        return table

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        if not self.owns(type(actual)):
            return False
        ours, theirs = table_of(expected), table_of(actual)
        if (ours.form, ours.shape) != (theirs.form, theirs.shape):
            return False
        one, other = ([*table.columns, *table.index, *table.cells] for table in (ours, theirs))
        return all(same_cell(*pair, same) for pair in zip(one, other, strict=True))

    def show(self, value: Any, parts: list[str]) -> str:
        table = table_of(value)
        if table.form == ARRAY and len(table.shape) > 2:
            return f"np.array({_listed(table.cells)}).reshape({tuple(table.shape)})"
        if table.form == ARRAY and table.shape[1:]:
            return f"np.array([{', '.join(map(_listed, table.rows))}])"
        if table.form == ARRAY:
            return f"np.array({_listed(table.cells)})"
        index = "" if table.index == list(range(len(table.index))) else f", index={parts[1]}"
        if table.form == SERIES:
            return f"pd.Series({_listed(table.cells)}{index})"
        columns = (
            f"{written(name)}: {_listed(table.cells[at :: table.width])}"
            for at, name in enumerate(table.columns)
        )
        return f"pd.DataFrame({{{', '.join(columns)}}}{index})"


def written(cell: Any) -> str:
    cell = cell.value if type(cell) is Near else cell
    return "np.nan" if cell != cell else repr(cell)


def _listed(cells: Sequence[Any]) -> str:
    return f"[{', '.join(map(written, cells))}]"


class ScalarKind(Kind):
    """One of numpy's numbers, truth values or texts counts, and is packed, as the plain one."""

    def owns(self, cls: type) -> bool:
        names = {base.__name__ for base in cls.__mro__ if _package(base) == "numpy"}
        return bool(names & {"integer", "floating", "bool", "bool_", "str_"})

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        return same_cell(expected.item(), actual, same)

    def show(self, value: Any, parts: list[str]) -> str:
        return repr(value.item())
