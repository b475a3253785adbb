"""Turn a case's arguments into the packed form that the child builds them from."""

import functools
import marshal
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from grader.child.arguments import NESTED, OBJECT, PLAIN, RANDOM
from grader.child.values import Do, encode

if TYPE_CHECKING:
    from grader.child.arguments import Packed, Slot

Case = tuple[Any, ...]
_IMMUTABLE = frozenset({int, float, bool, type(None)})


class Seeded(NamedTuple):
    """An argument that reaches the student's function as `random.Random(seed)`."""

    seed: int


class Again(tuple[Any, ...]):
    """A case whose objects are the very ones of the case before it, with these field values.

    It finds functions that remember something about an object between calls.
    """


class Given(tuple[Any, ...]):
    """A case with more than arguments: lines to type, text files by name, or methods to call.

    `typed` may be a function, from the screen so far to the next line, or to None at the end.
    """

    typed: Sequence[str] | Callable[[str], str | None]
    files: Mapping[str, str]
    then: Sequence[Do]
    # What the solution made of it, where that was frozen.
    answer: Any = None

    def __new__(
        cls,
        *args: Any,
        typed: Sequence[str] | Callable[[str], str | None] = (),
        files: Mapping[str, str] = {},
        then: Sequence[Do] = (),
    ) -> Self:
        case = super().__new__(cls, args)
        case.typed = typed.splitlines() if isinstance(typed, str) else typed
        case.files, case.then = files, then
        return case

    @property
    def lines(self) -> list[str]:
        return [] if callable(self.typed) else list(map(str, self.typed))

    def but(self, **changes: Any) -> "Given":
        case = Given(*self)
        vars(case).update(vars(self), **changes)
        return case


class Batch:
    """Cases that share one load. A `lasting` batch is packed once for any number of students."""

    def __init__(
        self, cases: Sequence[Case], classes: Mapping[str, type], lasting: bool = False
    ) -> None:
        self.lasting = lasting
        self.converses = any(type(it) is Given and callable(it.typed) for it in cases)
        self.cases = cases
        self.packed = marshal.dumps([_pack(case, classes) for case in cases])

    def unpacked(self) -> list["Packed"]:
        packed: list[Packed] = marshal.loads(self.packed)
        return packed


def _pack(case: Case, classes: Mapping[str, type]) -> "Packed":
    fixed = list(case)
    slots: list[Slot] = []
    for position, value in enumerate(case):
        kind = type(value)
        if kind in _IMMUTABLE or (kind is tuple and _IMMUTABLE.issuperset(map(type, value))):
            continue
        if kind is str:
            fixed[position] = sys.intern(value)
            continue
        fixed[position] = None
        try:
            if kind is Seeded:
                slots.append((position, RANDOM, "", value.seed))
            elif kind.__name__ in classes:
                slots.append((position, OBJECT, kind.__name__, _dumps(vars(value))))
            else:
                slots.append((position, PLAIN, "", _dumps(value)))
        except ValueError:  # it holds further objects
            text = encode(value, classes)
            if '{"foreign":' in text:
                raise TypeError(f"argument {position + 1} cannot be sent: {text[:200]}") from None
            slots.append((position, NESTED, "", text))
    if type(case) is not Given:
        return fixed, slots, type(case) is Again, None
    methods = encode(list(case.then), classes) if case.then else ""
    return fixed, slots, False, (case.lines, dict(case.files), methods)


def _dumps(value: Any) -> bytes:
    return _as_the_child_would(marshal.dumps(value))


@functools.lru_cache(maxsize=256)
def _as_the_child_would(data: bytes) -> bytes:
    """marshal's bytes depend on reference counts, and a new copy has the same ones as there.

    Equal values also come out as one object, which a batch then holds only once.
    """
    copy = marshal.loads(data)
    return marshal.dumps(copy)
