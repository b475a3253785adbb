"""The Part that grades the tests which students write, as an assignment holds it.

reference/bugs.json has the right solution and each faulty one. reference/bugs.toml lists those
that count, and is the author's to edit. Without reference/, the Part is only listed.
"""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from grader.assignment.part import PartOfTests
from grader.assignment.settings import read_text
from grader.core.errors import InputError

FORMAT, POINTS = 1, 10
STORED, LISTED = "reference/bugs.json", "reference/bugs.toml"
# The check that every test of the student's passes on the right solution. It is worth nothing.
ALL_PASS = "your_tests.all_pass"


class Bug(NamedTuple):
    """A faulty solution. Students are told its `function` and what `shows` it, never `change`."""

    change: str
    function: str
    shows: str
    files: Mapping[str, str]


class Bugs(NamedTuple):
    """Holds the right solution and the bugs. `struck` has each change that the author took out."""

    right: Mapping[str, str]
    counting: list[Bug]
    struck: list[str]

    def dumps(self) -> str:
        bugs = [bug._asdict() for bug in self.counting]
        stored = {"format": FORMAT, "right": self.right, "bugs": bugs, "struck": self.struck}
        return json.dumps(stored, indent=1) + "\n"


def read_bugs(folder: Path) -> Bugs | None:
    """Read the stored bugs, with the author's edits of the list."""
    if not (folder / STORED).exists():
        return None
    try:
        stored = json.loads(read_text(folder / STORED))
        if stored["format"] != FORMAT:
            raise InputError(f"{folder / STORED}: this version of grade reads only format {FORMAT}")
        made = {bug["change"]: Bug(**bug) for bug in stored["bugs"]}
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{folder / STORED} is damaged ({error}); delete it, and freeze") from None
    try:
        counting = [
            made.pop(bug["change"])._replace(function=str(bug["function"]), shows=str(bug["shows"]))
            for bug in tomllib.loads(read_text(folder / LISTED)).get("bugs", ())
        ]
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{folder / LISTED}: {error}") from None
    except (LookupError, TypeError):
        raise InputError(
            f"{folder / LISTED}: each bug needs its change as it was written, a function and what"
            " shows it. To add one, use --buggy"
        ) from None
    return Bugs(stored["right"], counting, [*stored["struck"], *made])


class StudentTests:
    """Holds `part`, with a check for each bug, and `listed`, its stand-in when it is not graded."""

    def __init__(self, folder: Path, file_name: str, number: int) -> None:
        self.file_name, self.bugs = file_name, read_bugs(folder)
        self.sources = [folder / STORED, folder / LISTED] if self.bugs else []
        self.part, self.listed = PartOfTests("Your tests"), PartOfTests("Your tests")
        self.listed.title = f"Your tests: {POINTS} points on submission"
        self.part.number = self.listed.number = number
        self.listed.take(ALL_PASS, "test", "Your tests pass on your own code.", 0, "visible")
        self.part.take(ALL_PASS, "test", "Each of your tests can count.", 0, "visible")
        counting = self.bugs.counting if self.bugs else ()
        if self.bugs and not counting:
            raise InputError(f"{folder / LISTED} lists no bug. Delete {STORED} too, and freeze")
        for at, bug in enumerate(counting, 1):
            title = f"Your tests catch bug {at}, in {bug.function}."
            self.part.take(f"your_tests.bug_{at}", "test", title, POINTS / len(counting), "visible")
