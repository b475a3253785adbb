"""Expected values that stand for more than one actual value."""

from __future__ import annotations

from grader.values.kind import Kind, required

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from grader.values.kind import Classes, Same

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


class ErrorClassKind(Kind):
    """In a list of results, an exception's class stands for a call that raises it."""

    types = (type,)

    def same(self, expected: type, actual: Any, same: Same) -> bool:
        from grader.values.kinds.objects import Raised

        return type(actual) is Raised and expected.__name__ in actual.names

    def show(self, value: type, parts: list[str]) -> str:
        return f"raises {value.__name__}"
