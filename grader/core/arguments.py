"""How a case travels from the judge to the child, and how a change to an argument is noticed.

A packed case is `(arguments, slots, again, given)`. Values that cannot change sit in `arguments`;
each other one has a slot `(position, form, class name, data)`. Only the judge writes these,
so they may use marshal, which is many times quicker than JSON. `given` is None, or how the case
starts, the lines to type, the files, the later calls as JSON, the command line, the clock's time,
and for a case of chance `(seed, runs, the first run to make, the one to stop at)`.
"""

from __future__ import annotations

from marshal import dumps, loads

from grader.core.values import Seeded, unpack

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Slot = tuple[int, int, str, Any]
    Runs = tuple[int, int, int, int]
    Extras = tuple[str, list[str], dict[str, bytes], str, list[str], float | None, Runs | None]
    Packed = tuple[list[Any], list[Slot], bool, Extras | None]

# An object's fields in marshal, a plain value in marshal, a seed, or any value in JSON.
OBJECT, PLAIN, SEED, NESTED = range(4)


class Start:
    """How a case starts."""

    CALL = "call"  # the Part's function or class is called with the arguments
    IMPORT = "import"  # the file is imported afresh
    RUN = "run"  # the file is run as a program
    LOAD = "load"  # the same, but by an import, so without its main block
    LOAD_OR_RUN = "load_or_run"  # by an import; and with its main block, if that did nothing
    PROGRAMS = (RUN, LOAD, LOAD_OR_RUN)


def stored_value(form: int, class_name: str, data: Any, classes: Mapping[str, type]) -> Any:
    if form == OBJECT:
        instance: object = object.__new__(classes[class_name])
        object.__setattr__(instance, "__dict__", loads(data))  # works on frozen classes too
        return instance
    if form == PLAIN:
        return loads(data)
    return Seeded(data) if form == SEED else unpack(data, classes)


def is_unchanged(form: int, value: Any, data: bytes) -> bool:
    """Try to prove an argument unchanged, in types and shared lists too. Else the judge looks."""
    if form == SEED:
        return True
    try:
        return dumps(value.__dict__ if form == OBJECT else value) == data
    except (AttributeError, ValueError):
        return False
