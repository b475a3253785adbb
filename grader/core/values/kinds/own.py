"""The student's own classes, which only the child has: calls to make, and objects returned."""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.core.values.kind import Kind, required

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from grader.core.values.kind import Classes, Same


class Do:
    """A method to call on the student's object; as an argument, one of their classes to build.

    A name that starts with a dot is a property to read.
    """

    __slots__ = ("args", "name")

    def __init__(self, name: str, *args: Any) -> None:
        self.name = name
        self.args = args

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.args))})"


class DoKind(Kind):
    tag = "do"
    types: tuple[type, ...] = (Do,)

    def parts(self, value: Any) -> Sequence[Any]:
        return list(value.args)

    def with_parts(self, value: Any, parts: list[Any]) -> Do:
        return Do(value.name, *parts)

    def pack(self, value: Any, parts: list[str]) -> str:
        return super().pack(value, [quote(value.name), *parts])

    def unpack(self, content: Any, classes: Classes) -> Do:
        name, *args = required(content, list)
        return Do(required(name, str), *args)

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        """Match any object of the class, one that prints so, or what the call built."""
        if not isinstance(actual, Do) or expected.name != actual.name:
            return False
        if not expected.args or same(expected.args, actual.args):
            return True
        return type(actual) is Instance and same(expected, actual.origin)

    def show(self, value: Any, parts: list[str]) -> str:
        return f"{value.name}({', '.join(parts)})"


class Instance(Do):
    """An object of the student's own class, as far as it shows from outside.

    `args` holds how it prints, if its class says. `fields` are its public ones.
    `origin` is the `Do` of the case that built it, if one did.
    """

    __slots__ = ("fields", "origin")

    def __init__(
        self, name: str, printed: Sequence[str], fields: dict[str, Any], origin: Do | None = None
    ) -> None:
        super().__init__(name, *printed)
        self.fields = fields
        self.origin = origin


class InstanceKind(DoKind):
    tag = "instance"
    types = (Instance,)

    def parts(self, value: Instance) -> Sequence[Any]:
        return [list(value.args), value.fields, value.origin]

    def with_parts(self, value: Instance, parts: list[Any]) -> Instance:
        return Instance(value.name, *parts)

    def unpack(self, content: Any, classes: Classes) -> Instance:
        name, printed, fields, origin = required(content, list)
        printed = [required(text, str) for text in required(printed, list)]
        fields = {required(key, str): item for key, item in required(fields, dict).items()}
        return Instance(required(name, str), printed, fields, _origin(origin))

    def same(self, expected: Instance, actual: Any, same: Same) -> bool:
        """Compare what shows. A field that the student's object lacks is their own business."""
        if type(actual) is not Instance or expected.name != actual.name:
            return False
        if expected.args and not same(expected.args, actual.args):
            return False
        shared = [name for name in expected.fields if name in actual.fields]
        if not (expected.args or shared) and expected.origin and actual.origin:
            return same(expected.origin, actual.origin)
        return all(same(expected.fields[name], actual.fields[name]) for name in shared)

    def show(self, value: Instance, parts: list[str]) -> str:
        _, fields, origin = parts
        facts = [f"that prints as {text!a}" for text in value.args]
        if value.fields:
            facts.append(f"with {fields}")
        if value.origin and not facts:
            return origin
        return f"<{' '.join([value.name, *facts])}>"


def _origin(content: Any) -> Do | None:
    if content is None or isinstance(content, Do):
        return content
    raise TypeError("not a call")
