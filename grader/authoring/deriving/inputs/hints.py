"""Turn a type hint into a Hypothesis strategy.

`from_type` does the work. It is given the hint with our own numbers and texts in the place of `int`
and `str`, so that a case reads like an exercise's and meets the solution's limits. Arrays, series
and frames are made from the solution's code, where no example shows what they are like.
"""

import ast
import datetime
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Optional, Union

from hypothesis import strategies as st

from grader.authoring.deriving.inputs.atoms import WORDS
from grader.authoring.deriving.inputs.constants import Constants
from grader.authoring.deriving.sources.classes import constructor, is_given
from grader.authoring.deriving.task import Signature, Unit
from grader.core.values import Do, Table
from grader.core.values.kinds.tables import ARRAY, FRAME, NAN, SERIES

TABLE_KINDS = ("ndarray", "Series", "DataFrame")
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


_DEEPEST = 8
# What a container holds where its hint does not say.
_BARE = {"tuple": "tuple[int, ...]", "dict": "dict[str, int]"}
_BARE |= {name: f"{name}[int]" for name in ("list", "set", "frozenset", "Sequence")}
_SPELLINGS = {
    **dict.fromkeys(("List", "MutableSequence"), "list"),
    **dict.fromkeys(("Iterable", "Collection"), "Sequence"),
    **dict.fromkeys(("Set", "AbstractSet"), "set"),
    **dict.fromkeys(("Dict", "Mapping", "MutableMapping"), "dict"),
    **dict.fromkeys(("NDArray", "ArrayLike", "array"), "ndarray"),
    **dict.fromkeys(("Any", "object"), "int"),
    "FrozenSet": "frozenset",
    "Tuple": "tuple",
}
_SHORT_WORDS = ("cat", "dog", "sun")
_ODD_TEXTS = ("", "a", "A", "Cat", "CAT", "a cat", "cat!", "12", " ", " cat ", "a  cat", "a,b")


class Range(NamedTuple):
    """Narrow values are few, so they often repeat. Plain ones are positive, or in small letters."""

    is_wide: bool
    is_plain: bool


RANGES = tuple(Range(wide, plain) for wide in (False, True) for plain in (True, False))


class _Sequence:
    def __class_getitem__(cls, item: Any) -> Any:
        return list[item] | tuple[item, ...]


class _Spelling(ast.NodeTransformer):
    """Spell out aliases and quoted hints, and give each type one name."""

    def __init__(self, types: Mapping[str, ast.AST], depth: int) -> None:
        if depth > _DEEPEST:
            raise ValueError("the hint has no end")
        self._types, self._depth = types, depth

    def _parsed(self, text: str) -> Any:
        return _Spelling(self._types, self._depth + 1).visit(ast.parse(text, mode="eval").body)

    def _name(self, node: ast.expr) -> str:
        name = ast.unparse(node).rpartition(".")[2]
        return name if name in self._types else _SPELLINGS.get(name, name)

    def visit_Constant(self, node: ast.Constant) -> Any:
        return self._parsed(node.value) if isinstance(node.value, str) else node

    def visit_Call(self, node: ast.Call) -> Any:
        if self._name(node.func) != "TypeVar":
            raise ValueError("a hint calls nothing")
        return self._parsed("int")

    def visit_Name(self, node: ast.expr) -> Any:
        name = self._name(node)
        if isinstance(alias := self._types.get(name), ast.expr):
            return self._parsed(ast.unparse(alias))
        return self._parsed(_BARE[name]) if name in _BARE else ast.Name(name, ast.Load())

    visit_Attribute = visit_Name

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        outer = ast.Name(self._name(node.value), ast.Load())
        if outer.id in TABLE_KINDS:
            return outer
        if outer.id == "Literal":
            ast.literal_eval(node.slice)
            return ast.Subscript(outer, node.slice, ast.Load())
        return ast.Subscript(outer, self.visit(node.slice), ast.Load())


