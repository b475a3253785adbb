"""Reads Brightspace's names of folders, or starts of file names.

Their form is `<user>-<assignment> - <name> - <time>`.
"""

import re
from collections import Counter
from datetime import datetime

from grader.classroom.lms.model import Attempt, Tops
from grader.core.errors import InputError

UNREADABLE_DATES = (
    "the dates in this Brightspace download cannot be read. Set your Brightspace account's"
    " language to English, and download it again."
)
_ENTRY = re.compile(
    r"(?P<id>\d+)-(?P<assignment>\d+) - (?P<name>.+?) ?- "
    r"(?P<date>(?:(?!- ).)*?\d{4}(?:(?!- ).)*?),? "
    r"(?P<hour>\d\d?)[_.:]?(?P<minute>\d\d)(?:\s?(?P<half>[AaPp])\.? ?[Mm]\.?)?"
    r"(?: - (?P<file>.+))?"
)
# Some schools put a student's number beside the name.
_STUDENT_NUMBER = re.compile(r"(?: - )?\(?\b([A-Za-z]{0,3}\d{4,}[A-Za-z]?)\b\)?(?: - )?")


def folder_of(path: str) -> str | None:
    """Return the name of the attempt that this entry is part of."""
    match = next(filter(None, map(_ENTRY.fullmatch, path.split("/"))), None)
    return match and match.string.removesuffix(f" - {match['file']}")


def recognise(tops: Tops) -> list[str]:
    """Return the names that are Brightspace's."""
    return list(filter(_ENTRY.fullmatch, tops))


def attempts(tops: Tops) -> list[Attempt]:
    """Return one attempt for each student and time."""
    matches = list(filter(None, map(_ENTRY.fullmatch, tops)))
    if len(numbers := sorted({match["assignment"] for match in matches})) > 1:
        raise InputError(
            f"The download mixes assignments: {numbers[0]} and {numbers[1]}. Give each its own"
            " folder, or a student's attempt at one would replace the other."
        )
    found: dict[tuple[str, ...], Attempt] = {}
    for match in matches:
        key = match.group("id", "date", "hour", "minute", "half")
        number = _STUDENT_NUMBER.search(match["name"])
        name = " ".join(_STUDENT_NUMBER.sub(" ", match["name"]).split()) or match["name"]
        new = Attempt(match["id"], name, time=_time(match), number=number[1] if number else "")
        attempt = found.setdefault(key, new)
        for member in tops[match.string]:
            attempt.add_upload(member, match.string, match["file"] or "")
    counts = Counter(attempt.student for attempt in found.values())
    for attempt in found.values():
        if not attempt.time and counts[attempt.student] > 1:
            raise InputError(f"{attempt.name} has several attempts, and {UNREADABLE_DATES}")
    return list(found.values())


def _time(match: re.Match[str]) -> datetime | None:
    from dateutil import parser

    # In 1/5/2026, either number could be the month.
    if not re.match(r"\d{4}|.*[A-Za-z]", match["date"]):
        return None
    half = f" {match['half']}M" if match["half"] else ""
    try:
        return parser.parse(f"{match['date']} {match['hour']}:{match['minute']}{half}")
    except (OverflowError, ValueError):
        return None
