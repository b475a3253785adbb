"""How arguments travel from the judge to the child, and how a change to one is noticed.

A packed case is `(arguments, slots, again)`. Values that cannot change sit in `arguments`;
each other one has a slot `(position, kind, class name, data)`. Only the judge writes these,
so they may use marshal, which is many times quicker than JSON.
"""

from __future__ import annotations

from marshal import dumps, loads

from grader.child.values import encode, untag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Slot = tuple[int, int, str, Any]
    Packed = tuple[tuple[Any, ...], list[Slot], bool]

OBJECT, PLAIN, NESTED, RANDOM = range(4)


def build(kind: int, name: str, data: Any, classes: dict[str, type]) -> Any:
    if kind == OBJECT:
        instance: object = object.__new__(classes[name])
        instance.__dict__ = loads(data)
        return instance
    if kind == PLAIN:
        return loads(data)
    if kind == RANDOM:
        import random

        return random.Random(data)
    import json

    return json.loads(data, object_hook=lambda tagged: untag(classes, tagged))


def snapshot(kind: int, value: Any, classes: dict[str, type]) -> object:
    """Equal snapshots prove that a value is unchanged, in types and in shared lists too."""
    if kind == RANDOM:
        return None
    if kind == NESTED:
        return encode(value, classes, mark_shared=True)
    try:
        return dumps(value.__dict__ if kind == OBJECT else value)
    except Exception:
        return object()
