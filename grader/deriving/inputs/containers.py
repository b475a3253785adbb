"""Values that keep the structure of those seen: a grid stays square, a sorted list sorted."""

import datetime
import functools
import itertools
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import Any

from grader.deriving.drafts import atoms
from grader.deriving.inputs.atoms import Model, Numbers, Texts
from grader.deriving.inputs.constants import Constants
from grader.deriving.inputs.relations import LONGEST_RECORD, Relations
from grader.values import Do, Named, Table, Var, show

_LONGEST_GROWN = 40


def model_of(seen: Sequence[Any], constants: Constants, is_item: bool = False) -> Model:
    """`is_item` says that the place lies inside a collection."""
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
    if cls in (Do, Named) or (cls in (list, tuple, dict) and _are_records(seen, is_item)):
        return Records(seen, constants, is_item)
    if cls is dict:
        return _Dicts(seen, constants)
    if cls in (list, tuple, set, frozenset):
        return Sequences(seen, constants)
    return _Fixed(seen) if cls is Var else Model(seen)


class _Fixed(Model):
    def vary(self, value: Any, rng: Random) -> Any:
        return value


class _Either(Model):
    def __init__(self, models: Mapping[type, Model], seen: Sequence[Any]) -> None:
        super().__init__(seen)
        self._models = models

    def vary(self, value: Any, rng: Random) -> Any:
        if not rng.randrange(4) and Var not in self._models:
            value = rng.choice(self.seen)
        return self._models[type(value)].vary(value, rng) if type(value) in self._models else value

    def resized(self, value: Any, count: int, rng: Random) -> Any:
        model = self._models.get(type(value))
        return model.resized(value, count, rng) if model else value

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        has_empty = any(it in ([], (), "") for it in self.seen)
        found = self._models[type(value)].unusual(value) if type(value) in self._models else ()
        return (it for it in found if not (it[0] == "empty" and has_empty))


class _Dates(Model):
    def vary(self, value: Any, rng: Random) -> Any:
        days = rng.choice((1, 28, 365, 1000))
        try:
            return value + datetime.timedelta(days=rng.randint(-days, days))
        except OverflowError:
            return value


def _fields(value: Any) -> dict[Any, Any]:
    if isinstance(value, Do):
        return {(value.name, at): it for at, it in enumerate(value.args)}
    return dict(value) if type(value) is dict else dict(enumerate(value))


def _are_records(seen: Sequence[Any], is_item: bool) -> bool:
    """Whether each has the same fields, which mean different things."""
    if len({show(list(_fields(it))) for it in seen}) > 1 or not 0 < len(seen[0]) <= LONGEST_RECORD:
        return False
    is_mixed = all(len({type(it) for it in _fields(one).values()} - {float}) > 1 for one in seen)
    if type(seen[0]) is dict:
        return is_mixed or (is_item and len(seen) > 1)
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

    def vary(self, value: Any, rng: Random) -> Any:
        fields = _fields(value)
        keys = [it for it in fields if it in self._models]
        for _ in range(6 if keys else 0):
            new = dict(fields)
            for key in rng.sample(keys, rng.choice((1, 1, len(keys)))):
                new[key] = self._models[key].vary(new[key], rng)
            if len(keys) > 1 and not rng.randrange(4):
                _make_coincide(new, rng.choice(keys), rng)
            if self._relations.hold(new):
                return _like(value, new)
        return value

    def resized(self, value: Any, count: int, rng: Random) -> Any:
        """All fields change together, so that two lists of one length stay so."""
        fields = {
            key: self._models[key].resized(field, count, rng) if key in self._models else field
            for key, field in _fields(value).items()
        }
        return _like(value, fields) if self._relations.hold(fields) else value

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        fields = _fields(value)
        for key in (it for it in fields if it in self._models):
            for kind, new in self._models[key].unusual(fields[key]):
                yield kind, _like(value, fields | {key: new})
        tied = itertools.islice(self._relations.ties(fields), 2)
        yield from (("ties", _like(value, it)) for it in tied)


