"""The source and options of a run, and where their files are once the folder has moved."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from grader.assignment.ledger import path_from
from grader.classroom.lms.due import parse_late
from grader.core.errors import InputError

_PATHS = ("source", "assignment", "gradebook")


class InCourse(NamedTuple):
    """What a course's `file` adds. `days_left` has the late students who have spent some days.

    The course's gradebook marks some students as `excused`.
    """

    file: str
    late_days: int = 0
    grace_minutes: int = 0
    days_left: Mapping[str, int] = {}
    excused: Sequence[str] = []


class Choices(NamedTuple):
    """The source and options of a run. Paths are absolute."""

    source: str = ""
    assignment: str = "battleship"
    due: str | None = None
    late: str | None = None
    gradebook: str | None = None
    column: str | None = None
    zero: tuple[str, ...] = ()
    part: int | None = None
    seed: int | None = None
    salvage: bool = False
    allow_unconfined: bool = False
    course: InCourse | None = None
    zone: str | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Choices":
        course = InCourse(*stored["course"]) if stored.get("course") else None
        return cls(**stored)._replace(zero=tuple(stored["zero"]), course=course)

    def flags(self) -> dict[str, str]:
        """Each option that is set, as it is typed."""
        flags = {f"zero {name}": f"--zero {name}" for name in self.zero}
        for key, value in self._asdict().items():
            if key in ("source", "assignment", "zero", "course") or value is None or value is False:
                continue
            flag = f"--{key.replace('_', '-')}"
            flags[key] = flag if value is True else f"{flag} {value}"
        return flags

    @property
    def penalties(self) -> tuple[float, ...]:
        return () if self.late is None else parse_late(self.late)

    def free_days_of(self, student: str) -> int:
        return self.course.days_left.get(student, self.course.late_days) if self.course else 0

    def without(self, option: str) -> "Choices":
        """`option` is as --drop takes it: "late", "zero" for all of those, or "zero=STUDENT"."""
        name, _, student = option.lstrip("-").partition("=")
        key = name.replace("-", "_")
        if key == "zero" and student in self.zero:
            return self._replace(zero=tuple(it for it in self.zero if it != student))
        if student or key not in {it.partition(" ")[0] for it in self.flags()}:
            kept = [it.replace("_", "-") if " " not in it else it for it in self.flags()]
            there = ", ".join(it.replace(" ", "=", 1) for it in kept) or "none"
            raise InputError(f"--drop {option}: this folder has no such option. It has: {there}")
        keys = (key, "column") if key == "gradebook" else (key,)
        return self._replace(**{it: self._field_defaults[it] for it in keys})

    def moved(self, old: str, new: Path) -> "Choices":
        """For a folder that was at `old` and is at `new`: files that came along are its own.

        Where `old` is not known, they are those of the same name beside it.
        """
        found: dict[str, Any] = {}
        for key in _PATHS:
            path = getattr(self, key)
            if path and Path(path).is_absolute() and old != str(new):
                relative = path_from(Path(old), Path(path)) if old else f"../{Path(path).name}"
                if (beside := Path(os.path.normpath(new / relative))).exists():
                    found[key] = str(beside)
        return self._replace(**found)
