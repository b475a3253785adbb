"""Lists, tuples, sets and dicts."""

from __future__ import annotations

import marshal
import sys

from grader.core.values.kind import Kind, required

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

    from grader.core.values.kind import Classes, Same

MAX_ITEMS = 20_000


class Shared(list["Any"]):
    """A list that is the very same object as another in this or an earlier call's arguments."""


def _items(content: Any) -> list[Any]:
    if len(required(content, list)) > MAX_ITEMS:
        raise ValueError("too many items")
    items: list[Any] = content
    return items


class ListKind(Kind):
    types: tuple[type, ...] = (list,)

    def parts(self, value: Any) -> Sequence[Any]:
        return list.copy(value)

    def with_parts(self, value: Any, parts: list[Any]) -> Any:
        return parts

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        if type(expected) is not type(actual) or len(expected) != len(actual):
            return False
        try:
            # A short cut. Version 2 writes values and types, and not which objects are shared.
            if marshal.dumps(expected, 2) == marshal.dumps(actual, 2):
                return True
        except ValueError:
            pass
        return all(map(same, expected, actual))

    def show(self, value: Any, parts: list[str]) -> str:
        return f"[{', '.join(parts)}]"


class SharedKind(ListKind):
    tag = "shared"
    types = (Shared,)

    def with_parts(self, value: Any, parts: list[Any]) -> Shared:
        return Shared(parts)

    def unpack(self, content: Any, classes: Classes) -> Shared:
        return Shared(_items(content))

    def show(self, value: Any, parts: list[str]) -> str:
        return f"<the same list again: [{', '.join(parts)}]>"


class GridKind(Kind):
    """Only a packed form: equally long lists of single characters, as one text."""

    tag = "grid"

    def unpack(self, content: Any, classes: Classes) -> list[list[str]]:
        width, text = _items(content)
        cells = list(map(sys.intern, text[:MAX_ITEMS]))
        return [cells[start : start + width] for start in range(0, len(cells), width)]


class TupleKind(ListKind):
    tag = "tuple"
    types = (tuple,)

    def parts(self, value: Any) -> Sequence[Any]:
        return list(tuple.__iter__(value))

    def with_parts(self, value: Any, parts: list[Any]) -> tuple[Any, ...]:
        # An author's named tuple stays one.
        made: tuple[Any, ...] = tuple.__new__(type(value), parts)
        return made

    def unpack(self, content: Any, classes: Classes) -> tuple[Any, ...]:
        return tuple(_items(content))

    def show(self, value: Any, parts: list[str]) -> str:
        return f"({parts[0]},)" if len(parts) == 1 else f"({', '.join(parts)})"


class SetKind(Kind):
    def __init__(self, cls: Any) -> None:
        self.cls = cls
        self.tag = cls.__name__
        self.types = (cls,)

    def parts(self, value: Any) -> Sequence[Any]:
        return list(self.cls.__iter__(value))

    def with_parts(self, value: Any, parts: list[Any]) -> Any:
        return self.cls(parts)

    def pack(self, value: Any, parts: list[str]) -> str:
        # Sorted, so that the text does not follow a process's hash seed.
        return super().pack(value, sorted(parts))

    def unpack(self, content: Any, classes: Classes) -> Any:
        return self.cls(_items(content))

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        return type(expected) is type(actual) and _partners(expected, actual, same) is not None

    def show(self, value: Any, parts: list[str]) -> str:
        if not parts:
            return f"{self.tag}()"
        listed = "{" + ", ".join(sorted(parts)) + "}"
        return listed if self.cls is set else f"frozenset({listed})"


class DictKind(Kind):
    """Its parts are a key, its value, the next key, and so on."""

    tag = "dict"
    types = (dict,)

    def parts(self, value: Any) -> Sequence[Any]:
        return [part for pair in dict.items(value) for part in pair]

    def with_parts(self, value: Any, parts: list[Any]) -> dict[Any, Any]:
        made: dict[Any, Any] = value.copy()  # an author's Counter stays one
        made.clear()
        dict.update(made, _paired(parts))
        return made

    def pack(self, value: Any, parts: list[str]) -> str:
        return "[" + ",".join([f"[{key},{item}]" for key, item in _paired(parts)]) + "]"

    def unpack(self, content: Any, classes: Classes) -> dict[Any, Any]:
        return dict(_items(content))

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        if type(expected) is not type(actual):
            return False
        keys = _partners(expected, actual, same)
        return keys is not None and all(same(expected[one], actual[other]) for one, other in keys)

    def show(self, value: Any, parts: list[str]) -> str:
        return "{" + ", ".join(f"{key}: {item}" for key, item in _paired(parts)) + "}"


def _paired(parts: list[Any]) -> zip[tuple[Any, Any]]:
    return zip(parts[::2], parts[1::2], strict=True)


def _partners(
    expected: Collection[Any], actual: Collection[Any], same: Same
) -> list[tuple[Any, Any]] | None:
    """Pair each expected member with an actual one of its own, or return None if that fails."""
    if len(expected) != len(actual):
        return None
    left = {member: member for member in actual}
    pairs = []
    for member in expected:
        candidates = [left[member]] if member in left else left
        for partner in candidates:
            if same(member, partner):
                break
        else:
            return None
        pairs.append((member, left.pop(partner)))
    return pairs
