"""Holds what the tests showed of the task, and stores that beside the solution."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from grader.assignment.settings import read_text
from grader.core.cases.case import Given
from grader.core.errors import InputError
from grader.core.values import pack, unpack

FILE_NAME = "recording.json"
# Format 2 names the tests that each case comes from.
FORMAT = 2
_ROOM = 10**9


class Recording(NamedTuple):
    """Holds the tests' calls, and what the tests tolerate.

    `stories` start with an import, and `runs` run the whole file. `free` has, by the name of a
    function or method, the variants of it that the tests let pass, and `insisted` those that they
    do not. `words` are the solution's names that the tests mention. `private` are the files that
    the solution writes, and no test looks at.
    """

    stories: Sequence[Given]
    runs: Sequence[Given]
    free: Mapping[str, Sequence[str]]
    insisted: Mapping[str, Sequence[str]]
    words: Sequence[str]
    # By a class's name, the attributes that the tests read, "__str__" among them.
    visible: Mapping[str, Sequence[str]]
    private: Sequence[str]
    # Only in format 1: whether the rules give a point for printing nothing on import.
    forbids_test_code: bool = False

    def of_tests(self, tests: Collection[str]) -> "Recording":
        """Return a copy with only the cases that come from these tests alone."""

        def own(cases: Sequence[Given]) -> list[Given]:
            return [
                case for case in cases if case.tests and all(test in tests for test in case.tests)
            ]

        return self._replace(stories=own(self.stories), runs=own(self.runs))

    def dumps(self) -> str:
        texts: dict[str, int] = {}

        def row(case: Given) -> dict[str, Any]:
            files = {name: texts.setdefault(text, len(texts)) for name, text in case.files.items()}
            then = json.loads(pack(list(case.then), room=_ROOM))
            given = {"typed": case.lines, "argv": list(case.argv), "files": files}
            return {"start": case.start, **given, "then": then, "tests": list(case.tests)}

        cases = {key: list(map(row, getattr(self, key))) for key in ("stories", "runs")}
        return json.dumps({"format": FORMAT, **self._asdict(), **cases, "texts": [*texts]}) + "\n"


def stored_in(reference: Path) -> Recording | None:
    """Return the recording that lies in this folder, if it has one."""
    if not (path := reference / FILE_NAME).exists():
        return None
    text = read_text(path)
    try:
        stored = json.loads(text)
        if stored.pop("format") not in (1, FORMAT):
            raise InputError(f"{FILE_NAME}: this version of grade reads formats 1 and {FORMAT}")
        texts = stored.pop("texts")

        def case(row: dict[str, Any]) -> Given:
            files = {name: texts[index] for name, index in row["files"].items()}
            return Given().but(
                **row | {"files": files, "then": unpack(json.dumps(row["then"]), {})}
            )

        return Recording(
            **stored | {key: list(map(case, stored[key])) for key in ("stories", "runs")}
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{FILE_NAME} is damaged ({error}); make the assignment again") from None
