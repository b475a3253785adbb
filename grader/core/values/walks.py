"""Compare, copy, search and show a value of any kind."""

from __future__ import annotations

import marshal
import sys

from grader.core.values.kinds import KIND_OF, OBJECT
from grader.core.values.kinds.patterns import TOLERANCE, Near
from grader.core.values.kinds.tables import ScalarKind, Table, TableKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterator
    from typing import Any


def same(expected: Any, actual: Any) -> bool:
    """Equal in value and in type, all the way down. The expected value may hold patterns."""
    return expected is actual or KIND_OF[type(expected)].same(expected, actual, same)


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each value in it, from the innermost out, replaced by what `change` gives."""
    kind = KIND_OF[type(value)]
    return change(kind.with_parts(value, [mapped(part, change) for part in kind.parts(value)]))


def copy(value: Any) -> Any:
    """For a rule to use. It shares nothing that can change."""
    try:
        return marshal.loads(marshal.dumps(value))  # a short cut for plain values
    except ValueError:
        kind = KIND_OF[type(value)]
        return kind.in_use(kind.with_parts(value, list(map(copy, kind.parts(value)))))


def with_tables(value: Any) -> Any:
    """With a `Table` for each real array or frame, and a plain number for each of numpy's."""
    if "numpy" not in sys.modules or not any(map(_is_numpys, inside(value))):
        return value
    return mapped(value, lambda it: it.item() if _is_numpys(it) else it)


def _is_numpys(value: Any) -> bool:
    return isinstance(KIND_OF[type(value)], ScalarKind | TableKind) and type(value) is not Table


def inside(value: Any) -> Iterator[Any]:
    """The value, and every value in it."""
    yield value
    for part in KIND_OF[type(value)].parts(value):
        yield from inside(part)


def show(value: Any, symbols: Container[str] = ()) -> str:
    """Like repr, in a fixed order, with each character past ASCII escaped but for `symbols`."""
    text = _written(value)
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        char if " " <= char <= "~" or char in symbols else ascii(char)[1:-1] for char in text
    )


def _written(value: Any) -> str:
    kind = KIND_OF[type(value)]
    return kind.show(value, [_written(part) for part in kind.parts(value)])


def about(value: Any, tolerance: float = TOLERANCE) -> Any:
    """The value, with each float in it standing for any number that close, by size or by share."""
    return mapped(value, lambda it: Near(it, tolerance) if type(it) is float else it)


def is_object(value: object) -> bool:
    """Whether it is of one of the support module's classes."""
    return KIND_OF[type(value)] is OBJECT and hasattr(value, "__dict__")
