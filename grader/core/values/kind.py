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
    """Handles one kind of value. The defaults suit a value with nothing inside it.

    A subclass of a type counts as that type, and a student may have written it. So `parts` and
    `pack` go through the base type, as in `list.copy(value)`, and call none of its own methods.
    """

    # The key of its JSON object, as in {"tuple": [1, 2]}. Empty where JSON has the kind already.
    tag = ""
    types: tuple[type, ...] = ()

    def owns(self, cls: type) -> bool:
        return issubclass(cls, self.types)

    def parts(self, value: Any) -> Sequence[Any]:
        """Return the values inside the value."""
        return ()

    def with_parts(self, value: Any, parts: list[Any]) -> Any:
        """Return a new value like it, with these inside. An immutable one may stand for itself."""
        return value

    def in_use(self, value: Any) -> Any:
        """Return what code is given for the value, where the judge holds only a stand-in."""
        return value

    def pack(self, value: Any, parts: list[str]) -> str:
        """Return the JSON that goes under the tag. `parts` are packed already."""
        return f"[{','.join(parts)}]"

    def unpack(self, content: Any, classes: Classes) -> Any:
        """Undo `pack`. The content may be forged: raise LookupError, TypeError or ValueError."""
        raise ValueError(f"unknown tag {self.tag!r}")

    def same(self, expected: Any, actual: Any, same: Same) -> bool:
        """Compare `expected`, of this kind, with `actual`, of any. `same` compares parts."""
        return type(expected) is type(actual) and bool(expected == actual)

    def show(self, value: Any, parts: list[str]) -> str:
        """Write the value as Python would. `parts` are shown already."""
        return repr(value)


def required(content: Any, cls: type) -> Any:
    if type(content) is not cls:
        raise TypeError(f"not a {cls.__name__}")
    return content
