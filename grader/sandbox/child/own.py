"""Build the objects of the student's own classes that a case asks for, and describe any."""

from __future__ import annotations

from grader.core.values import Code, Do, Instance, Let, Named, On, Seeded, Table, Var, mapped
from grader.core.values.operators import call_method

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from grader.sandbox.child.module import Loader


class ObjectBuilder:
    def __init__(self, loader: Loader) -> None:
        self.loader = loader
        # By id: each object that was built, and the case's own value for it.
        self.origins: dict[int, tuple[object, Any]] = {}
        self.variables: dict[str, Any] = {}

    def built(self, value: Any) -> Any:
        """Return the value with each step and `Seeded`, at any depth, replaced by its object."""
        return mapped(value, self._build)

    def _build(self, value: Any) -> Any:
        origin: Do | Seeded
        if type(value) is Var:
            return self.variables[value.name]
        if type(value) is On:
            return call_method(value.args[0], value.name, *split(value.args[1:]))
        if type(value) is Table:
            return value.built()
        if type(value) is Code:
            code = compile(value.name, "<case>", "eval")
            graded = {
                name: self.loader.find(name) for name in code.co_names if name in self.loader.homes
            }
            return eval(code, self.loader.namespace | graded)
        if type(value) is Let:
            (made,) = value.args
            self.variables[value.name] = made
            origin = Var(value.name)
        elif type(value) is Do:
            origin = Do(value.name, *map(self._as_given, value.args))
            arguments, named = split(value.args)
            made = self._find(value.name)(*arguments, **named)
        elif type(value) is Seeded:
            origin, made = value, generator(value)
        else:
            return value
        if type(made).__module__ != "builtins":
            self.origins[id(made)] = made, origin
        return made

    def _find(self, dotted: str) -> Any:
        first, *rest = dotted.split(".")
        found = self.loader.find(first)
        for name in rest:
            found = getattr(found, name)
        return found

    def _as_given(self, value: Any) -> Any:
        """Return a copy of the value, with the objects that were built for it turned back."""
        if id(value) in self.origins:
            return self.origins[id(value)][1]
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(map(self._as_given, value))
        if type(value) is dict:
            return {self._as_given(key): self._as_given(item) for key, item in value.items()}
        return value

    def describe(self, value: Any) -> Any:
        """Return what stands for an object in a reply, if it is the student's or a case's."""
        cls = type(value)
        _, origin = self.origins.get(id(value), (None, None))
        if type(origin) is Seeded:
            return origin
        if cls.__module__ not in ("__main__", *self.loader.own_modules):
            return None
        members = {
            name: member for owner in cls.__mro__[-2::-1] for name, member in vars(owner).items()
        }
        printed = []
        if "__str__" in members or "__repr__" in members:
            try:
                printed.append(str(value))
            except Exception as error:  # the student's own, so it is part of the answer
                printed.append(f"<str() raised {type(error).__name__}>")
        return Instance(cls.__name__, printed, _public_fields(value, members), origin)


def split(values: Sequence[Any]) -> tuple[list[Any], dict[str, Any]]:
    """Return the positional arguments, and those by keyword."""
    named = {value.name: value.args[0] for value in values if type(value) is Named}
    return [value for value in values if type(value) is not Named], named


def generator(seeded: Seeded) -> Any:
    import random

    return random.Random(seeded.seed)


def _public_fields(value: Any, members: dict[str, Any]) -> dict[str, Any]:
    """Return only plain fields, since an object that leads to others and back has no end."""
    own = getattr(value, "__dict__", None)
    names = [*own] if type(own) is dict else []
    names += [name for name, member in members.items() if hasattr(type(member), "__set__")]
    fields = {}
    for name in names:
        if type(name) is not str or name.startswith("_"):
            continue
        try:
            field = getattr(value, name)
        except Exception:  # the student's property fails, so there is no such field
            continue
        if _is_plain(field, 4):
            fields[name] = field
    return fields


def _is_plain(value: Any, depth: int) -> bool:
    if type(value) is dict:
        value = list(value.items())
    if type(value) in (list, tuple, set, frozenset):
        return depth > 0 and all(_is_plain(item, depth - 1) for item in value)
    return type(value) in (bool, int, float, str, type(None))
