"""Draw arrays, series and frames for a type hint, where no example shows what they are like."""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hypothesis import strategies as st

from grader.authoring.deriving.task import Unit
from grader.core.values import Table
from grader.core.values.kinds.tables import ARRAY, FRAME, NAN, SERIES

KINDS = ("ndarray", "Series", "DataFrame")
_NAMES = ("cat", "dog", "owl", "fish")
_NAMING_COLUMNS = ("groupby", "sort_values", "set_index", "nlargest", "nsmallest", "pivot_table")
_OF_TEXTS = ("str", "unique", "nunique", "value_counts", "isin")
_TWO_WAYS = {"T", "transpose", "diag", "diagonal", "trace", "linalg", "fliplr"}


def tables(unit: Unit, kind: str) -> st.SearchStrategy[Table]:
    maker = _TableMaker(unit)
    return st.randoms(use_true_random=True).map(lambda rng: maker.made(kind, rng.choice))


class _TableMaker:
    """A frame has the columns that the solution reads. Those that it groups by hold texts."""

    def __init__(self, unit: Unit) -> None:
        read, written, self._texts = list[str](), set[str](), set[str]()
        has_axes = bool(unit.words & _TWO_WAYS)
        for node in unit.nodes:
            match node:
                case ast.Subscript(_, key, ast.Store()):
                    written.update(_texts_in(key))
                case ast.Subscript(_, key):
                    read += _texts_in(key)
                    has_axes |= isinstance(key, ast.Tuple)
                case ast.Call(ast.Attribute(_, method), given, named) if method in _NAMING_COLUMNS:
                    keys = [
                        *given,
                        *(option.value for option in named if option.arg in ("by", "columns")),
                    ]
                    read += (names := [text for key in keys for text in _texts_in(key)])
                    self._texts.update(names if method in ("groupby", "set_index") else ())
                case ast.Compare(ast.Subscript(_, key), [ast.Eq() | ast.NotEq()]):
                    self._texts.update(_texts_in(key))
                case ast.Attribute(ast.Subscript(_, key), method) if method in _OF_TEXTS:
                    self._texts.update(_texts_in(key))
                case ast.keyword("axis"):
                    has_axes = True
        self._columns = [name for name in dict.fromkeys(read) if name not in written] or ["x", "y"]
        self._has_axes = has_axes
        self._has_gaps = any("nan" in word or word.endswith("na") for word in unit.words)

    def made(self, kind: str, pick: Callable[[Sequence[Any]], Any]) -> Table:
        count = pick((3, 3, 4, 5))
        width = len(self._columns) if kind == "DataFrame" else 1
        if kind == "ndarray" and self._has_axes:
            width = pick((count, count, 2, 4))
        spare = [halves / 2 for halves in range(1, 200)]  # all different, so that nothing ties
        cells: list[Any] = [spare.pop(pick(range(len(spare)))) for _ in range(count * width)]
        if self._has_gaps and pick((True, False)):
            cells[pick(range(len(cells)))] = NAN
        if kind == "ndarray":
            return Table(ARRAY, [count, width] if self._has_axes else [count], ["float64"], cells)
        if kind == "Series":
            return Table(SERIES, [count], ["float64"], cells, range(count))
        for at, name in enumerate(self._columns):
            if name in self._texts:
                cells[at::width] = [pick(_NAMES) for _ in range(count)]
        dtypes = ["object" if column in self._texts else "float64" for column in self._columns]
        return Table(FRAME, [count, width], dtypes, cells, range(count), self._columns)


def _texts_in(key: ast.expr) -> Iterator[str]:
    for item in key.elts if isinstance(key, ast.List | ast.Tuple) else [key]:
        if isinstance(item, ast.Constant) and isinstance(item.value, str):
            yield item.value
