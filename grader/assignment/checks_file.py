"""Read checks.toml: each of a course's tests with its points and visibility."""

import math
import tomllib
from collections.abc import Collection, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from grader.assignment.settings import read_text
from grader.core.errors import InputError
from grader.core.printable import printable

FORMAT = 1
FILE_NAME = "checks.toml"
VISIBILITIES = ("visible", "after_due_date", "after_published", "hidden")
# How the id of an added check starts.
ADDED = "added::"


class CheckSetting(NamedTuple):
    test: str
    title: str
    points: float
    visibility: str = "visible"

    @property
    def is_added(self) -> bool:
        return self.test.startswith(ADDED)


class PartSetting(NamedTuple):
    """A Part's title and checks, as the file lists them."""

    title: str
    rows: list[CheckSetting]


class Manual(NamedTuple):
    """A question for marking by hand. `answer` is its name in a notebook."""

    item: str
    points: float
    description: str
    answer: str


class Checks(NamedTuple):
    parts: list[PartSetting]
    manual: list[Manual]

    @property
    def rows(self) -> list[CheckSetting]:
        return [row for part in self.parts for row in part.rows]

    def only(self, tests: Collection[str]) -> "Checks":
        """Keep only these tests. Each Part stays, so that it keeps its number."""
        parts = [
            PartSetting(title, [row for row in own if row.test in tests])
            for title, own in self.parts
        ]
        return self._replace(parts=parts)

    def as_table(self) -> dict[str, Any]:
        def row(setting: CheckSetting | Manual) -> dict[str, Any]:
            return setting._asdict() | {"points": _written(setting.points)}

        parts = [{"title": title, "check": list(map(row, own))} for title, own in self.parts]
        return {"format": FORMAT, "part": parts, "manual": list(map(row, self.manual))}


def read_checks(path: Path) -> Checks:
    try:
        return checks_from(tomllib.loads(read_text(path)))
    except (tomllib.TOMLDecodeError, _Mistake) as error:
        raise InputError(f"{path}: {error}") from None


def checks_from(table: Mapping[str, Any]) -> Checks:
    if table.get("format") != FORMAT:
        raise _Mistake(f"it must start with format = {FORMAT}")
    _confirm_keys(table, ("format", "part", "manual"), "the file")
    parts = []
    for part in _tables(table, "part"):
        _confirm_keys(part, ("title", "check"), "a [[part]]")
        rows = list(map(_row, _tables(part, "check")))
        parts.append(PartSetting(_text(part, "title", "a [[part]]"), rows))
    checks = Checks(parts, list(map(_manual, _tables(table, "manual"))))
    met = set()
    for name in (
        *(row.test for row in checks.rows),
        *(question.item for question in checks.manual),
    ):
        if name in met:
            raise _Mistake(f"{name} is listed twice")
        met.add(name)
    return checks


class _Mistake(InputError):
    pass


def _row(table: Mapping[str, Any]) -> CheckSetting:
    test = table.get("test")
    if not isinstance(test, str):
        raise _Mistake("a [[part.check]] has no test")
    _confirm_keys(table, CheckSetting._fields, test)
    if (visibility := str(table.get("visibility", "visible")).strip().lower()) not in VISIBILITIES:
        raise _Mistake(f"the visibility of {test} must be one of {', '.join(VISIBILITIES)}")
    return CheckSetting(test, _text(table, "title", test), _points(table, test), visibility)


def _manual(table: Mapping[str, Any]) -> Manual:
    item = _text(table, "item", "a [[manual]]")
    _confirm_keys(table, Manual._fields, item)
    description, answer = (str(table.get(key, "")) for key in ("description", "answer"))
    return Manual(item, _points(table, item), printable(description), answer)


def _tables(table: Mapping[str, Any], key: str) -> list[Mapping[str, Any]]:
    found = table.get(key, [])
    if not (isinstance(found, list) and all(isinstance(entry, dict) for entry in found)):
        raise _Mistake(f"each {key} must stand under a heading in double brackets")
    return found


def _confirm_keys(table: Mapping[str, Any], keys: Collection[str], owner: str) -> None:
    for key in table:
        if key not in keys:
            raise _Mistake(f"{owner} has the unknown key {key!r}; the keys are {', '.join(keys)}")


def _text(table: Mapping[str, Any], key: str, owner: str) -> str:
    if not (isinstance(text := table.get(key), str) and text.strip()):
        raise _Mistake(f"{owner} needs its {key}, in quotes")
    return printable(text, 200)


def _points(table: Mapping[str, Any], owner: str) -> float:
    try:
        exact = Fraction(str(table["points"]).replace(" ", ""))
    except (KeyError, ValueError, ZeroDivisionError):
        raise _Mistake(f'{owner} needs its points, such as 2, 0.5 or "10/3"') from None
    if not 0 <= exact < 10**9:
        raise _Mistake(f"the points of {owner} must be 0 or more, and under 1,000,000,000")
    return int(exact) if exact.denominator == 1 else float(exact)


def _written(points: float) -> float | str:
    if math.isclose(points, round(points, 6), abs_tol=1e-12):
        return int(points) if points == int(points) else round(points, 6)
    return str(Fraction(points).limit_denominator(10**6))
