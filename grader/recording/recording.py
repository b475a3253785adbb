"""What the tests showed of the task, and its stored form beside the solution."""

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from grader.cases.case import Given
from grader.errors import InputError
from grader.values import pack, unpack

FILE_NAME = "recording.json"
FORMAT = 1
_ROOM = 10**9


class Recording(NamedTuple):
    """`stories` start with an import, and `runs` run the whole file.

    `free` has, by the name of a function or method, the variants of it that the tests let pass, and
    `insisted` those that they do not. `words` are the solution's names that the tests mention.
    `private` are the files that the solution writes, and no test looks at.
    """

    stories: Sequence[Given]
    runs: Sequence[Given]
    free: Mapping[str, Sequence[str]]
    insisted: Mapping[str, Sequence[str]]
    words: Sequence[str]
    # By a class's name, the attributes that the tests read, "__str__" among them.
    visible: Mapping[str, Sequence[str]]
    private: Sequence[str]
    # Whether the tests fail a file that prints when it is imported.
    forbids_test_code: bool

    def with_samples(self, typed: Sequence[str], args: Sequence[str]) -> "Recording":
        """With the author's own samples as further runs of the program."""
        if (typed or args) and not self.runs:
            option = "--typed" if typed else "--args"
            raise InputError(f"{option} was given, but the tests do not run the file as a program")
        lines = ([it.rstrip() for it in sample.splitlines()] for sample in typed)
        more = [self.runs[0].but(typed=it) for it in lines]
        more += [self.runs[0].but(argv=shlex.split(it)) for it in args]
        return self._replace(runs=[*self.runs, *more])

    def without(self, is_secret: Callable[[str], bool]) -> "Recording":
        """Without the cases that hold a file with such a text."""

        def public(cases: Sequence[Given]) -> list[Given]:
            return [case for case in cases if not any(map(is_secret, case.files.values()))]

        return self._replace(stories=public(self.stories), runs=public(self.runs))

    def dumps(self) -> str:
        texts: dict[str, int] = {}

        def row(case: Given) -> dict[str, Any]:
            files = {name: texts.setdefault(it, len(texts)) for name, it in case.files.items()}
            then = json.loads(pack(list(case.then), room=_ROOM))
            given = {"typed": case.lines, "argv": list(case.argv), "files": files}
            return {"start": case.start, **given, "then": then}

        cases = {key: list(map(row, getattr(self, key))) for key in ("stories", "runs")}
        return json.dumps({"format": FORMAT, **self._asdict(), **cases, "texts": [*texts]}) + "\n"


def loads(text: str) -> Recording:
    try:
        stored = json.loads(text)
        if stored.pop("format") != FORMAT:
            raise InputError(f"{FILE_NAME}: this version of grade reads only format {FORMAT}")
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