class Hints(dict[str, Any]):
    """Maps each name that a hint may use to a type that `from_type` draws our values for."""

    def __init__(self, unit: Unit, within: Range) -> None:
        constants = Constants(unit)
        atoms: dict[str, st.SearchStrategy[Any]] = {
            "int": _integers(constants, within),
            "float": _floats(constants, within),
            "str": _texts(constants, within),
            "Path": st.just(Path("data.txt")),
            "date": _dates(),
            "datetime": st.builds(
                datetime.datetime.combine, _dates(), st.just(datetime.time(14, 30))
            ),
            **{kind: tables(unit, kind) for kind in TABLE_KINDS},
        }
        super().__init__({name: Annotated[object, values] for name, values in atoms.items()})
        self.update(list=list, tuple=tuple, set=set, frozenset=frozenset, dict=dict, bool=bool)
        self.update(Literal=Literal, Optional=Optional, Union=Union, Sequence=_Sequence)
        self._types, self._depth = unit.types, 0
        for name in unit.types:
            self.pop(name, None)

    def __missing__(self, name: str) -> Any:
        """An object of one of the file's classes is the call that builds it."""
        definition = self._types.get(name)
        if not isinstance(definition, ast.ClassDef) or is_given(definition):
            raise KeyError(name)
        self._depth += 1
        parameters = constructor(definition, self._types).args.args[1:]
        arguments = [self.strategy(parameter.annotation) for parameter in parameters]
        self._depth -= 1
        return Annotated[object, st.builds(Do, st.just(name), *arguments)]

    def strategy(self, hint: ast.expr | None) -> st.SearchStrategy[Any]:
        if hint is None:
            raise ValueError("there is no hint")
        own = ast.parse(ast.unparse(hint), mode="eval").body
        spelt = ast.unparse(_Spelling(self._types, self._depth).visit(own))
        return st.from_type(eval(spelt, {"__builtins__": {}}, self) or type(None))


def is_readable(hint: ast.expr, types: Mapping[str, ast.AST]) -> bool:
    try:
        Hints(Unit(Signature(""), (), (), (), (), types=types), RANGES[0]).strategy(hint)
    except (NameError, SyntaxError, TypeError, ValueError):
        return False
    return True


def _integers(constants: Constants, within: Range) -> st.SearchStrategy[int]:
    few = [1, 2, 3] if within.is_plain else [1, 2, 0, -1, 3, -2]
    if not within.is_wide:
        return st.sampled_from(few)
    least = 1 if within.is_plain else -50
    notable = [number for number in constants.notable_integers if number >= least]
    usual = (range(1, 13), range(least, 100), range(1, constants.widest + 1))
    # Past a large limit there must be more values than its one neighbour.
    highest = int(max(constants.limits, default=0))
    beyond = [range(highest + 1, 3 * highest)] if highest >= constants.widest else []
    return st.one_of(*map(st.sampled_from, (*usual, *beyond, [*notable, *few])))


def _floats(constants: Constants, within: Range) -> st.SearchStrategy[float]:
    few = [1.0, 2.5, 4.0] if within.is_plain else [1.0, 2.5, 0.0, -1.5, 0.1]
    if not within.is_wide:
        return st.sampled_from(few)
    least = 1 if within.is_plain else -5000
    notable = [number for number in constants.notable_floats if 100 * number >= least]
    in_cents = st.sampled_from(range(least, 20_001)).map(lambda cents: cents / 100)
    return in_cents | st.sampled_from([*notable, *few, 0.75, 10.0, 12.34])


def _texts(constants: Constants, within: Range) -> st.SearchStrategy[str]:
    if not within.is_wide:
        own = sorted(constants.keywords)[:3]
        return st.sampled_from([*_SHORT_WORDS, *own] if within.is_plain else _ODD_TEXTS)
    words = st.sampled_from([*WORDS, *sorted(constants.keywords)[:30]])
    if within.is_plain:
        return words | st.lists(words, min_size=2, max_size=4).map(" ".join)
    cased = st.builds(
        lambda word, case: case(word), words, st.sampled_from([str, str.title, str.upper])
    )
    marked = st.builds("{}{}".format, cased, st.sampled_from(["", "", ",", ".", "!", "7"]))
    letters = "".join(sorted(constants.keywords))[:60] or "ab"
    lengths = [length for length in constants.notable_integers if 3 < length <= 30]
    alphabets = st.sampled_from([letters, "ab", "0123456789", "aeibcdAEZ019 .!?-_'"])
    sized = st.tuples(alphabets, st.sampled_from([2, 3, 4, 6, *lengths])).flatmap(
        lambda pair: st.text(pair[0], min_size=pair[1], max_size=pair[1])
    )
    return marked | st.lists(marked, min_size=2, max_size=5).map(" ".join) | sized


def _dates() -> st.SearchStrategy[datetime.date]:
    days = [(2000, 6, 15), (2004, 2, 29), (1999, 12, 31), (2010, 1, 1), (1985, 3, 1), (2007, 2, 28)]
    notable = st.sampled_from([datetime.date(*day) for day in days])
    return notable | st.dates(datetime.date(1980, 1, 1), datetime.date(2020, 12, 31))
