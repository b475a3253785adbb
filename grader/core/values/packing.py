"""Values as type-tagged JSON. Every JSON object is a tag with one key: `{"tuple": [1, 2]}`."""

from __future__ import annotations

from _json import encode_basestring_ascii as quote

from grader.core.values.kind import TooLarge as TooLarge
from grader.core.values.kinds import BY_TAG, KIND_OF, OBJECT
from grader.core.values.kinds.containers import MAX_ITEMS
from grader.core.values.kinds.objects import ErrorClassKind
from grader.core.values.kinds.patterns import AnythingKind, LikeKind, NearKind
from grader.core.values.kinds.tables import ScalarKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container
    from typing import Any

    from grader.core.values.kind import Classes
    from grader.core.values.kinds.own import Instance

    Describe = Callable[[Any], Instance | None]

MAX_DEPTH = 20
_LIST = KIND_OF[list]
_TEXT = KIND_OF[str]
_NEVER_PACKED = (AnythingKind, ErrorClassKind, LikeKind, NearKind)
_SMALL = 2**30


def pack(
    value: object,
    classes: Container[str] = (),
    lists: dict[int, object] | None = None,
    room: int = MAX_ITEMS,
    describe: Describe | None = None,
) -> str:
    """Return the value as JSON. None of the student's methods is called, unless by `describe`.

    `classes` names the support module's. With `lists`, those met so far by id, a repeat is marked.
    `room` limits the items and characters. `describe` speaks for objects of any other class.
    """
    try:
        return _Packer(classes, lists, room, describe).pack(value, MAX_DEPTH)
    except TooLarge:
        return '{"foreign":""}'


def unpack(text: str, classes: Classes) -> Any:
    import json

    return json.loads(text, object_hook=lambda tagged: unpack_tag(classes, tagged))


def unpack_tag(classes: Classes, tagged: dict[str, Any]) -> object:
    """Undo `pack`, as an `object_hook`. Raises LookupError, TypeError or ValueError."""
    ((tag, content),) = tagged.items()
    return BY_TAG[tag].unpack(content, classes)


class _Packer:
    def __init__(
        self,
        classes: Container[str],
        lists: dict[int, object] | None,
        room: int,
        describe: Describe | None,
    ) -> None:
        self.classes = classes
        self.marks_shared = lists is not None
        self.lists = {} if lists is None else lists
        self.room = room
        self.describe = describe

    def spend(self, items: int) -> None:
        self.room -= items
        if self.room < 0:
            raise TooLarge

    def pack(self, value: Any, depth: int) -> str:
        cls = type(value)
        if cls is bool:  # the commonest values take a short cut
            return "true" if value else "false"
        if cls is int and -_SMALL < value < _SMALL:
            return str(value)
        kind = KIND_OF[cls]
        if kind is _LIST:
            return self.pack_list(value, depth)
        if kind is OBJECT or isinstance(kind, _NEVER_PACKED):
            return self.pack_object(value, depth)
        if type(kind) is ScalarKind:
            return pack(float(value) if value.dtype.kind == "f" else value.item())
        if kind is _TEXT:
            self.spend(str.__len__(value))
        content = kind.pack(value, self.pack_parts(kind.parts(value), depth))
        return f'{{"{kind.tag}":{content}}}' if kind.tag else content

    def pack_parts(self, parts: Any, depth: int) -> list[str]:
        if not parts:
            return []
        if not depth:
            raise TooLarge
        self.spend(len(parts))
        pack, depth = self.pack, depth - 1
        return [pack(part, depth) for part in parts]

    def pack_object(self, value: Any, depth: int) -> str:
        cls = type(value)
        for ancestor in cls.__mro__ if cls.__dictoffset__ else ():
            if ancestor.__name__ in self.classes:
                fields = OBJECT.fields(value)
                names = [quote(name) if type(name) is str else "null" for name in dict.keys(fields)]
                parts = self.pack_parts(list(dict.values(fields)), depth)
                return OBJECT.pack_as(ancestor.__name__, names, parts)
        if self.describe and (described := self.describe(value)):
            return self.pack(described, depth)
        return f'{{"foreign":{quote(cls.__name__[:40])}}}'

    def pack_list(self, value: list[Any], depth: int) -> str:
        items = list.copy(value)
        text = self.pack_grid(items) or f"[{','.join(self.pack_parts(items, depth))}]"
        if self.marks_shared:
            if id(value) in self.lists:
                return f'{{"shared":{text}}}'
            self.lists[id(value)] = value
        return text

    def pack_grid(self, rows: list[Any]) -> str:
        """Pack separate, equally long lists of single characters as one text; else return ""."""
        if not rows or set(map(type, rows)) != {list}:
            return ""
        width, by_id = len(rows[0]), dict(zip(map(id, rows), rows))  # noqa: B905
        if len(by_id) < len(rows) or not self.lists.keys().isdisjoint(by_id):
            return ""
        if set(map(len, rows)) != {width} or not 0 < width * len(rows) <= self.room:
            return ""
        try:
            cells = "".join(map("".join, rows))
        except TypeError:
            return ""
        if len(cells) != width * len(rows) or not all(map(all, rows)):
            return ""
        self.spend(len(rows) + len(cells))
        self.lists.update(by_id)
        return f'{{"grid":[{width},{quote(cells)}]}}'
