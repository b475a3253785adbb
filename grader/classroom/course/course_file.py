"""Read course.toml. A mistake in it is an InputError that names its place."""

import difflib
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from grader.assignment.assignment import built_in_names
from grader.classroom.lms.policy import parse_due, parse_late
from grader.core.errors import InputError
from grader.core.printable import printable
from grader.submission.intake import decode

_KEYS = (
    "title",
    "gradebook",
    "late",
    "late_days",
    "grace_minutes",
    "zone",
    "groups",
    "assignments",
)
_ASSIGNMENT_KEYS = ("name", "assignment", "download", "due", "group", "column", "worksheet")
# An assignment's name is also that of its folder, and of its column in term.csv.
_NAME = re.compile(r"\w([\w .-]{0,58}\w)?")
_TAKEN = re.compile(r"students?|name|total|late_days_used|.*\.(csv|html|json)|gradebook_filled.*")


class CourseEntry(NamedTuple):
    """Describes one assignment. Paths are absolute, and `due` is as --due takes it."""

    name: str
    assignment: str
    download: Path | None
    due: str | None
    group: str
    column: str | None
    worksheet: Path | None


class WeightedGroup(NamedTuple):
    weight: Decimal | None = None
    drop_lowest: int = 0


class Course(NamedTuple):
    """Holds what course.toml says.

    `late` is as --late takes it. The group "" has the assignments that name none.
    """

    path: Path
    title: str
    gradebook: Path | None
    late: str | None
    late_days: int
    grace_minutes: int
    groups: Mapping[str, WeightedGroup]
    assignments: Sequence[CourseEntry]
    zone: str | None = None

    @property
    def spare_weight(self) -> Decimal:
        """Return the weight that the groups without one share."""
        return Decimal(100) - sum(group.weight or 0 for group in self.groups.values())

    def error(self, place: str, cause: str) -> InputError:
        return _error(self.path, place, cause)


def _error(path: Path, place: str, cause: str) -> InputError:
    return InputError(printable(f"{path}{', ' if place else ''}{place}: {cause}"))


class _Table:
    def __init__(self, path: Path, place: str, values: object, keys: Collection[str]) -> None:
        self.path, self.place = path, place
        if not isinstance(values, dict):
            raise self.error("it should be a table of keys and values.")
        self.values: dict[str, Any] = values
        for key in values:
            if key not in keys and key in _KEYS:
                raise self.error(f"{key} belongs at the top of the file, above every [heading].")
            if key not in keys:
                raise self.error(f"the key {key!r} is unknown. {_hint(key, keys)}")

    def error(self, cause: str) -> InputError:
        return _error(self.path, self.place, cause)

    def text(self, key: str, required: bool = False) -> str:
        value = self.values.get(key, "")
        if type(value) not in (str, int) or (required and not str(value).strip()):
            raise self.error(f'it needs a {key} in quotes, like {key} = "hw1".')
        return str(value).strip()

    def count(self, key: str, most: int) -> int:
        value = self.values.get(key, 0)
        if type(value) is not int or not 0 <= value <= most:
            raise self.error(f"{key} must be a whole number from 0 to {most:,}.")
        return value

    def file(self, key: str, must_exist: bool = True) -> Path | None:
        if not (text := self.text(key)):
            return None
        path = (self.path.parent / Path(text.replace("\\", "/")).expanduser()).resolve()
        if must_exist and not path.exists():
            raise self.error(f"the {key} {path} does not exist.")
        return path


def _hint(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name.lower(), list(known), n=1)
    return f"Did you mean {near[0]}?" if near else f"There are: {', '.join(known) or 'none'}."


