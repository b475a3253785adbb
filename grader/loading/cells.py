"""Leave out a notebook's broken cells. In Jupyter, too, the cells after one still run."""

import itertools
from collections.abc import Iterator

from grader.authoring.assignment import Assignment
from grader.cases.batch import Batch
from grader.printable import printable
from grader.runner import limits
from grader.runner.interface import Function, Runner
from grader.runner.stops import Reason
from grader.sections import numbered, spot_of, spots
from grader.syntax import first_line, parse, syntax_error, without_lines

_MOST_FAILING = 20


def without_unreadable_cells(text: str) -> tuple[str, list[str]]:
    """And a warning for each."""
    lines, warnings = text.split("\n"), []
    for cell, first, last in _cells(text) if syntax_error(text) else ():
        if error := syntax_error("\n".join(lines[first - 1 : last])):
            text = without_lines(text, first, last)
            warnings.append(
                f"Cell {cell} was left out, since Python cannot read its line {error.lineno}:"
                f" {printable(error.msg, 200).rstrip('?.')}."
            )
    return text, warnings


def without_failing_cells(
    assignment: Assignment, runner: Runner, text: str
) -> tuple[str, list[str]]:
    """For a whole program: those that fail on the sample, and ask for nothing."""
    warnings = []
    for _ in range(_MOST_FAILING if any(_cells(text)) else 0):
        program = Function(text, assignment.file_name, limits.LOAD_SECONDS, prints=True)
        (run,) = runner.run([(program, Batch([assignment.sample()], {}))])
        stop = run.seen[0].stop
        if not (stop and stop.reason == Reason.RAISED and len(stop.frames) == 1):
            break
        line = stop.frames[0].line
        own = [it for it in _cells(text) if it[0] == spot_of(text, line).cell]
        if not own or "input(" in "".join(text.split("\n")[own[0][1] - 1 : own[0][2]]):
            break
        text = without_lines(text, _start_of_statement(text, line), own[0][2])
        warnings.append(
            f"Line {numbered(text, line)} {printable(stop.message, 200)}. The rest of that cell was"
            " left out."
        )
    return text, warnings


def _start_of_statement(text: str, line: int) -> int:
    tree = parse(text)
    return max(first_line(it) for it in tree.body if first_line(it) <= line) if tree else line


def _cells(text: str) -> Iterator[tuple[int, int, int]]:
    """Each one's number, and its first and last line."""
    for cell, own in itertools.groupby(enumerate(spots(text), 1), lambda it: it[1].cell):
        if cell and (lines := [at for at, spot in own if spot.line]):
            yield cell, lines[0], lines[-1]
