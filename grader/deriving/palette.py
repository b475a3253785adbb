"""Values of a shape: every tiny one, and others picked from what the solution suggests."""

import ast
import itertools
import math
import random
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from grader.deriving.shapes import CONTAINERS, TABLES, Shape
from grader.deriving.solution import Unit
from grader.deriving.tables import TableMaker
from grader.values import Do, Table, Var

# Chooses one of the options: a seeded generator's `choice`, or a draw by Hypothesis.
Pick = Callable[[Sequence[Any]], Any]
# A parameter's name, then a field's number or "*" for each level inside it.
Place = tuple[object, ...]
TINY, SMALL, LARGE = range(3)

_INTS = (1, 2, 3, 0, -1, 4, 5, 6, 7, -2, -3, 10, 12)
_FLOATS = (1.0, 2.5, 0.0, -1.5, 0.1, 0.75, 3.0, 10.0, -4.0, 12.34)
_CALENDAR = {"year": range(1950, 2021), "month": range(1, 13), "day": range(1, 32)}
_DATES = (
    *(date(2000, 6, 15), date(2004, 2, 29), date(1999, 12, 31), date(2010, 1, 1)),
    *(date(1985, 3, 1), date(2007, 2, 28), date(1992, 10, 31), date(2015, 7, 4)),
)
WORDS = ("a", "b", "ab", "cat", "dog", "Cat", "tree", "level", "apple", "Zoo", "the", "A", "e")
_TEXTS = ("", " ", "aa", "abc", "aba", "Aa", "a b", "1", "12", "a1", "a,b", "!", "a  b", " a ")
_LETTERS = "aaeeioubcdhlmnrstyzAEZ"
_MARKS = "0179  .,!?-_'"
_GRID = re.compile(
    r"(?<![a-z])(matri(x|ces)|(grid|board|table|row|column|image|square)s?)(?![a-z])"
)