def _make_coincide(fields: dict[Any, Any], key: Any, rng: Random) -> None:
    """A number becomes one of those in a list beside it. One in a text may lose a digit too."""
    own = fields[key]
    lists = [it for it in fields.values() if type(it) in (list, tuple)]
    if type(own) is str and own.isdigit():
        texts = [atom for atom in atoms(lists) if type(atom) is str and atom.isdigit()] or [own]
        fields[key] = rng.choice([text := rng.choice(texts), text, text[0]])
    if type(own) is int and (items := [it for one in lists for it in one if type(it) is int]):
        close = [it for it in items if (it > 0) == (own > 0)]
        fields[key] = rng.choice(close or [own])


def _like(model: Any, fields: dict[Any, Any]) -> Any:
    if isinstance(model, Do):
        return type(model)(model.name, *fields.values())
    return fields if type(model) is dict else type(model)(fields.values())


class Sequences(Model):
    """`are_rows` says that the items are a file's lines, each of which starts with its key."""

    def __init__(self, seen: Sequence[Any], constants: Constants, are_rows: bool = False) -> None:
        super().__init__(seen)
        lists = list({show(it): _listed(it) for it in seen}.values())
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
        if not (are_rows or all(isinstance(it, tuple | dict | Do) for it in items)):
            self._holds = [it for it in self._holds if it not in (_differ, _differ_at_first)]
        self._unique_fields = (
            _unique_fields(lists) if _differ in self._holds and not are_rows else []
        )
        self._holds += [functools.partial(_differ_in, key) for key in self._unique_fields]
        self._is_grid = _is_grid in self._holds
        self._has_square_rows = self._is_grid and _is_square in self._holds

    def vary(self, value: Any, rng: Random) -> Any:
        return self._changed(value, lambda items: self._varied(items, rng))

    def resized(self, value: Any, count: int, rng: Random) -> Any:
        def with_so_many(items: list[Any]) -> list[Any]:
            while len(items) < count:
                items.append(self._item.vary(rng.choice(items), rng))
            kept = [items[at] for at in sorted(rng.sample(range(len(items)), count))]
            if self._has_square_rows:
                return [(row * count)[:count] for row in kept]
            return kept

        return value if self._is_fixed or not value else self._changed(value, with_so_many)

    def _changed(self, value: Any, change: Callable[[list[Any]], list[Any]]) -> Any:
        """Try the change a few times, until its result has all that the samples have."""
        for _ in range(6):
            items = change(_listed(value))
            for test, reverse in ((_rises, False), (_falls, True)):
                if test in self._holds and len(set(map(type, items))) == 1:
                    items.sort(reverse=reverse)
            if items and all(test(items) for test in self._holds):
                return type(value)(items)
        return value

    def _varied(self, items: list[Any], rng: Random) -> list[Any]:
        if not items:
            return items
        at, other = rng.randrange(len(items)), rng.randrange(len(items))
        move = rng.randrange(3 if self._is_fixed else 8)
        if move == 0:
            return [self._item.vary(it, rng) for it in items]
        if move == 1:
            items[at], items[other] = items[other], items[at]
        elif move == 2:
            items[at] = self._item.vary(items[at], rng)
        elif self._is_grid:
            return self._resized(items, rng)
        elif move == 3:
            del items[at]
        elif move == 4:
            items = items[at : at + rng.randint(1, 3)]
        elif move == 5 or len(items) > _LONGEST_GROWN // 2:
            items.insert(at, self._item.vary(items[other], rng))
        else:  # long, with runs of repeats where those may be
            repeats = (1,) if _differ in self._holds else (1, 1, 2, 3)
            more = [self._item.vary(rng.choice(items), rng) for _ in range(rng.randint(0, 7))]
            items = [it for it in (*items, *more) for _ in range(rng.choice(repeats))]
        return items[: max(_LONGEST_GROWN, len(self.seen[0]))]

    def _resized(self, rows: list[Any], rng: Random) -> list[Any]:
        steps = (-1, 1)
        down = rng.choice(steps)
        across = down if self._has_square_rows else rng.choice((0, *steps))
        if len({len(row) for own in self.seen for row in own}) == 1 and not self._has_square_rows:
            across = 0
        rows = rows[:-1] if down < 0 else [*rows, self._item.vary(rng.choice(rows), rng)]
        width = len(rows[0]) + across if rows else 0
        return [type(row)([*row, rng.choice(row)][:width]) for row in rows if row]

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
    is_plain = {type(it) for it in items} in ({int}, {float}, {int, float}, {str}, set())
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
    return _differ([_fields(it).get(key) for it in items])


