"""When a student's value counts as the expected one."""

import marshal
import math
from collections.abc import Collection
from typing import Any

from grader.child.values import Do, Foreign, Raised

TOLERANCE = 1e-6


class _Anything:
    """In an expected value, stands for a part that this rule does not grade."""

    def __repr__(self) -> str:
        return "(anything)"


ANY: Any = _Anything()
_ABSENT = Foreign("nothing")


class _Near:
    __slots__ = ("tolerance", "value")

    def __init__(self, value: float, tolerance: float) -> None:
        self.value = value
        self.tolerance = tolerance

    def __repr__(self) -> str:
        return f"about {self.value:.10g}" if self.value % 1 else repr(self.value)

    def matches(self, actual: Any) -> bool:
        if type(actual) not in (int, float) or (type(actual) is int and abs(actual) > 1e300):
            return False
        both_nan = math.isnan(self.value) and math.isnan(actual)
        limit = self.tolerance
        return both_nan or math.isclose(self.value, actual, rel_tol=limit, abs_tol=limit)


def about(value: Any, tolerance: float = TOLERANCE) -> Any:
    """The value, with each float in it standing for any number that close, by size or by share."""
    if type(value) is float:
        return _Near(value, tolerance)
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(about(item, tolerance) for item in value)
    if type(value) is dict:
        return {key: about(item, tolerance) for key, item in value.items()}
    return value


def same(expected: Any, actual: Any) -> bool:
    """Equal in value and in type, all the way down. An object may have gained fields."""
    if expected is actual or expected is ANY:
        return True
    kind = type(expected)
    if kind is not type(actual) or kind is Foreign:
        if kind is _Near:
            return bool(expected.matches(actual))
        return kind is type and type(actual) is Raised and expected.__name__ in actual.names
    if kind is list or kind is tuple:
        try:
            # Version 2 writes values and types, and nothing about which objects are shared.
            if marshal.dumps(expected, 2) == marshal.dumps(actual, 2):
                return True
        except ValueError:
            pass
        return len(expected) == len(actual) and all(map(same, expected, actual))
    if kind is dict:
        return _same_members(expected, actual) and _has_all(expected, actual)
    if kind is set or kind is frozenset:
        return _same_members(expected, actual)
    if kind is Raised:
        return expected.names[0] in actual.names
    if kind is Do:
        return expected.name == actual.name and expected.args in ((), actual.args)
    if hasattr(expected, "__dict__"):
        return _has_all(vars(expected), vars(actual))
    return bool(expected == actual)


def _same_members(expected: Collection[Any], actual: Collection[Any]) -> bool:
    found = {member: member for member in actual}
    return len(expected) == len(found) and all(
        same(it, found[it]) if it in found else any(same(it, other) for other in found)
        for it in expected
    )


def _has_all(expected: dict[Any, Any], actual: dict[Any, Any]) -> bool:
    for key, value in expected.items():
        found = actual.get(key, _ABSENT)
        if value is not found and value is not ANY and not same(value, found):
            return False
    return True
