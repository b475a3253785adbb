"""Draw values with the structure of those seen: a grid stays square, a sorted list sorted.

New rows also keep to what holds between the fields of the rows seen.
"""

import datetime
import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from grader.authoring.deriving.drafts import atoms
from grader.authoring.deriving.inputs.atoms import NUMBER, Drawer, Model, Numbers, Texts, fitting
from grader.authoring.deriving.inputs.constants import Constants
from grader.core.values import Do, Named, Table, Var, inside, show

LONGEST_RECORD = 8


class Relations:
    """Knows what holds between the fields of every row seen, such as start < end."""

    def __init__(self, rows: Sequence[Mapping[Any, Any]]) -> None:
        self._holding: list[tuple[Any, Any, Callable[[Any, Any], bool]]] = []
        rows = list({show(list(row.items())): row for row in rows}.values())
        keys = list(dict.fromkeys(key for row in rows for key in row))[:LONGEST_RECORD]
        for one, other in itertools.permutations(keys, 2):
            pairs = [(row[one], row[other]) for row in rows if one in row and other in row]
            for relation, fewest in _RELATIONS:
                if len(pairs) >= fewest and all(relation(*pair) for pair in pairs):
                    self._holding.append((one, other, relation))

    def ties(self, row: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
        """Yield the row with two of its fields equal, where no row seen has that."""
        for one, other, relation in self._holding:
            if relation is _are_unequal and one in row and other in row:
                yield {**row, other: row[one]}

    def hold(self, row: Mapping[Any, Any]) -> bool:
        return all(
            relation(row[one], row[other])
            for one, other, relation in self._holding
            if one in row and other in row
        )


def _number(value: Any) -> float | None:
    if type(value) is str and NUMBER.fullmatch(value):
        return float(value)
    return value if type(value) in (int, float) else None


def _ordered(order: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def holds(one: Any, other: Any) -> bool:
        numbers = _number(one), _number(other)
        return None not in numbers and order(*numbers)

    return holds


def _is_sized(value: Any) -> bool:
    return isinstance(value, list | tuple | str) and _number(value) is None


def _is_in(one: Any, other: Any) -> bool:
    if type(other) is str:
        return type(one) is str and one in other
    return isinstance(other, list | tuple | dict | set) and show(one) in map(show, inside(other))


def _are_unequal(one: Any, other: Any) -> bool:
    return type(one) is type(other) and type(one) in (int, float, str) and one != other


# Each with the number of rows that it takes to believe in it.
_RELATIONS: list[tuple[Callable[[Any, Any], bool], int]] = [
    (_ordered(operator.lt), 3),
    (_ordered(operator.le), 3),
    (lambda one, other: _is_sized(one) and _is_sized(other) and len(one) == len(other), 1),
    (lambda one, other: type(one) is int and _is_sized(other) and one < len(other), 1),
    (lambda one, other: type(one) is int and _is_sized(other) and one <= len(other), 1),
    (_is_in, 2),
    (_are_unequal, 3),
]


_LONGEST_GROWN = 40


def model_of(seen: Sequence[Any], constants: Constants, is_item: bool = False) -> Model:
    """Return a model of the values. `is_item` says that their place lies inside a collection."""
    by_type: dict[type, list[Any]] = {}
    for value in seen:
        by_type.setdefault(type(value), []).append(value)
    if by_type.keys() <= {int, float}:
        return Numbers(seen, constants, is_item)
    if by_type.keys() == {list, tuple}:
        return Sequences(seen, constants)
    if len(by_type) > 1:
        return _Either(
            {cls: model_of(own, constants, is_item) for cls, own in by_type.items()}, seen
        )
    (cls,) = by_type
    if cls is str:
        return Texts(seen, constants, is_item)
    if cls in (datetime.date, datetime.datetime):
        return _Dates(seen)
    if cls is Table:
        return _Frames(seen, constants)
    if cls is dict and not _have_fields(seen, constants):
        return _Dicts(seen, constants)
    if cls in (Do, Named, dict) or (cls in (list, tuple) and _are_records(seen, is_item)):
        return Records(seen, constants, is_item)
    if cls in (list, tuple, set, frozenset):
        return Sequences(seen, constants)
    return _Fixed(seen) if cls is Var else Model(seen)


class _Fixed(Model):
    def like(self, value: Any, drawer: Drawer) -> Any:
        return value


class _Either(Model):
    def __init__(self, models: Mapping[type, Model], seen: Sequence[Any]) -> None:
        super().__init__(seen)
        self._models = models
        self.has_a_size = any(model.has_a_size for model in models.values())

    def like(self, value: Any, drawer: Drawer) -> Any:
        if Var not in self._models and drawer.one_in(4):
            value = drawer.pick(self.seen)
        model = self._models.get(type(value))
        return model.like(value, drawer) if model else value

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        has_empty = any(other in ([], (), "") for other in self.seen)
        found = self._models[type(value)].unusual(value) if type(value) in self._models else ()
        return (pair for pair in found if not (pair[0] == "empty" and has_empty))


class _Dates(Model):
    def like(self, value: Any, drawer: Drawer) -> Any:
        days = drawer.pick((1, 28, 365, 1000))
        try:
            return value + datetime.timedelta(days=drawer.below(2 * days + 1) - days)
        except OverflowError:
            return value


def _fields(value: Any) -> dict[Any, Any]:
    if isinstance(value, Do):
        return {(value.name, at): arg for at, arg in enumerate(value.args)}
    return dict(value) if type(value) is dict else dict(enumerate(value))


def _have_fields(seen: Sequence[dict[Any, Any]], constants: Constants) -> bool:
    """Tell whether the keys of these dicts are names of fields, and not data."""
    dicts = list({show(one): one for one in seen if one}.values())
    shared = [key for one in dicts[:1] for key in one if all(key in other for other in dicts)]
    is_mixed = any(len(set(map(type, one.values())) - {float, type(None)}) > 1 for one in dicts)
    are_alike = len(dicts) > 1 and all(len(one) == len(shared) for one in dicts)
    return bool(shared) and (is_mixed or are_alike or not constants.keywords.isdisjoint(shared))


def _are_records(seen: Sequence[Any], is_item: bool) -> bool:
    """Tell whether each value has the same fields, which mean different things."""
    if (
        len({show(list(_fields(record))) for record in seen}) > 1
        or not 0 < len(seen[0]) <= LONGEST_RECORD
    ):
        return False
    is_mixed = all(
        len({type(field) for field in _fields(one).values()} - {float}) > 1 for one in seen
    )
    if all(type(field) is tuple and str in map(type, field) for field in seen[0]):
        return False  # it is a table of records
    return is_mixed or (type(seen[0]) is tuple and (is_item or len(seen) > 1) and len(seen[0]) < 4)


class Records(Model):
    def __init__(self, seen: Sequence[Any], constants: Constants, is_item: bool) -> None:
        super().__init__(seen)
        rows, by_field = list(map(_fields, seen)), dict[Any, list[Any]]()
        for key, value in (pair for row in rows for pair in row.items()):
            by_field.setdefault(key, []).append(value)
        self._models = {key: model_of(own, constants, is_item) for key, own in by_field.items()}
        self._relations = Relations(rows)
        self.has_a_size = any(model.has_a_size for model in self._models.values())

    def like(self, value: Any, drawer: Drawer) -> Any:
        """Collections get their size together, so that two lists of one length stay so."""
        fields = _fields(value)
        keys = [key for key in fields if key in self._models and type(fields[key]) is not Var]
        sized = [key for key in keys if drawer.size and self._models[key].has_a_size]

        def changed() -> dict[Any, Any]:
            chosen = dict.fromkeys([*sized, *drawer.some(keys)])
            new = fields | {key: self._models[key].like(fields[key], drawer) for key in chosen}
            if len(keys) > 1 and drawer.one_in(4):
                _make_coincide(new, drawer.pick(keys), drawer)
            return new

        return _like(value, fitting(changed, self._relations.hold, fields))

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        fields = _fields(value)
        for key in (key for key in fields if key in self._models):
            for kind, new in self._models[key].unusual(fields[key]):
                yield kind, _like(value, fields | {key: new})
        tied = itertools.islice(self._relations.ties(fields), 2)
        yield from (("ties", _like(value, row)) for row in tied)


def _make_coincide(fields: dict[Any, Any], key: Any, drawer: Drawer) -> None:
    """A number becomes one of those in a list beside it. One in a text may lose a digit too."""
    own = fields[key]
    lists = [field for field in fields.values() if type(field) in (list, tuple)]
    if type(own) is str and own.isdigit():
        texts = [atom for atom in atoms(lists) if type(atom) is str and atom.isdigit()] or [own]
        fields[key] = drawer.pick([text := drawer.pick(texts), text, text[0]])
    if type(own) is int and (items := [item for one in lists for item in one if type(item) is int]):
        close = [item for item in items if (item > 0) == (own > 0)]
        fields[key] = drawer.pick(close or [own])


def _like(model: Any, fields: dict[Any, Any]) -> Any:
    if isinstance(model, Do):
        return type(model)(model.name, *fields.values())
    return fields if type(model) is dict else type(model)(fields.values())


class Sequences(Model):
    """`are_rows` says that the items are a file's lines, each of which starts with its key."""

    def __init__(self, seen: Sequence[Any], constants: Constants, are_rows: bool = False) -> None:
        super().__init__(seen)
        lists = list({show(value): _listed(value) for value in seen}.values())
        items = [item for own in lists for item in own]
        self._item = model_of(items, constants, True) if items else _Fixed([])
        lengths = set(map(len, lists)) - {0}
        # One sample fixes no size, unless the solution spells that size out.
        is_spelt_out = any(length > 2 and length in constants.numbers for length in lengths)
        enough = 5 if all(type(item) is tuple for item in items) else 3
        self._is_fixed = len(lengths) == 1 and (sum(map(bool, lists)) >= enough or is_spelt_out)
        self._holds: list[Callable[[list[Any]], bool]]
        self._holds = [test for test in _TESTS if all(map(test, lists))]
        if sum(max(0, len(set(map(show, own))) - 1) for own in lists) < 4:
            self._holds = [test for test in self._holds if test not in (_rises, _falls)]
        if not (are_rows or all(isinstance(item, tuple | dict | Do) for item in items)):
            self._holds = [test for test in self._holds if test not in (_differ, _differ_at_first)]
        self._unique_fields = (
            _unique_fields(lists) if _differ in self._holds and not are_rows else []
        )
        self._holds += [functools.partial(_differ_in, key) for key in self._unique_fields]
        self._is_grid = _is_grid in self._holds
        self._has_square_rows = self._is_grid and _is_square in self._holds
        self.has_a_size = not self._is_fixed
        self._has_one_width = self._is_grid and len(set(map(len, items))) == 1

    def like(self, value: Any, drawer: Drawer) -> Any:
        old = _listed(value)

        def fits(items: list[Any]) -> bool:
            return bool(items) and all(test(items) for test in self._holds)

        return type(value)(fitting(lambda: self._items(old, drawer), fits, old)) if old else value

    def _items(self, old: list[Any], drawer: Drawer) -> list[Any]:
        """Some of the old ones stay, since other arguments may refer to them."""
        count, inner = self._length(len(old), drawer), drawer._replace(size=0)
        start = drawer.below(len(old) - count + 1)
        items = old[start : start + count]
        for at in drawer.some(range(len(items))) if count == len(old) or drawer.one_in(2) else ():
            items[at] = self._item.like(items[at], inner)
        repeats = (1,) if _differ in self._holds else (1, 1, 2, 3)
        while len(items) < count:
            new, at = self._item.like(drawer.pick(items), inner), drawer.below(len(items) + 1)
            items[at:at] = [new] * min(drawer.pick(repeats), count - len(items))
        if items[1:] and drawer.one_in(3):
            items.insert(drawer.below(count), items.pop(drawer.below(count)))
        if self._is_grid:
            width = count if self._has_square_rows else len(old[0])
            if not (self._has_square_rows or self._has_one_width):
                width = max(1, width + drawer.pick((0, 1, -1)))
            items = [(row * width)[:width] for row in items]
        for test, reverse in ((_rises, False), (_falls, True)):
            if test in self._holds and len(set(map(type, items))) == 1:
                items.sort(reverse=reverse)
        return items

    def _length(self, old: int, drawer: Drawer) -> int:
        if self._is_fixed or drawer.size:
            return old if self._is_fixed else drawer.size
        long = () if self._is_grid else (old + 3, 2 * old + 6)
        return max(
            1, min(drawer.pick((old, old + 1, old - 1, old, *long)), max(_LONGEST_GROWN, old))
        )

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        if all(self.seen):
            yield "empty", type(value)()
        items = _listed(value)
        for kind, new in self._item.unusual(items[0]) if items else ():
            yield kind, type(value)([new, *items[1:]])
        for key in self._unique_fields if items[1:] else ():
            first, second = _fields(items[0]), _fields(items[1])
            yield "ties", type(value)([_like(items[0], first | {key: second[key]}), *items[1:]])


def _listed(value: Any) -> list[Any]:
    return sorted(value, key=show) if isinstance(value, set | frozenset) else list(value)


def _in_order(items: list[Any], order: Callable[[Any, Any], bool]) -> bool:
    is_plain = {type(item) for item in items} in ({int}, {float}, {int, float}, {str}, set())
    return is_plain and all(itertools.starmap(order, itertools.pairwise(items)))


def _rises(items: list[Any]) -> bool:
    return _in_order(items, operator.le)


def _falls(items: list[Any]) -> bool:
    return _in_order(items, operator.ge)


def _differ(items: list[Any]) -> bool:
    return len(set(map(show, items))) == len(items)


def _differ_at_first(items: list[Any]) -> bool:
    def key(item: Any) -> Any:
        if type(item) is str:
            return re.split(r"[;,\t:]", item)[0]
        is_record = isinstance(item, tuple | list | dict | Do) and type(item) is not Var
        return list(_fields(item).values())[:1] if is_record else item

    return _differ(list(map(key, items)))


def _differ_in(key: Any, items: list[Any]) -> bool:
    return _differ([_fields(item).get(key) for item in items])


def _unique_fields(lists: list[list[Any]]) -> list[Any]:
    """Return the fields in which no two records of one list agree."""
    records = [record for own in lists for record in own]
    keys = {tuple(_fields(record)) for record in records if type(record) is not Var}
    if len(keys) != 1 or not any(own[1:] for own in lists):
        return []
    return [key for key in keys.pop() if all(_differ_in(key, own) for own in lists)]


def _is_grid(items: list[Any]) -> bool:
    are_rows = all(type(item) is list and item for item in items)
    return are_rows and len(set(map(len, items))) <= 1


def _is_square(items: list[Any]) -> bool:
    return all(type(row) in (list, str) and len(row) == len(items) for row in items)


_TESTS = (_rises, _falls, _differ, _differ_at_first, _is_grid, _is_square)


class _Dicts(Model):
    """A model of dicts whose keys are data."""

    def __init__(self, seen: Sequence[Any], constants: Constants) -> None:
        super().__init__(seen)
        self._pairs = Sequences([list(value.items()) for value in seen], constants)
        self.has_a_size = self._pairs.has_a_size

    def like(self, value: Any, drawer: Drawer) -> Any:
        return dict(self._pairs.like(list(value.items()), drawer))

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        return ((kind, dict(pairs)) for kind, pairs in self._pairs.unusual(list(value.items())))


class _Frames(Model):
    """Models arrays, series and frames. A column without repeats gets none; groups keep names."""

    has_a_size = True

    def __init__(self, seen: Sequence[Table], constants: Constants) -> None:
        super().__init__(seen)
        self._are_square = all(
            table.shape[1:] == table.shape[:1] and not table.columns for table in seen
        )
        by_label: dict[str, list[Any]] = {}
        self._repeating: set[str] = set()
        for table in seen:
            for label, cells in _by_label(table).items():
                by_label.setdefault(label, []).extend(cells)
                if not _differ(cells):
                    self._repeating.add(label)
        self._models = {
            label: Model(cells)
            if label in self._repeating and str in map(type, cells)
            else model_of(cells, constants)
            for label, cells in by_label.items()
        }

    def like(self, value: Table, drawer: Drawer) -> Table:
        def fits(new: Table) -> bool:
            return all(
                label in self._repeating or _differ(own) for label, own in _by_label(new).items()
            )

        if not value.cells or value.shape[2:]:
            return value
        if self._are_square and drawer.size and value.shape[1:] == value.shape[:1]:
            side, model = max(2, drawer.size), self._models[_labels(value)[0]]
            cells = [model.like(drawer.pick(value.cells), drawer) for _ in range(side * side)]
            return Table(value.form, [side, side], value.dtypes, cells)
        return fitting(lambda: self._table(value, drawer), fits, value)

    def _table(self, value: Table, drawer: Drawer) -> Table:
        models = [self._models[label] for label in _labels(value)]
        rows, index = list(map(list, value.rows)), value.index
        if index == list(range(len(index))) and not self._are_square and drawer.one_in(2):
            count = max(2, min(len(rows) + drawer.pick((-1, 1, 2)), LONGEST_RECORD))
            start = drawer.below(len(rows))
            rows = [list(rows[(start + at) % len(rows)]) for at in range(count)]
            index = list(range(count)) if index else []
        for at in drawer.some(range(len(rows))):
            rows[at] = [
                model.like(cell, drawer) for model, cell in zip(models, rows[at], strict=True)
            ]
        return value.with_rows(rows, index)

    def unusual(self, value: Table) -> Iterator[tuple[str, Any]]:
        if all(table.cells for table in self.seen):
            yield "empty", value.with_rows([], [])


def _labels(table: Table) -> list[str]:
    """Return a label for each column. An array's cells are all of one kind."""
    return list(map(show, table.columns)) or [str(table.dtypes)] * table.width


def _by_label(table: Table) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for label, cell in zip(itertools.cycle(_labels(table)), table.cells):
        found.setdefault(label, []).append(cell)
    return found