class Palette:
    """The atoms of one unit. Texts in a field keep to those of the examples, if they have any."""

    def __init__(self, unit: Unit, shown: Sequence[tuple[Place, Any]]) -> None:
        self._seen: dict[Place, list[Any]] = {}
        ragged = False
        for place, value in shown:
            for inner, atom in atoms(value, place):
                self._seen.setdefault(inner, []).append(atom)
            rows = value if isinstance(value, list | tuple) else ()
            ragged |= len({len(row) for row in rows if isinstance(row, list)}) > 1
        described = " ".join([*unit.docstrings, *unit.signature.parameters, unit.name]).lower()
        self._rectangular = not ragged and bool(_GRID.search(described))

        self.has_a_clock = unit.reads_the_clock
        self._tables = TableMaker(unit)
        constants = unit.constants
        numbers = [it for it in constants if isinstance(it, int | float) and abs(it) < 10**9]
        whole = [int(it) for it in numbers if it == int(it)][:16]
        near = [it + step for it in whole for step in (0, -1, 1)]
        if any(isinstance(it, ast.Mod | ast.FloorDiv) for it in unit.nodes):
            near += [a * b for a in whole for b in (*whole, 2, 3, 5, 19) if 1 < a * b < 10_000]
        self.boundaries = {it + step for it in numbers if abs(it) > 1 for step in (0, -1, 1)}
        self._ints = list(dict.fromkeys([*_INTS, *near]))
        self._floats = [
            *_FLOATS,
            *(round(it + by, 6) for it in numbers for by in (0.0, -0.01, 0.01)),
        ]
        self._widest = 9999 if 10 in whole or "str" in unit.called else 200
        self._texts = [it for it in constants if isinstance(it, str) and 0 < len(it) <= 60][:30]
        self._lengths = [it for it in near if 5 < it <= 30] if "len" in unit.words else []

    def every(self, shape: Shape, place: Place) -> list[Any]:
        """The tiny values of a shape, smallest first."""
        name, parts = shape
        if name == "either":
            return [value for part in parts for value in self.every(part, place)]
        if name in ("record", "new"):
            shapes = parts[1:] if name == "new" else parts
            fields = [self.every(it, (*place, at))[:2] for at, it in enumerate(shapes)]
            rows = list(itertools.islice(itertools.product(*fields), 4))
            return [Do(parts[0], *row) for row in rows] if name == "new" else rows
        if name == "dict":
            keys, values = (self.every(it, (*place, at))[:2] for at, it in enumerate(parts))
            choices = (itertools.product(values, repeat=size) for size in range(len(keys) + 1))
            return [dict(zip(keys, it, strict=False)) for sized in choices for it in sized]
        if name in CONTAINERS:
            items = self.every(parts[0], (*place, "*"))
            items = [it for it in items if it or not self._is_grid(shape)][:3]
            rows = [it for size in range(4) for it in itertools.product(items, repeat=size)]
            even = (it for it in rows if not self._is_grid(shape) or len(set(map(len, it))) < 2)
            return list(map(CONTAINERS[name], even))
        if name in TABLES:
            return [self._tables.made(name, random.Random(len(place)).choice)]
        options = self._options(shape, place)
        return options if len(place) == 1 else options[:3]

    def some(self, shape: Shape, place: Place, pick: Pick, size: int, length: int = -1) -> Any:
        name, parts = shape
        if name == "either":
            return self.some(pick(parts), place, pick, size)
        if name in ("record", "new"):
            shapes = parts[1:] if name == "new" else parts
            row = tuple(self.some(it, (*place, at), pick, size) for at, it in enumerate(shapes))
            return Do(parts[0], *row) if name == "new" else row
        if name == "dict" or name in CONTAINERS:
            long = size == LARGE and len(place) == 1 and not self._is_grid(shape)
            lengths = [*range(5, 15), *self._lengths] if long else [0, 1, 2, 2, 3, 3, 4, 4, 5]
            count = range(pick(lengths) if length < 0 else length)
            if name == "dict":
                keys = [self.some(parts[0], (*place, 0), pick, size) for _ in count]
                return {key: self.some(parts[1], (*place, 1), pick, size) for key in keys}
            width = pick(range(1, 5)) if self._is_grid(shape) else -1
            # Half of the long ones hold few different items, so that they repeat.
            size = pick((SMALL, LARGE)) if long else size
            return CONTAINERS[name](
                self.some(parts[0], (*place, "*"), pick, size, width) for _ in count
            )
        if name in TABLES:
            return self._tables.made(name, pick)
        options = self._options(shape, place)
        if name in ("date", "datetime") and size == LARGE:
            return pick(options) + timedelta(pick(range(-2000, 2000)))
        if name == "int" and (usual := self._of_a_calendar(place)):
            return pick(usual)
        if name == "int" and size == LARGE:
            return pick(pick((range(-50, 100), range(self._widest + 1), range(25))))
        if name == "float" and size == LARGE:
            return pick(range(-5000, 20_001)) / 100
        if name == "str" and size != TINY and len(place) == 1 and not self.vocabulary(place):
            return self._text(place, pick, size)
        return pick(options[:4] if size == TINY else options)

    def _of_a_calendar(self, place: Place) -> Sequence[int]:
        """Where the clock is read, a parameter such as `birth_year` is part of a real date."""
        return _CALENDAR.get(str(place[0]).rpartition("_")[2], ()) if self.has_a_clock else ()

    def _is_grid(self, shape: Shape) -> bool:
        return self._rectangular and shape.parts[0].name in ("list", "tuple")

    def _options(self, shape: Shape, place: Place) -> list[Any]:
        seen = [it for it in self._seen.get(place, ()) if type(it).__name__ == shape.name]
        if shape.name == "int" and (days := self._of_a_calendar(place)):
            return [*seen, *days[:: len(days) // 4]]
        if shape.name == "str":
            own = [*self._texts, *(it.swapcase() for it in self._texts)]
            usual = [*WORDS, *own, *seen]
            if len(place) == 1:
                usual += _TEXTS
            return list(dict.fromkeys(self.vocabulary(place) or usual))
        known: dict[str, Sequence[Any]] = {"int": self._ints, "float": self._floats}
        known |= {"bool": (True, False), "one_of": shape.parts, "Path": [Path("data.txt")]}
        known |= {
            "date": _DATES,
            "datetime": [datetime(*it.timetuple()[:3], 14, 30) for it in _DATES],
        }
        return list(dict.fromkeys([*known[shape.name], *seen]))

    def vocabulary(self, place: Place) -> list[str]:
        """The texts of the examples' field, for that field or for a parameter that names one."""
        own = [it for it in self._seen.get(place, ()) if type(it) is str]
        fields = {
            other: texts
            for other, values in self._seen.items()
            if len(other) > 2
            and isinstance(other[-1], int)
            and (texts := [it for it in values if type(it) is str])
        }
        found = [fields[place]] if place in fields else []
        if own and len(place) == 1:
            alike = [it for it in fields.values() if _digits(it) == _digits(own)]
            found = [it for it in fields.values() if {*own} & {*it}]
            if not found and len(alike) == 1 < len(fields):
                found = alike
        if not found:
            return []
        texts = found[0]
        if _digits(texts):  # one may be the start of another
            texts += [texts[0][0], texts[0][0] + "2", "2", "21"]
        texts = list(dict.fromkeys(texts + own))
        if len(texts) == 1:
            texts += [*self._texts, *WORDS][:2]
        return texts

    def _text(self, place: Place, pick: Pick, size: int) -> str:
        count = range(
            pick([*range(3, 12), *self._lengths] if size == LARGE else [1, 2, 3, 4, *self._lengths])
        )
        own, seen = "".join(self._texts), [it for it in self._seen.get(place, ()) if it]
        match pick(range(6)):
            case 0 | 1 if seen and type(text := pick(seen)) is str:
                at = pick(range(len(text)))
                alike = "0123456789" if text[at].isdigit() else text + text.swapcase()
                return (
                    text[:at]
                    + str(pick(["", pick(alike), pick(alike), text[at] * 2]))
                    + text[at + 1 :]
                )
            case 2:
                return " ".join(
                    pick((*WORDS, *self._texts)) + pick(["", "", "", ",", "."]) for _ in count
                )
            case 3:
                alphabet = pick((own or "ab", "ab", "0123456789"))
                return "".join(pick(alphabet) for _ in count)
            case 4:
                half = "".join(pick(_LETTERS) for _ in count[::2])
                return (
                    half
                    + str(pick(["", " ", "x"]))
                    + str(pick([half[::-1], half[::-1].swapcase()]))
                )
        return "".join(pick(pick((_LETTERS, _LETTERS, _MARKS + own))) for _ in count)


def _digits(texts: list[str]) -> bool:
    return all(map(str.isdigit, texts))


def atoms(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """A tuple inside a container is taken for a record, and its items for fields."""
    if isinstance(value, dict):
        for pair in value.items():
            yield from (it for at in (0, 1) for it in atoms(pair[at], (*place, at)))
    elif isinstance(value, Var):
        return
    elif isinstance(value, Do):
        yield from atoms(value.args, (*place, "*"))
    elif isinstance(value, list | tuple | set | frozenset):
        record = isinstance(value, tuple) and len(place) > 1
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        for at, item in enumerate(items):
            yield from atoms(item, (*place, at if record else "*"))
    else:
        yield place, value


def size_of(value: Any) -> float:
    """What makes one case smaller than another: fewer items first, then smaller ones."""
    total = 0.0
    for _, atom in atoms(value):
        total += 1
        if type(atom) is Table:
            total += len(atom.cells)
        elif isinstance(atom, str):
            total += len(atom) / 2
        elif type(atom) in (int, float):
            total += math.log1p(abs(atom)) / 20
            if atom < 0:
                total += 0.1
    return total
