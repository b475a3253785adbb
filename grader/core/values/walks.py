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
    """Tell whether value and type are equal, all the way down. `expected` may hold patterns."""
    return expected is actual or KIND_OF[type(expected)].same(expected, actual, same)


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Return a copy with each value in it, innermost first, replaced by what `change` gives."""
    kind = KIND_OF[type(value)]
    return change(kind.with_parts(value, [mapped(part, change) for part in kind.parts(value)]))


def copy(value: Any) -> Any:
    """Return a copy for a rule to use. It shares nothing that can change."""
    try:
        return marshal.loads(marshal.dumps(value))  # a short cut for plain values
    except ValueError:
        kind = KIND_OF[type(value)]
        return kind.in_use(kind.with_parts(value, list(map(copy, kind.parts(value)))))


def with_tables(value: Any) -> Any:
    """Put a `Table` for each real array or frame, and a plain number for each of numpy's."""
    if "numpy" not in sys.modules or not any(map(_is_numpys, inside(value))):
        return value
    return mapped(value, lambda part: part.item() if _is_numpys(part) else part)


def _is_numpys(value: Any) -> bool:
    return isinstance(KIND_OF[type(value)], ScalarKind | TableKind) and type(value) is not Table


def inside(value: Any) -> Iterator[Any]:
    """Yield the value, and every value in it."""
    yield value
    for part in KIND_OF[type(value)].parts(value):
        yield from inside(part)


def show(value: Any, symbols: Container[str] = ()) -> str:
    """Write it like repr, in a fixed order, and escape all past ASCII but for `symbols`."""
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
    """Return the value with each float standing for any number that close, by size or by share."""
    return mapped(value, lambda part: Near(part, tolerance) if type(part) is float else part)


def is_object(value: object) -> bool:
    """Tell whether the value is of one of the support module's classes."""
    return KIND_OF[type(value)] is OBJECT and hasattr(value, "__dict__")