def read_course(path: Path) -> Course:
    try:
        top = _Table(path, "", tomllib.loads(decode(path.read_bytes())), _KEYS)
    except tomllib.TOMLDecodeError as error:
        raise _error(path, "", f"{error}.") from None
    tables = top.values.get("groups", {})
    if not isinstance(tables, dict):
        raise top.error("write each group under a heading like [groups.homework].")
    groups = {name: _group(path, name, values) for name, values in tables.items()}
    listed = top.values.get("assignments")
    if not (isinstance(listed, list) and listed):
        raise top.error("it needs assignments, each under the heading [[assignments]].")
    course = Course(
        path=path,
        title=printable(top.text("title", required=True)),
        gradebook=top.file("gradebook"),
        late=_late(top),
        late_days=top.count("late_days", 365),
        grace_minutes=top.count("grace_minutes", 10_080),
        groups=groups | {"": WeightedGroup()},
        assignments=[_entry(path, at, values, groups) for at, values in enumerate(listed, 1)],
        zone=top.text("zone") or None,
    )
    _check_together(course)
    return course


def _group(path: Path, name: str, values: object) -> WeightedGroup:
    table = _Table(path, f"[groups.{name}]", values, WeightedGroup._fields)
    weight = table.values.get("weight")
    if weight is not None and not (type(weight) in (int, float) and 0 <= weight <= 10_000):
        raise table.error("weight must be a number from 0 to 10,000, without quotes or %.")
    return WeightedGroup(
        None if weight is None else Decimal(str(weight)), table.count("drop_lowest", 999)
    )


def _late(top: _Table) -> str | None:
    late = top.values.get("late", [])
    text = ",".join(map(str, late)) if isinstance(late, list) else str(late)
    try:
        return text if text and parse_late(text) else None
    except InputError:
        raise top.error("late must be percentages from 0 to 100, like [10, 25, 50].") from None


def _entry(path: Path, number: int, values: object, groups: Collection[str]) -> CourseEntry:
    known_as = values.get("name", number) if isinstance(values, dict) else number
    table = _Table(path, f"assignment {known_as}", values, _ASSIGNMENT_KEYS)
    name, group = table.text("name", required=True), table.text("group")
    if not _NAME.fullmatch(name):
        raise table.error("a name has up to 60 letters, digits, spaces, dots and dashes.")
    if _TAKEN.fullmatch(name.lower()):
        raise table.error("the term's own files use that name. Choose another.")
    if group and group not in groups:
        raise table.error(f"there is no [groups.{group}]. {_hint(group, groups)}")
    table.values.setdefault("assignment", name)
    assignment = table.text("assignment", required=True)
    if assignment not in built_in_names():
        assignment = str(table.file("assignment"))
    download, worksheet = (table.file(key, must_exist=False) for key in ("download", "worksheet"))
    column = table.text("column") or None
    return CourseEntry(name, assignment, download, _due(table), group, column, worksheet)


def _due(table: _Table) -> str | None:
    if (due := table.values.get("due")) is None:
        return None
    if isinstance(due, datetime) and due.tzinfo:
        raise table.error("due names a time zone, but the LMS's times have none. Take it off.")
    text = due.isoformat() if isinstance(due, date) else str(due)
    try:
        parse_due(text)
    except InputError as error:
        raise table.error(str(error).removeprefix("--")) from None
    return text


def _check_together(course: Course) -> None:
    seen: set[tuple[str, str]] = set()
    for entry in course.assignments:
        for key, value in (("name", entry.name), ("column", entry.column)):
            if value and (key, value.casefold()) in seen:
                raise course.error(
                    f"assignment {entry.name}", f"another has the {key} {value} too."
                )
            seen.add((key, (value or "").casefold()))
        if entry.column and not course.gradebook:
            raise course.error(f"assignment {entry.name}", "a column needs a gradebook at the top.")
        if course.groups[entry.group].weight is None and course.spare_weight <= 0:
            raise course.error(
                f"assignment {entry.name}",
                "the weights leave nothing of 100 for it. Put it in a group that has a weight.",
            )
    for name, group in course.groups.items():
        size = sum(assignment.group == name for assignment in course.assignments)
        if group.drop_lowest and group.drop_lowest >= size:
            raise course.error(
                f"[groups.{name}]", f"drop_lowest = {group.drop_lowest} would drop every score."
            )
