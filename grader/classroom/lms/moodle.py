"""Reads Moodle's names of folders, or starts of file names.

Their form is `<name>_<participant id>_assignsubmission_file`.
"""

import re
from contextlib import suppress
from datetime import datetime

from grader.classroom.lms.model import TYPED_ANSWER, Attempt, Tops
from grader.core.errors import InputError

_ENTRY = re.compile(
    r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)(?:_(?P<file>.*))?"
)
# Moodle's own id for the students who are in no group. It leaves that out of the name.
_DEFAULT_GROUP = "0"


def recognise(tops: Tops) -> list[str]:
    """Return the names that are Moodle's."""
    return list(filter(_ENTRY.fullmatch, tops))


def attempts(tops: Tops) -> list[Attempt]:
    """Return one attempt for each student: Moodle gives only the current one."""
    found: dict[str, Attempt] = {}
    for match in filter(None, map(_ENTRY.fullmatch, tops)):
        number = match["id"] or _DEFAULT_GROUP
        attempt = found.setdefault(number, Attempt(number, match["name"]))
        for member in tops[match.string]:
            if match["kind"] != "file":
                attempt.extras[member] = TYPED_ANSWER
            else:
                attempt.add_upload(member, match.string, match["file"] or "")
    return list(found.values())


def time_in(text: str) -> datetime:
    """Read a time as a worksheet has it: "Monday, 5 January 2026, 2:03 PM"."""
    from dateutil import parser

    # In 1/5/2026, either number could be the month.
    if re.match(r"\d{4}|.*[A-Za-z]{3}", text) and re.search(r"\d:\d\d", text):
        with suppress(OverflowError, ValueError):
            return parser.parse(text, ignoretz=True)
    raise InputError(
        f"the time {text!r} in the worksheet cannot be read in only one way. Download the"
        " worksheet again with Moodle in English, and do not save it from a spreadsheet."
    )
