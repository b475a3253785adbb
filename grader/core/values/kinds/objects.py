"""Objects of the support module's classes, and stand-ins for what cannot travel as it is."""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.core.values.kind import Kind, required
from grader.core.values.kinds.patterns import ANY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Self

    from grader.core.values.kind import Classes, Same


class ObjectKind(Kind):
    """An object travels as its fields, and may gain fields. Any other value is left as it is."""

    tag = "object"

    def owns(self, cls: type) -> bool:
        return True

    def fields(self, value: Any) -> dict[str, Any]:
        has_fields = type(value).__dictoffset__
        fields: dict[str, Any] = object.__getattribute__(value, "__dict__") if has_fields else {}
        return fields

    def parts(self, value: Any) -> Sequence[Any]:
        return list(dict.values(self.fields(value)))

    def with_parts(self, value: Any, parts: list[Any]) -> Any:
        if not parts:
            return value
        made = object.__new__(type(value))
        vars(made).update(zip(self.fields(value), parts, strict=True))
        return made

    def pack_as(self, class_name: str, names: list[str], parts: list[str]) -> str:
        pairs = ",".join([f"[{name},{part}]" for name, part in zip(names, parts)])  # noqa: B905
        return f'{{"object":[{quote(class_name)},[{pairs}]]}}'

    def unpack(self, content: Any, classes: Classes) -> object:
        name, fields = required(content, list)
        made: object = object.__new__(classes[name])
        vars(made).update({key: item for key, item in fields if type(key) is str})
        return made

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        if type(expected) is not type(actual):
            return False
        if not type(expected).__dictoffset__:
            return bool(expected == actual)
        found = actual.__dict__
        for name, value in expected.__dict__.items():
            if value is ANY:
                continue
            if name not in found or not (value is found[name] or same(value, found[name])):
                return False
        return True

    def show(self, value: Any, parts: list[str]) -> str:
        if not type(value).__dictoffset__:
            return repr(value)
        pairs = zip(self.fields(value), parts, strict=True)
        return f"{type(value).__name__}({', '.join(f'{name}={part}' for name, part in pairs)})"


class Seeded(tuple[int]):
    """An argument that reaches the student's function as `random.Random(seed)`."""

    __slots__ = ()

    def __new__(cls, seed: int) -> Self:
        return super().__new__(cls, (seed,))

    def __getnewargs__(self) -> tuple[int]:
        return (self.seed,)

    @property
    def seed(self) -> int:
        return self[0]

    def __repr__(self) -> str:
        return f"Seeded(seed={self.seed})"


class SeededKind(Kind):
    tag = "seeded"
    types = (Seeded,)

    def pack(self, value: Seeded, parts: list[str]) -> str:
        return str(value.seed)

    def unpack(self, content: Any, classes: Classes) -> Seeded:
        return Seeded(required(content, int))

    def show(self, value: Seeded, parts: list[str]) -> str:
        return f"random.Random({value.seed})"


class Raised:
    """In a list of results, an exception: its type and its own parents, its line and its text."""

    __slots__ = ("line", "message", "names")

    def __init__(self, names: list[str], line: int, message: str = "") -> None:
        self.names = names
        self.line = line
        self.message = message

    def __repr__(self) -> str:
        return f"raises {self.names[0]}"


class RaisedKind(Kind):
    tag = "raised"
    types = (Raised,)

    def with_parts(self, value: Raised, parts: list[Any]) -> Raised:
        return Raised(list(value.names), value.line, value.message)

    def pack(self, value: Raised, parts: list[str]) -> str:
        message = [f"[{quote(value.message)}]"] if value.message else []
        return super().pack(value, [str(value.line), *map(quote, value.names), *message])

    def unpack(self, content: Any, classes: Classes) -> Raised:
        line, name, *parents = required(content, list)
        (message,) = parents.pop() if parents and type(parents[-1]) is list else [""]
        return Raised([str(name), *map(str, parents)], int(line), str(message)[:300])

    def same(self, expected: Raised, actual: Any, same: Same) -> bool:
        return type(actual) is Raised and expected.names[0] in actual.names


class ErrorClassKind(Kind):
    """In a list of results, an exception's class stands for a call that raises it."""

    types = (type,)

    def same(self, expected: type, actual: Any, same: Same) -> bool:
        return type(actual) is Raised and expected.__name__ in actual.names

    def show(self, value: type, parts: list[str]) -> str:
        return f"raises {value.__name__}"


class Foreign:
    """A value that cannot travel, known only by its type's name. It equals nothing.

    The name is empty for a value that was too large.
    """

    __slots__ = ("type_name",)

    def __init__(self, type_name: str) -> None:
        self.type_name = type_name

    def __repr__(self) -> str:
        if self.type_name:
            return f"<an object of type {self.type_name}>"
        return "<a value too large or too deep to check>"


class ForeignKind(Kind):
    tag = "foreign"
    types = (Foreign,)

    def pack(self, value: Foreign, parts: list[str]) -> str:
        return quote(value.type_name)

    def unpack(self, content: Any, classes: Classes) -> Foreign:
        return Foreign(required(content, str)[:40])

    def same(self, expected: Foreign, actual: Any, same: Same) -> bool:
        return False
