"""Check the comment lines at the top of a file, in which students say who they are."""

import re

from grader.assignment.assignment import Assignment
from grader.core.printable import printable
from grader.submission.intake import header_lines

# A placeholder that starts like this must be replaced; the other lines may stay as they are.
_PLACEHOLDER = re.compile(r"your ", re.IGNORECASE)


def header_warning(assignment: Assignment, source: str) -> str | None:
    wanted, found = assignment.settings.header, header_lines(source)
    if sum(bool(_value(line)) for line in found) >= len(wanted):
        return None
    own = [line for line in wanted if _PLACEHOLDER.match(line)]
    if len(found) < len(wanted) or not own:
        return f"Start the file with the template's {len(wanted)} comment lines, filled in."
    unfilled = [line for line in own if line in found] or own
    return f"Fill in these comment lines at the top of the file: {'; '.join(unfilled)}."


def login_warning(assignment: Assignment, source: str, login: str | None) -> str | None:
    """Warn the instructor if the header's login is missing, or is not the one the LMS knows."""
    number = assignment.settings.login_line
    if not number:
        return None
    label = _PLACEHOLDER.sub("", assignment.settings.header[number - 1], count=1)
    lines = header_lines(source)
    if login:
        known = re.escape(login.partition("@")[0])
        # Students reorder the lines, and write "NetID: x" or "x@school.edu".
        if any(re.search(rf"(?<![\w.]){known}(?![\w.])", line, re.I) for line in lines[:10]):
            return None
    stated = _value(lines[number - 1]) if len(lines) >= number else ""
    if not stated:
        return f"The header has no {label}."
    if login:
        return f"The header's {label} is {printable(stated, 40)}, but the login is {login}."
    return None


def _value(line: str) -> str:
    """Return what the student wrote on a header line, which may be nothing."""
    value = line.rpartition(":")[2].strip()
    return "" if _PLACEHOLDER.match(value) else value
