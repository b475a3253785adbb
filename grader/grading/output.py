"""Run a file as a program and compare what it prints with the expected output."""

import difflib
import re
from collections.abc import Iterator, Mapping

from grader.assignment.assignment import Assignment
from grader.assignment.compare.text import screen
from grader.assignment.settings import read_text
from grader.core.cases.batch import Batch
from grader.core.printable import printable
from grader.core.record import Comparison, OutputDifference, part_name
from grader.core.sources import Sources
from grader.grading.broken_files import unreadable_in
from grader.grading.places import relocate_one
from grader.sandbox.runner import limits
from grader.sandbox.runner.interface import Function, Runner
from grader.sandbox.runner.stops import Stop
from grader.submission.intake import Submission
from grader.submission.loading import diagnosis

MAX_LINES_COMPARED = 2000
_HEADING = re.compile(r"PART ([1-9]\d?)\b")


def run_program(
    assignment: Assignment, source: Sources, runner: Runner, given: Mapping[str, str] | None = None
) -> tuple[str, Stop | None]:
    """Return the screen of the file, run as a program on the assignment's first sample.

    It finds the `given` files, or else those that are handed out.
    """
    case = assignment.sample()
    program = Function(source, assignment.file_name, limits.LOAD_SECONDS, prints=True)
    with runner:
        (run,) = runner.run([(program, Batch([case.but(files=given or case.files)], {}))])
    return screen(run.seen[0].dialogue), run.seen[0].stop


def compare_output(
    assignment: Assignment, submission: Submission, runner: Runner, exact: bool = False
) -> Comparison:
    if submission.problem:
        return Comparison([], diagnosis.problem(submission.problem))
    sources, main = submission.sources(assignment.file_names), assignment.file_name
    printed, stop = run_program(assignment, sources, runner)
    problem = None
    if stop:
        unreadable = unreadable_in(f"{stop.error}: {stop.detail}", sources, sources.files)
        stop = stop._replace(frames=()) if unreadable else stop
        problem = diagnosis.diagnose(sources, unreadable or main, stop, assignment.settings.support)
        if not sources.error_in(unreadable or main):
            problem.update({"message": f"The program {printable(stop.message)}.", "advice": []})
        relocate_one(problem, sources, submission.name)
    elif not printed:
        problem = diagnosis.problem(
            "The program printed nothing. Is the template's main block still there?"
        )
    elif len(printed.encode(errors="replace")) >= limits.PROGRAM_OUTPUT_BYTES:
        problem = diagnosis.problem(
            f"Only the first {limits.PROGRAM_OUTPUT_BYTES // 1024} KB were kept."
        )
    if not printed:
        return Comparison([], problem)
    expected = read_text(assignment.expected_output)
    return Comparison(list(_differences(expected, printed, exact)), problem)


def _differences(expected: str, printed: str, exact: bool) -> Iterator[OutputDifference]:
    wanted, found = _lines(expected, exact), _lines(printed, exact)
    ours, theirs = _sections(wanted), _sections(found)
    number = 1
    # Part by Part, since boards repeat and would otherwise be matched across Parts.
    for name in ours | theirs:
        left, right = ours.get(name, []), theirs.get(name, [])[:MAX_LINES_COMPARED]
        matcher = difflib.SequenceMatcher(None, left, right, autojunk=False)
        for tag, start, end, from_, to in matcher.get_opcodes():
            if tag != "equal":
                shown = [
                    [_shown(line, exact) for line in lines]
                    for lines in (left[start:end], right[from_:to])
                ]
                yield OutputDifference(name, number + start, *shown)
        number += len(left)


def _lines(text: str, exact: bool) -> list[str]:
    if exact:
        return re.findall(r"[^\n]*\n|[^\n]+", text)
    return [line.rstrip(" \t") for line in re.split(r"\r\n|\r|\n", text.rstrip("\r\n \t"))]


def _sections(lines: list[str]) -> dict[str, list[str]]:
    name = "The output"
    sections: dict[str, list[str]] = {name: []}
    for line in lines:
        if match := _HEADING.match(line):
            name = part_name(int(match[1]))
        sections.setdefault(name, []).append(line)
    return sections


def _shown(line: str, exact: bool) -> str:
    return printable(repr(line) if exact else line, 300)
