"""Cases in the packed form that the child builds them from."""

import functools
import marshal
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from grader.core.arguments import NESTED, OBJECT, PLAIN, SEED, Start, stored_value
from grader.core.cases.case import Again, Case, Given
from grader.core.cases.files import file_bytes
from grader.core.values import Foreign, Seeded, inside, pack, unpack

if TYPE_CHECKING:
    from grader.core.arguments import Packed, Slot

_IMMUTABLE = frozenset({int, float, bool, type(None)})
_NO_LIMIT = sys.maxsize


class Batch:
    """Cases that share one load. A `lasting` batch is packed once for any number of students."""

    def __init__(
        self, cases: Sequence[Case], classes: Mapping[str, type], lasting: bool = False
    ) -> None:
        self.cases = list(map(Given.of, cases))
        self.classes = classes
        self.lasting = lasting
        self.count = len(cases)
        self.converses = any(callable(case.typed) for case in self.cases)
        self.is_by_chance = any(case.runs for case in self.cases)
        self.needs_load = any(case.start == Start.CALL for case in self.cases)
        self.packed = marshal.dumps([_pack(case, classes) for case in self.cases])

    def unpacked(self) -> list["Packed"]:
        packed: list[Packed] = marshal.loads(self.packed)
        return packed

    @functools.cached_property
    def is_plain(self) -> bool:
        """Tell whether the cases have arguments alone, which the packed form holds exactly."""
        return not any(
            given or any(form == NESTED for _, form, _, _ in slots)
            for _, slots, _, given in self.unpacked()
        )

    def copies(self, indexes: Iterable[int]) -> list[Given]:
        """Return these of the cases, made of new objects that nobody else holds."""
        if not self.is_plain:
            return [self.cases[index].copy() for index in indexes]
        cases, classes = [], self.classes
        for arguments, slots, again, _ in map(self.unpacked().__getitem__, indexes):
            for position, form, class_name, data in slots:
                arguments[position] = stored_value(form, class_name, data, classes)
            cases.append(tuple.__new__(Again if again else Given, arguments))
        return cases


class StoredBatch(Batch):
    """Plain cases, known by their packed form until someone asks for them."""

    def __init__(self, packed: bytes, count: int, classes: Mapping[str, type]) -> None:
        self.packed, self.count, self.classes = packed, count, classes
        self.lasting = self.needs_load = self.is_plain = True
        self.converses = self.is_by_chance = False

    @functools.cached_property
    def cases(self) -> list[Given]:  # type: ignore[override]
        return self.copies(range(self.count))


def _pack(case: Given, classes: Mapping[str, type]) -> "Packed":
    fixed = list(case)
    slots: list[Slot] = []
    for position, value in enumerate(case):
        cls = type(value)
        if cls in _IMMUTABLE or (cls is tuple and _IMMUTABLE.issuperset(map(type, value))):
            continue
        if cls is str:
            fixed[position] = sys.intern(value)
            continue
        fixed[position] = None
        try:
            if cls is Seeded:
                slots.append((position, SEED, "", value.seed))
            elif cls.__name__ in classes:
                slots.append((position, OBJECT, cls.__name__, _dumps(vars(value))))
            else:
                slots.append((position, PLAIN, "", _dumps(value)))
        except ValueError:  # it holds further objects
            slots.append((position, NESTED, "", _as_json(value, classes)))
    if not vars(case):
        return fixed, slots, case.again, None
    then = _as_json(list(case.then), classes) if case.then else ""
    made = (0, case.runs) if case.only is None else (case.only, case.only + 1)
    runs = (case.seed, case.runs, *made) if case.runs else None
    files = {name: file_bytes(text) for name, text in case.files.items()}
    given = case.start, case.lines, files, then, list(case.argv), _seconds(case), runs
    return fixed, slots, case.again, given


def _seconds(case: Given) -> float | None:
    """Return the time on the case's clock. A date stands for its noon."""
    if not case.now:
        return None
    import calendar

    noon = 0 if hasattr(case.now, "hour") else 12 * 3600
    return float(calendar.timegm(case.now.timetuple()) + noon)


def _as_json(value: Any, classes: Mapping[str, type]) -> str:
    text = pack(value, classes, room=_NO_LIMIT)
    if '"foreign"' in text:
        for part in inside(unpack(text, classes)):
            if type(part) is Foreign:
                raise TypeError(f"an argument cannot be sent: {part!r}")
    return text


def _dumps(value: Any) -> bytes:
    return _as_the_child_would(marshal.dumps(value))


@functools.lru_cache(maxsize=256)
def _as_the_child_would(data: bytes) -> bytes:
    """Marshal a new copy. The bytes depend on reference counts, which are then the child's.

    Equal values also come out as one object, which a batch then holds only once.
    """
    copy = marshal.loads(data)
    return marshal.dumps(copy)
