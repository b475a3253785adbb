"""Reads the deadline and the late policy as the instructor types them."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from grader.core.errors import InputError

_ISO = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d|\d{8})"
    r"(?:[T ](?P<time>\d\d:\d\d(?::\d\d(?:\.\d+)?)?|\d{4}(?:\d\d)?))?"
    r"(?P<zone> ?(?:Z|UTC|GMT|[A-Z]{1,3}T|[+-]\d\d(?::?\d\d)?))?",
    re.IGNORECASE,
)


def parse_due(text: str) -> datetime:
    """Return the last moment that is on time. A bare date means the end of that day."""
    match = _ISO.fullmatch(text.strip())
    if match and match["zone"]:
        raise InputError(
            f"--due {text!r} names a time zone, but the LMS's times have none. "
            "Give the time as the LMS shows it, such as 2026-01-05T23:59. For git, add --zone."
        )
    if match:
        with suppress(ValueError):
            clock = time.fromisoformat(match["time"] or "23:59:59")
            return datetime.combine(date.fromisoformat(match["date"]), clock)
    raise InputError(
        f"--due {text!r} is not a date and time that can be read only one way. Write year, month "
        "and day, then a 24-hour time if you need one: 2026-01-05 or 2026-01-05T23:59."
    )


def parse_late(text: str) -> tuple[float, ...]:
    """Return the percentage that is taken off for each day."""
    items = [item.strip().removesuffix("%") for item in re.split("[,;]", text)]
    if not all(re.fullmatch(r"\d{1,3}(\.\d+)?", item) and float(item) <= 100 for item in items):
        raise InputError(f"--late {text!r} is not percentages from 0 to 100, such as 10,25,50")
    return tuple(map(float, items))
