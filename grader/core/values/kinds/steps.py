"""The steps of a story with several objects in it, and code as an argument."""

from __future__ import annotations

from grader.core.values.kind import required
from grader.core.values.kinds.own import Do, DoKind
from grader.core.values.operators import SPELLINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from grader.core.values.kind import Classes


class Let(Do):
    """`Let(name, value)` keeps a value, or what a call gives, for later steps."""

    __slots__ = ()


class Var(Do):
    """`Var(name, class_name)` is what a `Let` has kept. The class is empty for a plain value."""

    __slots__ = ()


class On(Do):
    """`On(name, owner, *args)` calls a method. ".size" reads an attribute, and ".size=" sets it."""

    __slots__ = ()


class Named(Do):
    """`Named(name, value)` is a keyword argument."""

    __slots__ = ()


class Code(Do):
    """`Code(text)` is an expression, such as a lambda. It sees the student's names."""

    __slots__ = ()


class StepKind(DoKind):
    def __init__(self, cls: type[Do]) -> None:
        self.cls = cls
        self.types = (cls,)
        self.tag = cls.__name__.lower()

    def with_parts(self, value: Any, parts: list[Any]) -> Do:
        return self.cls(value.name, *parts)

    def unpack(self, content: Any, classes: Classes) -> Do:
        name, *args = required(content, list)
        return self.cls(required(name, str), *args)

    def show(self, value: Any, parts: list[str]) -> str:
        name: str = value.name
        if self.cls is Let:
            return f"{name} = {''.join(parts)}"
        if self.cls is Named:
            return f"{name}={''.join(parts)}"
        return written(name, parts) if self.cls is On and parts else name


def written(name: str, parts: list[str]) -> str:
    """Write a method's call as a person would, from its owner and its arguments."""
    owner, *arguments = parts
    if name.endswith("="):
        return f"{owner}{name[:-1]} = {''.join(arguments)}"
    if name.startswith("."):
        return owner + name
    spelling = SPELLINGS.get(name, "")
    if spelling.count("{") == len(parts):
        return spelling.format(*parts)
    return f"{owner}.{name}({', '.join(arguments)})"


KINDS = tuple(map(StepKind, (Let, Var, On, Named, Code)))
