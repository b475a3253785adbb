"""Expected values that stand for more than one actual value."""

from __future__ import annotations

from grader.core.values.kind import Kind, required

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from grader.core.values.kind import Classes, Same

TOLERANCE = 1e-6


class _Anything:
    """In an expected value, stands for a part that this rule does not grade."""

    def __repr__(self) -> str:
        return "(anything)"


ANY: Any = _Anything()


class AnythingKind(Kind):
    types = (_Anything,)

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        return True


class Near:
    """Any number this close, by size or by share."""

    __slots__ = ("tolerance", "value")

    def __init__(self, value: float, tolerance: float) -> None:
        self.value = value
        self.tolerance = tolerance

    def __repr__(self) -> str:
        return f"about {self.value:.10g}" if self.value % 1 else repr(self.value)


class NearKind(Kind):
    types = (Near,)

    def same(self, expected: Near, actual: Any, same: Same) -> bool:
        import math

        if type(actual) not in (int, float) or (type(actual) is int and abs(actual) > 1e300):
            return False
        if math.isnan(expected.value):
            return math.isnan(actual)
        limit = expected.tolerance
        return math.isclose(expected.value, actual, rel_tol=limit, abs_tol=limit)


class AnyOrder:
    """A list, tuple or text with these items, in any order."""

    __slots__ = ("items",)

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items

    def __repr__(self) -> str:
        return f"{self.items!r} in any order"


class AnyOrderKind(Kind):
    tag = "any_order"
    types = (AnyOrder,)

    def parts(self, value: AnyOrder) -> Sequence[Any]:
        return [value.items]

    def with_parts(self, value: AnyOrder, parts: list[Any]) -> AnyOrder:
        return AnyOrder(*parts)

    def unpack(self, content: Any, classes: Classes) -> AnyOrder:
        return AnyOrder(*required(content, list))

    def same(self, expected: AnyOrder, actual: Any, same: Same) -> bool:
        if type(expected.items) is not type(actual) or not isinstance(actual, list | tuple | str):
            return False
        left = list(actual)
        for item in expected.items:
            partner = next((at for at, other in enumerate(left) if same(item, other)), None)
            if partner is None:
                return False
            del left[partner]
        return not left

    def show(self, value: AnyOrder, parts: list[str]) -> str:
        return f"{parts[0]} in any order"


class Loosely:
    """The value, or one that differs from it only in these ways.

    "sequence" is a tuple for a list or the reverse, "number" a float for a whole number, and
    "truth" 0, 1 or None for a truth value.
    """

    __slots__ = ("value", "ways")

    def __init__(self, value: Any, ways: list[str]) -> None:
        self.value = value
        self.ways = ways


class LooselyKind(Kind):
    tag = "loosely"
    types = (Loosely,)

    def parts(self, value: Loosely) -> Sequence[Any]:
        return [value.value, value.ways]

    def with_parts(self, value: Loosely, parts: list[Any]) -> Loosely:
        return Loosely(*parts)

    def unpack(self, content: Any, classes: Classes) -> Loosely:
        return Loosely(*required(content, list))

    def same(self, expected: Loosely, actual: Any, same: Same) -> bool:
        return same(expected.value, _converted(expected.value, actual, expected.ways))

    def show(self, value: Loosely, parts: list[str]) -> str:
        return parts[0]


def _converted(model: Any, value: Any, ways: list[str]) -> Any:
    """Return the value in the model's types, as far as the ways allow."""
    model = model.items if type(model) is AnyOrder else model
    wanted, found = type(model), type(value)
    if wanted is bool and "truth" in ways and (value is None or (found is int and value in (0, 1))):
        return bool(value)
    if wanted is int and "number" in ways and found is float and value.is_integer():
        return int(value)
    if wanted is found is dict:
        return {key: _converted(model.get(key), item, ways) for key, item in value.items()}
    if {wanted, found} <= {list, tuple} and (wanted is found or "sequence" in ways):
        pairs = zip(model, value, strict=False)
        return wanted([*(_converted(*pair, ways) for pair in pairs), *value[len(model) :]])
    return value


class Like:
    """Any value that passes the test. It is shown as `value`."""

    __slots__ = ("test", "value")

    def __init__(self, value: Any, test: Callable[[Any], bool]) -> None:
        self.value = value
        self.test = test

    def __repr__(self) -> str:
        return repr(self.value)


class LikeKind(Kind):
    types = (Like,)

    def same(self, expected: Like, actual: Any, same: Same) -> bool:
        return expected.test(actual)
