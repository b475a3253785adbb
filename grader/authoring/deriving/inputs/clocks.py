"""Set each case's clock: around the dates in its input, leap days and the turn of a year."""

import ast
import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from random import Random

from grader.authoring.deriving.drafts import Draft, draft
from grader.authoring.deriving.task import Unit
from grader.core.values import inside

_YEARS = range(2024, 2033)
_CALENDARS_EDGES = ((2, 28), (2, 29), (3, 1), (12, 31), (1, 1))
_FIELDS = {"year": range(1950, 2021), "month": range(1, 13), "day": range(1, 29)}
# The ways to choose a day below this one are near a date of the input, or a day of note.
_ORDINARY = 4
_SOME_MORNING = datetime(2025, 6, 17, 9, 30)


def with_clocks(unit: Unit, cases: Sequence[Draft], rng: Random, edges: bool = True) -> list[Draft]:
    """Give the cases their clocks. Without `edges`, each is on an ordinary day."""
    if not unit.reads_the_clock:
        # With a clock of the case's own, sleeping has no limit.
        return [draft(case, now=_SOME_MORNING) if "sleep" in unit.words else case for case in cases]
    days = [*_CALENDARS_EDGES, *_days_named(unit)]
    # The dates of the input lie in the past, unless a sample has one that does not.
    looks_back = all(day.year < _YEARS[0] for sample in unit.samples for day in _dates_in(sample))
    ways = (rng.randrange(12) if edges else _ORDINARY for _ in cases)
    return [_timed(case, looks_back, days, way, rng) for case, way in zip(cases, ways, strict=True)]


def _days_named(unit: Unit) -> Iterator[tuple[int, int]]:
    """Yield each month and day that the solution spells out, and the day after it."""
    constants = (node for node in unit.nodes if isinstance(node, ast.Constant))
    ordered = sorted(constants, key=lambda node: (node.lineno, node.col_offset))
    for pair in itertools.pairwise(node.value for node in ordered):
        for month, day in (pair, pair[::-1]):
            if type(month) is type(day) is int and 1 <= month <= 12 and 1 <= day <= 31:
                yield from ((month, day), (month, day + 1))


def calendar_field(unit: Unit, parameter: str) -> Sequence[int]:
    """Return the values of a year, month or day, if the solution uses the parameter as one."""
    for node in unit.nodes if unit.words & {"date", "datetime"} else ():
        pairs: list[tuple[ast.expr, str]] = []
        match node:
            case ast.Call(ast.Name("date" | "datetime") | ast.Attribute(attr="date" | "datetime")):
                pairs += zip(node.args, _FIELDS, strict=False)
            case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
                sides = (getattr(side, "elts", [side]) for side in (left, right))
                for one, other in zip(*sides, strict=False):
                    pairs += [(one, getattr(other, "attr", "")), (other, getattr(one, "attr", ""))]
        for value, field in pairs:
            if field in _FIELDS and ast.unparse(value) == parameter:
                return _FIELDS[field]
    return ()


def _timed(
    case: Draft, looks_back: bool, days: Sequence[tuple[int, int]], way: int, rng: Random
) -> Draft:
    dates, year = list(_dates_in(case)), rng.choice(_YEARS)
    if looks_back:
        year = max([year, *(given.year + 1 for given in dates if given.year < 9000)])
    if dates and way < 3:
        own = rng.choice(dates)
        year = own.year if way == 0 and not looks_back and own.year in range(1971, 2200) else year
        day = _near(year, own.month, own.day) + timedelta(rng.choice((-1, 0, 0, 1)))
    elif way < _ORDINARY:
        day = _near(year, *rng.choice(days))
    else:
        day = date(year, 1, 1) + timedelta(rng.randrange(365))
    # Whether a leap day's anniversary has come on 28 February is a matter of taste.
    is_leaps_eve = (day.month, day.day) == (2, 28) and (day + timedelta(1)).day == 1
    if is_leaps_eve and any((given.month, given.day) == (2, 29) for given in dates):
        day -= timedelta(1)
    now = datetime.combine(day, time(rng.randrange(24), rng.choice((0, 0, 30, 59))))
    return draft(case, now=now, is_on_an_edge=way < _ORDINARY)


def _near(year: int, month: int, day: int) -> date:
    return date(year, month, 1) + timedelta(day - 1)


def _dates_in(case: Draft) -> Iterator[date]:
    """Yield the case's dates, given as such or as three numbers in any of the usual orders."""
    values = list(inside([list(case), list(case.then), case.lines, list(case.argv)]))
    yield from (value for value in values if isinstance(value, date))
    written = " ".join(str(value) for value in values if type(value) in (int, str))
    numbers = list(map(int, re.findall(r"\d{1,4}", written)[:30]))
    for three in zip(numbers, numbers[1:], numbers[2:], strict=False):
        for year, month, day in itertools.permutations(three):
            with contextlib.suppress(ValueError):
                if 1900 <= year < 2200 and year != three[1]:
                    yield date(year, month, day)
