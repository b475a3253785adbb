"""Holds the source and options of a run, and finds their files once the folder has moved."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from grader.assignment.ledger import path_from
from grader.classroom.lms.policy import parse_late
from grader.core.errors import InputError

_PATHS = ("source", "assignment", "gradebook")


class InCourse(NamedTuple):
    """Holds what a course's `file` adds to the choices.

    `days_left` has the late students who have spent some days. The course's gradebook marks some
    students as `excused`.
    """

    file: str
    late_days: int = 0
    grace_minutes: int = 0
    days_left: Mapping[str, int] = {}
    excused: Sequence[str] = []


class Choices(NamedTuple):
    """Holds the source and options of a run. Paths are absolute."""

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
        """Return each option that is set, as it is typed."""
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
        """Drop an option, named as --drop takes it: "late", "zero" for all, or "zero=STUDENT"."""
        name, _, student = option.lstrip("-").partition("=")
        key = name.replace("-", "_")
        if key == "zero" and student in self.zero:
            return self._replace(zero=tuple(zeroed for zeroed in self.zero if zeroed != student))
        if student or key not in {flag.partition(" ")[0] for flag in self.flags()}:
            kept = [flag.replace("_", "-") if " " not in flag else flag for flag in self.flags()]
            there = ", ".join(flag.replace(" ", "=", 1) for flag in kept) or "none"
            raise InputError(f"--drop {option}: this folder has no such option. It has: {there}")
        keys = (key, "column") if key == "gradebook" else (key,)
        return self._replace(**{field: self._field_defaults[field] for field in keys})

    def moved(self, old: str, new: Path) -> "Choices":
        """Follow the files that came along when the folder moved from `old` to `new`.

        Where `old` is not known, they are those of the same name beside the folder.
        """
        found: dict[str, Any] = {}
        for key in _PATHS:
            path = getattr(self, key)
            if path and Path(path).is_absolute() and old != str(new):
                relative = path_from(Path(old), Path(path)) if old else f"../{Path(path).name}"
                if (beside := Path(os.path.normpath(new / relative))).exists():
                    found[key] = str(beside)
        return self._replace(**found)
