"""What the walks need to know about one kind of value."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any

    Classes = Mapping[str, type]
    Same = Callable[[Any, Any], bool]


class TooLarge(Exception):
    """The value is past a limit on what can be packed."""


class Kind:
    """The defaults suit a value with nothing inside it.

    A subclass of a type counts as that type, and a student may have written it. So `parts` and
    `pack` go through the base type, as in `list.copy(value)`, and call none of its own methods.
    """

    # The key of its JSON object, as in {"tuple": [1, 2]}. Empty where JSON has the kind already.
    tag = ""
    types: tuple[type, ...] = ()

    def owns(self, cls: type) -> bool:
        return issubclass(cls, self.types)

    def parts(self, value: Any) -> Sequence[Any]:
        """The values inside it."""
        return ()

    def with_parts(self, value: Any, parts: list[Any]) -> Any:
        """A new value like it, with these inside. One that cannot change may stand for itself."""
        return value

    def in_use(self, value: Any) -> Any:
        """What code is given for it, where the judge holds only a stand-in."""
        return value

    def pack(self, value: Any, parts: list[str]) -> str:
        """The JSON under its tag. `parts` are packed already."""
        return f"[{','.join(parts)}]"

    def unpack(self, content: Any, classes: Classes) -> Any:
        """Undo `pack`. The content may be forged: raise LookupError, TypeError or ValueError."""
        raise ValueError(f"unknown tag {self.tag!r}")

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        """`expected` is of this kind, and `actual` of any. `same` compares parts."""
        return type(expected) is type(actual) and bool(expected == actual)

    def show(self, value: Any, parts: list[str]) -> str:
        """As Python would write it. `parts` are shown already."""
        return repr(value)


def required(content: Any, cls: type) -> Any:
    if type(content) is not cls:
        raise TypeError(f"not a {cls.__name__}")
    return content
