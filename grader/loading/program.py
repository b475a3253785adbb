"""Make of a submission a program that loads, or find why there is none."""

from collections.abc import Mapping
from typing import NamedTuple

from grader.authoring.assignment import Assignment
from grader.intake import Submission
from grader.loading import endings
from grader.loading.cells import without_failing_cells, without_unreadable_cells
from grader.loading.diagnosis import diagnose, problem
from grader.loading.leaving_out import LeftOut, leave_out
from grader.loading.main_block import lifted
from grader.loading.salvage import salvaged
from grader.printable import printable
from grader.record import Problem
from grader.runner.interface import Runner
from grader.sections import numbered, spot_of
from grader.syntax import parse, syntax_error
from grader.uses import PROGRAM, needed

_MAX_WARNINGS = 8


class Program(NamedTuple):
    """A submission's text in a form that loads, with each line at its own number.

    `lost` has, for each name that a line which was left out would have given, that line.
    `written` is the text as it was handed in, and `script` is what runs as a whole program.
    """

    source: str
    callables: tuple[str, ...]
    warnings: tuple[str, ...] = ()
    lost: Mapping[str, LeftOut] = {}
    salvaged: bool = False
    written: str = ""
    script: str = ""

    def source_of(self, name: str) -> str:
        return self.script if name == PROGRAM else self.source


def load(
    assignment: Assignment, runner: Runner, submission: Submission, salvage: bool = False
) -> Program | Problem:
    if submission.problem:
        return problem(submission.problem, "There is no Python file to grade")
    text = assignment.marked(submission.text)
    text, unreadable = without_unreadable_cells(text)
    has_script = PROGRAM in assignment.functions
    tree = parse(text) if has_script and not syntax_error(text) else None
    if tree and not needed(tree.body, assignment.definitions):  # then only the program counts
        found: Program | Problem = Program(text, ())
    else:
        found = _load(assignment, runner, text, salvage)
    if not isinstance(found, Program):
        return found
    if has_script and not found.salvaged:
        # Code outside the functions is the very thing asked for, so only imports are left out.
        script, _, left_out = leave_out(assignment, runner, text, runner.load(text), whole=True)
        script, failing = without_failing_cells(assignment, runner, script)
        warnings = (*(it.warning for it in left_out), *failing)
        lost = {name: it for it in left_out for name in it.names}
        found = Program(found.source, (*found.callables, PROGRAM), warnings, lost, script=script)
    return found._replace(written=text, warnings=(*submission.notes, *unreadable, *found.warnings))


def _load(assignment: Assignment, runner: Runner, text: str, salvage: bool) -> Program | Problem:
    functions = assignment.definitions
    source, warnings = lifted(text, functions)
    loaded = runner.load(source)
    if not loaded.stop:
        source = endings.without_idle_ending(source, functions, assignment.support.__name__)
    source, loaded, left_out = leave_out(assignment, runner, source, loaded)
    warnings += [it.warning for it in left_out[:_MAX_WARNINGS]]
    if more := left_out[_MAX_WARNINGS:]:
        warnings.append(f"Also left out: lines {', '.join(it.place for it in more)}.")
    lost = {name: it for it in reversed(left_out) for name in it.names}
    if not (stop := loaded.stop):
        return Program(source, loaded.callables, tuple(warnings), lost)

    for shorter in endings.without_ending(source, stop, functions):
        if not (loaded := runner.load(shorter)).stop:
            place = (
                f" at line {numbered(source, line)}"
                if (line := endings.loose_line(stop.frames))
                else ""
            )
            advice = ' Put test code under `if __name__ == "__main__":`.'
            warnings.append(
                f"After your definitions, the code{place} {printable(stop.message)}. It was left"
                " out, and the functions were graded all the same."
                + ("" if spot_of(source, line).cell else advice)
            )
            return Program(shorter, loaded.callables, tuple(warnings), lost)

    found = diagnose(source, stop, assignment.settings.support)
    if salvage and (rescued := salvaged(runner, source, functions)):
        place = f" (line {numbered(source, found['line'])})" if found["line"] else ""
        warning = f"Salvaged: as it stands, this file scores 0. {found['message']}{place}"
        return Program(*rescued, (*warnings, warning), lost, salvaged=True)
    return found
