"""Names the lines that a comment is on, in words that no spreadsheet takes for a date."""

import re
from typing import NamedTuple

_LINES = re.compile(
    r"'?(?:lines? *)?(\d{1,6})(?: *(?:[-\u2013\u2014]|to) *(\d{1,6}))?"
    r"(?: +(?:of|in) +(.+))?",
    re.IGNORECASE,
)


class Lines(NamedTuple):
    """A range of lines in a student's work.

    `section` is a file's path or "cell 3". It is empty for a program of one file.
    """

    first: int
    last: int
    section: str = ""

    def __str__(self) -> str:
        numbers = (
            f"lines {self.first}-{self.last}" if self.last > self.first else f"line {self.last}"
        )
        return f"{numbers} of {self.section}" if self.section else numbers


def lines_in(text: str) -> Lines | None:
    """Read "line 3", "3-5" or "lines 3-5 of shapes.py". Return None for anything else."""
    if not (match := _LINES.fullmatch(text.replace("\xa0", " "))):
        return None
    first, last = int(match[1]), int(match[2] or match[1])
    return Lines(first, last, match[3] or "") if 1 <= first <= last else None
