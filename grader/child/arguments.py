"""How arguments travel from the judge to the child, and how a change to one is noticed.

A packed case is `(arguments, slots, again, given)`. Values that cannot change sit in `arguments`;
each other one has a slot `(position, kind, class name, data)`. Only the judge writes these,
so they may use marshal, which is many times quicker than JSON. `given` is None, or the lines to
type, the files, and the methods to call as JSON.
"""

from __future__ import annotations

from marshal import dumps, loads

from grader.child.values import encode, untag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Slot = tuple[int, int, str, Any]
    Packed = tuple[list[Any], list[Slot], bool, tuple[list[str], dict[str, str], str] | None]

OBJECT, PLAIN, NESTED, RANDOM = range(4)


def build(kind: int, name: str, data: Any, classes: dict[str, type]) -> Any:
    if kind == OBJECT:
        instance: object = object.__new__(classes[name])
        object.__setattr__(instance, "__dict__", loads(data))  # works on frozen classes too
        return instance
    if kind == PLAIN:
        return loads(data)
    if kind == RANDOM:
        import random

        return random.Random(data)
    import json

    return json.loads(data, object_hook=lambda tagged: untag(classes, tagged))


def unchanged(kind: int, value: Any, data: Any, classes: dict[str, type]) -> bool:
    """True proves it, for types and shared lists too. False only means that the judge must look."""
    try:
        if kind == OBJECT:
            return bool(dumps(value.__dict__) == data)
        if kind == PLAIN:
            return bool(dumps(value) == data)
    except Exception:
        return False
    return kind == RANDOM or encode(value, classes, {}) == data
