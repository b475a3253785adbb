"""Find what holds between the fields of the rows seen, so that new rows can keep to it."""

import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from grader.authoring.deriving.inputs.atoms import NUMBER
from grader.core.values import inside, show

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