def _unique_fields(lists: list[list[Any]]) -> list[Any]:
    """Those in which no two records of one list agree."""
    records = [it for own in lists for it in own]
    keys = {tuple(_fields(it)) for it in records if type(it) is not Var}
    if len(keys) != 1 or not any(own[1:] for own in lists):
        return []
    return [key for key in keys.pop() if all(_differ_in(key, own) for own in lists)]


def _is_grid(items: list[Any]) -> bool:
    are_rows = all(type(it) is list and it for it in items)
    return are_rows and len(set(map(len, items))) <= 1


def _is_square(items: list[Any]) -> bool:
    return all(type(it) in (list, str) and len(it) == len(items) for it in items)


_TESTS = (_rises, _falls, _differ, _differ_at_first, _is_grid, _is_square)


class _Dicts(Model):
    """Dicts whose keys are data."""

    def __init__(self, seen: Sequence[Any], constants: Constants) -> None:
        super().__init__(seen)
        self._pairs = Sequences([list(it.items()) for it in seen], constants)

    def vary(self, value: Any, rng: Random) -> Any:
        return dict(self._pairs.vary(list(value.items()), rng))

    def resized(self, value: Any, count: int, rng: Random) -> Any:
        return dict(self._pairs.resized(list(value.items()), count, rng))

    def unusual(self, value: Any) -> Iterator[tuple[str, Any]]:
        return ((kind, dict(it)) for kind, it in self._pairs.unusual(list(value.items())))


class _Frames(Model):
    """Arrays, series and frames. A column without repeats gets none, and groups keep names."""

    def __init__(self, seen: Sequence[Table], constants: Constants) -> None:
        super().__init__(seen)
        self._are_square = all(it.shape[1:] == it.shape[:1] and not it.columns for it in seen)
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

    def vary(self, value: Table, rng: Random) -> Table:
        if not value.cells or value.shape[2:]:
            return value
        for _ in range(6):
            rows, index = value.rows, value.index
            is_numbered = index == list(range(len(index)))
            if is_numbered and not self._are_square and rng.randrange(2):
                count = max(2, min(len(rows) + rng.choice((-1, 1, 2)), LONGEST_RECORD))
                rows = [*rng.sample(rows, len(rows)), *rng.choices(rows, k=2)][:count]
                index = list(range(len(rows))) if index else []
            labels, share = _labels(value), rng.choice((0.3, 1))
            models = [self._models[it] for it in labels]
            rows = [
                [it.vary(cell, rng) if rng.random() < share else cell for it, cell in pairs]
                for pairs in (zip(models, row, strict=True) for row in rows)
            ]
            new = value.with_rows(rows, index)
            if all(it in self._repeating or _differ(own) for it, own in _by_label(new).items()):
                return new
        return value

    def resized(self, value: Table, count: int, rng: Random) -> Table:
        """A square array stays square. Others get another number of rows in `vary`."""
        if not (self._are_square and value.cells and value.shape[1:] == value.shape[:1]):
            return value
        count, model = max(2, count), self._models[_labels(value)[0]]
        cells = [model.vary(rng.choice(value.cells), rng) for _ in range(count * count)]
        return Table(value.form, [count, count], value.dtypes, cells)

    def unusual(self, value: Table) -> Iterator[tuple[str, Any]]:
        if all(it.cells for it in self.seen):
            yield "empty", value.with_rows([], [])


def _labels(table: Table) -> list[str]:
    """One for each column. An array's cells are all of one kind."""
    return list(map(show, table.columns)) or [str(table.dtypes)] * table.width


def _by_label(table: Table) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for label, cell in zip(itertools.cycle(_labels(table)), table.cells):
        found.setdefault(label, []).append(cell)
    return found
