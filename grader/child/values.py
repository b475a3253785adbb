"""Values as type-tagged JSON, written without calling any of the student's methods.

Every JSON object is a tag with one key: `{"tuple": [1, 2]}`. A subclass of a built-in type
counts as that type. An object of one of the support module's classes travels as its fields.
"""

from __future__ import annotations

import sys
from _json import encode_basestring_ascii as quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Mapping
    from typing import Any

MAX_ITEMS = 20_000
MAX_DEPTH = 20
_MAX_INT_BITS = 4096
_SMALL = 2**30
_COLLECTIONS: tuple[Any, ...] = (tuple, set, frozenset)


class Foreign:
    """A value that cannot travel, known only by a description. It equals nothing."""

    def __init__(self, description: str) -> None:
        self.description = description


class Shared(list["Any"]):
    """A list that is the very same object as another in this or an earlier call's arguments."""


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


class Raised:
    """In a list of results, an exception: its type and its own parents, and its line."""

    __slots__ = ("line", "names")

    def __init__(self, names: list[str], line: int) -> None:
        self.names = names
        self.line = line

    def __repr__(self) -> str:
        return f"raises {self.names[0]}"


class _TooLarge(Exception):
    pass


def encode(
    value: object,
    classes: Container[str],
    lists: dict[int, object] | None = None,
    room: int = MAX_ITEMS,
) -> str:
    """The value as JSON text. With `lists`, the lists met so far by id, repeats are marked."""
    try:
        return _Writer(classes, lists, room).write(value, MAX_DEPTH)
    except _TooLarge:
        return '{"foreign":"a value too large or too deep to check"}'


class _Writer:
    def __init__(self, classes: Container[str], lists: dict[int, object] | None, room: int) -> None:
        self.classes = classes
        self.mark_shared = lists is not None
        self.lists = {} if lists is None else lists
        self.room = room

    def spend(self, items: int) -> None:
        self.room -= items
        if self.room < 0:
            raise _TooLarge

    def write(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind is bool:
            return "true" if value else "false"
        if value is None:
            return "null"
        if kind is int and -_SMALL < value < _SMALL:
            return str(value)
        if kind is list and depth:
            return self.write_list(value, depth)
        if issubclass(kind, str):
            self.spend(str.__len__(value))
            return quote(value)
        if issubclass(kind, int):
            if int.bit_length(value) > _MAX_INT_BITS:
                raise _TooLarge
            return int.__repr__(value)
        if issubclass(kind, float):
            return f'{{"float":"{float.__repr__(value)}"}}'
        if depth == 0:
            raise _TooLarge
        if issubclass(kind, list):
            return self.write_list(value, depth)
        if issubclass(kind, dict):
            return f'{{"dict":{self.write_pairs(value, depth)}}}'
        for base in _COLLECTIONS if issubclass(kind, _COLLECTIONS) else ():
            if issubclass(kind, base):
                self.spend(base.__len__(value))
                return f'{{"{base.__name__}":{self.write_items(base.__iter__(value), depth)}}}'
        if kind is Do:
            return f'{{"do":{self.write_items([value.name, *value.args], depth)}}}'
        if kind is Raised:
            return f'{{"raised":{self.write_items([value.line, *value.names], depth)}}}'
        if kind.__module__.partition(".")[0] == "pathlib":
            return f'{{"path":{quote(value.as_posix())}}}'
        for ancestor in kind.__mro__:
            if ancestor.__name__ in self.classes and kind.__dictoffset__:
                fields = self.write_pairs(object.__getattribute__(value, "__dict__"), depth)
                return f'{{"object":[{quote(ancestor.__name__)},{fields}]}}'
        return f'{{"foreign":{quote(f"an object of type {kind.__name__[:40]}")}}}'

    def write_list(self, value: list[Any], depth: int) -> str:
        self.spend(list.__len__(value))
        items = list.copy(value)
        text = self.write_grid(items) or self.write_items(items, depth)
        if self.mark_shared:
            if id(value) in self.lists:
                return f'{{"shared":{text}}}'
            self.lists[id(value)] = value
        return text

    def write_grid(self, rows: list[Any]) -> str:
        """Separate, equally long lists of single characters as one text; else nothing."""
        if not rows or set(map(type, rows)) != {list}:
            return ""
        width, ids = len(rows[0]), set(map(id, rows))
        if (
            set(map(len, rows)) != {width}
            or len(ids) < len(rows)
            or not self.lists.keys().isdisjoint(ids)
        ):
            return ""
        if not 0 < width * len(rows) <= self.room:
            return ""
        try:
            cells = "".join(map("".join, rows))
        except TypeError:
            return ""
        if len(cells) != width * len(rows) or not all(map(all, rows)):
            return ""
        self.spend(len(cells))
        self.lists.update(zip(map(id, rows), rows, strict=True))
        return f'{{"grid":[{width},{quote(cells)}]}}'

    def write_items(self, items: Iterable[Any], depth: int) -> str:
        return "[" + ",".join([self.write(item, depth - 1) for item in items]) + "]"

    def write_pairs(self, value: dict[Any, Any], depth: int) -> str:
        self.spend(dict.__len__(value))
        write, depth = self.write, depth - 1
        pairs = [
            f"[{quote(key) if type(key) is str else write(key, depth)},{write(item, depth)}]"
            for key, item in dict.items(value)
        ]
        return "[" + ",".join(pairs) + "]"


def untag(classes: Mapping[str, type], tagged: dict[str, Any]) -> object:
    """The `object_hook` that undoes `encode`. Raises LookupError, TypeError or ValueError."""
    ((tag, content),) = tagged.items()
    if type(content) is str:
        if tag == "foreign":
            return Foreign(content)
        if tag == "float":
            return float(content)
        if tag == "path":
            import pathlib

            return pathlib.Path(content)
    elif type(content) is list and len(content) <= MAX_ITEMS:
        if tag == "grid":
            width, text = content
            cells = list(map(sys.intern, text[:MAX_ITEMS]))
            return [cells[start : start + width] for start in range(0, len(cells), width)]
        if tag == "do":
            return Do(*content)
        if tag == "raised":
            return Raised([str(content[1]), *map(str, content[2:])], int(content[0]))
        if tag != "object":
            return _CONTAINERS[tag](content)
        name, fields = content
        instance: object = object.__new__(classes[name])
        vars(instance).update({key: item for key, item in fields if type(key) is str})
        return instance
    raise ValueError(f"unknown tag {tag!r}")


_CONTAINERS: dict[str, Any] = {
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "dict": dict,
    "shared": Shared,
}


def intern_strings(namespace: dict[str, Any]) -> None:
    """Make a module's text constants the same objects as the equal texts inside arguments.

    In a real program `cell is SHIP` works, because every cell holds the constant itself.
    """
    for name, value in list(namespace.items()):
        if type(value) is str:
            namespace[name] = sys.intern(value)


def classes_of(namespace: Mapping[str, Any]) -> dict[str, type]:
    """The classes that a module defines."""
    return {
        name: value
        for name, value in namespace.items()
        if isinstance(value, type) and value.__module__ == namespace["__name__"]
    }
