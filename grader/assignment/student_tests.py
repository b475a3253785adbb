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
    """Students are told its `function`, and what `shows` it. `change` is for the author alone."""

    change: str
    function: str
    shows: str
    files: Mapping[str, str]


class Bugs(NamedTuple):
    """`struck` has the change of each that the author has taken out."""

    right: Mapping[str, str]
    counting: list[Bug]
    struck: list[str]

    def dumps(self) -> str:
        bugs = [it._asdict() for it in self.counting]
        stored = {"format": FORMAT, "right": self.right, "bugs": bugs, "struck": self.struck}
        return json.dumps(stored, indent=1) + "\n"


def read_bugs(folder: Path) -> Bugs | None:
    """With the author's edits of the list."""
    if not (folder / STORED).exists():
        return None
    try:
        stored = json.loads(read_text(folder / STORED))
        if stored["format"] != FORMAT:
            raise InputError(f"{folder / STORED}: this version of grade reads only format {FORMAT}")
        made = {it["change"]: Bug(**it) for it in stored["bugs"]}
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{folder / STORED} is damaged ({error}); delete it, and freeze") from None
    try:
        counting = [
            made.pop(it["change"])._replace(function=str(it["function"]), shows=str(it["shows"]))
            for it in tomllib.loads(read_text(folder / LISTED)).get("bugs", ())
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
    """`part` has a check for each bug, and `listed` stands for it where it is not graded."""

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
