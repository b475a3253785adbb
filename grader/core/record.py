"""The result of grading one file. Every report is a view of it; docs/files.md describes it."""

import hashlib
from collections.abc import Iterable
from typing import Literal, NamedTuple, NotRequired, TypedDict

from grader.core.printable import line_in_words

FORMAT = 1
Status = Literal["graded", "did_not_load", "needs_newer_python", "unknown_encoding", "grader_error"]
Kind = Literal["example", "rule", "test", "added"]
Why = Literal["repair", "raised", "looping", "wrote", "returned", "decided", "construct", "reason"]


class Picture(TypedDict):
    """A value as people see it: an object's grid, if it has one, and lines of text."""

    grid: list[list[str]]
    marks: list[list[int]]
    facts: list[str]


class Argument(TypedDict):
    """An argument of a failing call. `expected` and `actual` are set if it was left wrong."""

    name: str
    before: Picture
    expected: Picture | None
    actual: Picture | None


class Located(TypedDict):
    """A place in the code. In several files or a notebook, `line` is within the file or `cell`.

    `row` is then its number among all the lines of the record's `source`.
    """

    row: NotRequired[int]
    cell: NotRequired[int | None]


class TracebackLine(Located):
    file: str
    line: int
    function: str
    code: str


class TextLine(TypedDict):
    """A line of text, which `typed` follows on screen. One that `differs` shows its white space."""

    text: str
    typed: str | None
    differs: bool


class Text(TypedDict):
    """A dialogue, or a file's text."""

    title: str
    lines: list[TextLine]


class Place(Located):
    """A line that has to do with a failure. `around` holds it and its neighbours, by number."""

    file: str
    line: int
    code: str
    why: Why
    text: str
    around: dict[str, str]


class StepRecord(Located):
    """A line that ran. `pictures` holds each argument with a grid when it is new or changed."""

    file: NotRequired[str]
    line: int
    values: dict[str, str]
    outcome: str
    function: str
    kind: str
    skipped: int
    variables: dict[str, str]
    pictures: dict[str, Picture]
    printed: str


class HintRecord(TypedDict):
    kind: str
    text: str


class Failure(TypedDict):
    kind: str
    summary: str | None
    error: str | None
    message: str
    call: str | None
    arguments: list[Argument]
    expected: str | None
    returned: str | None
    traceback: list[TracebackLine]
    printed: str
    earlier_calls: list[str]
    hint: HintRecord | None
    # Records from before there were reasons lack it.
    reason: NotRequired[HintRecord | None]
    through_part: int | None
    reproduce: str | None
    cause: str
    texts: list[Text]
    where: list[Place]
    steps: list[StepRecord]


class CheckRecord(TypedDict):
    """One check's outcome. A course's tests, and added checks, say who sees them and when."""

    id: str
    kind: Kind
    hidden: NotRequired[bool]
    visibility: NotRequired[str]
    title: str
    outcome: Literal["passed", "failed", "not_run"]
    score: float | None
    max_score: float
    # What the solution earns from a test that is worth 0.
    bonus: NotRequired[float]
    cases: int
    failure: Failure | None


class PartRecord(TypedDict):
    number: int
    title: str
    function: str
    score: float | None
    max_score: float
    checks: list[CheckRecord]


class Problem(Located):
    """Why a file was not graded. `column` counts the characters of `code` from 1.

    `cause` is the message without its particulars, which files with the same mistake share.
    """

    message: str
    cause: str
    file: str | None
    line: int | None
    column: int | None
    code: str | None
    advice: list[str]


class File(TypedDict):
    name: str
    sha256: str


class SectionRecord(TypedDict):
    """One of several files, or a notebook's cell. `row` is that of its first line in `source`."""

    file: str
    cell: int | None
    row: int


class CaseSet(TypedDict):
    id: str
    seed: int


class RecordedOptions(TypedDict):
    part: int | None
    salvage: bool
    examples_only: bool


class Symbol(TypedDict):
    symbol: str
    name: str
    ascii: str


class AnswerRecord(TypedDict):
    """An answer to a question that is marked by hand. `plots` are PNG pictures, in base 64."""

    item: str
    text: str
    plots: list[str]


class Ranking(TypedDict):
    """One column of Gradescope's leaderboard."""

    name: str
    value: float | str | None
    order: str


class Record(TypedDict):
    format: int
    assignment: str
    title: str
    status: Status
    score: float | None
    max_score: float
    parts: list[PartRecord]
    problem: Problem | None
    warnings: list[str]
    options: RecordedOptions
    salvaged: bool
    file: File
    files: list[File]
    faults: list[str]
    grader_version: str
    python_version: str
    case_set: CaseSet
    protections: list[str]
    symbols: list[Symbol]
    source: list[str]
    sections: NotRequired[list[SectionRecord]]
    answers: NotRequired[list[AnswerRecord]]
    # For the instructor: why the file seems to have cheated the tests.
    suspicions: NotRequired[list[str]]
    leaderboard: NotRequired[list[Ranking]]


class OutputDifference(NamedTuple):
    """Lines that differ from the expected output, from its `line` on. They are safe to show."""

    part: str
    line: int
    expected: list[str]
    printed: list[str]


class Comparison(NamedTuple):
    """What a file prints as a program, beside the expected output. It earns no points."""

    differences: list[OutputDifference]
    problem: Problem | None

    @property
    def matches(self) -> bool:
        return not (self.differences or self.problem)


def bare_failure(kind: str, message: str, *cause: object) -> Failure:
    """Make a failure with only a message. Those that agree in `kind` and `cause` are shown once."""
    return Failure(
        kind=kind,
        summary=None,
        error=None,
        message=message,
        call=None,
        arguments=[],
        expected=None,
        returned=None,
        traceback=[],
        printed="",
        earlier_calls=[],
        hint=None,
        reason=None,
        through_part=None,
        reproduce=None,
        texts=[],
        where=[],
        steps=[],
        cause=hashlib.sha256(ascii([kind, *cause]).encode()).hexdigest()[:8],
    )


def total(points: Iterable[float | None]) -> float:
    """Add points up without the errors of floats. A whole number is an int."""
    exact = round(sum(filter(None, points)), 8)
    return int(exact) if exact == int(exact) else exact


def checks_of(record: Record) -> list[CheckRecord]:
    return [check for part in record["parts"] for check in part["checks"]]


def line_number(place: Place | TracebackLine | StepRecord | Problem) -> str:
    """Complete "line ..." with "3", "3 of shapes.py" or "3 of cell 2"."""
    file = place.get("file") if "row" in place else ""
    return line_in_words(place["line"] or 0, file or "", place.get("cell") or 0)


def part_name(number: int) -> str:
    """Name a Part by its number, as in "Part IV"."""
    units = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
    return f"Part {'X' * (number // 10)}{units[number % 10]}"
