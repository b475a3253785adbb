"""Make of a submission a program whose files load, or find why they do not."""

import ast
import graphlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.assignment.assignment import Assignment
from grader.core.cases.files import file_text
from grader.core.printable import first_few, printable
from grader.core.record import Problem
from grader.core.sources import Sources
from grader.core.uses import (
    DEFINITIONS,
    IMPORTS,
    PROGRAM,
    bound_by,
    files_imported,
    is_main_block,
    needed,
)
from grader.sandbox.runner.interface import Runner
from grader.sandbox.runner.stops import Stop
from grader.submission.intake import Submission
from grader.submission.loading.cells import without_failing_cells, without_unreadable_cells
from grader.submission.loading.diagnosis import diagnose, problem
from grader.submission.loading.endings import without_idle_ending
from grader.submission.loading.leaving_out import (
    LeftOut,
    leave_out,
    loose_line,
    salvaged,
    without_ending,
)

_SET_UP = (*DEFINITIONS, ast.Import, ast.ImportFrom)


def lifted(source: Sources, file: str, functions: Collection[str]) -> tuple[Sources, list[str]]:
    """Reach the functions that a file defines only under `if __name__ == "__main__":`.

    Return the source with that block made to run, cut down to what they need, and a warning.
    """
    body = source.body_of(file)
    block = next(filter(is_main_block, body), None)
    if not isinstance(block, ast.If) or block.orelse:
        return source, []
    outside = [node for node in body if not is_main_block(node)]
    known = {name for statement in outside for name in bound_by(statement)}
    inside = [node for node in block.body if not known & bound_by(node)]
    used = [node for node in needed(outside + inside, functions) if node in inside]
    graded = any(getattr(node, "name", "") in functions for node in used)
    # A variable that an outside function reads from here is its own mistake, and stays one.
    kept = [node for node in used if graded or isinstance(node, _SET_UP)]
    if not kept:
        return source, []
    if graded:
        kept += [node for node in inside if "*" in bound_by(node)]
    source = source.rewritten({node: "(0)" for node in block.body if node not in kept})
    names = printable(
        ", ".join(name for node in kept for name in sorted(bound_by(node)) if name != "*"), 200
    )
    warning = (
        f"Only the main block at line {source.numbered(block.lineno)}"
        f' (`if __name__ == "__main__":`) defines {names}. That part of it was run for grading.'
        " Move it out of the block, or no other file can import it."
    )
    return source.rewritten({block.test: "(1)"}), [warning]


_MAX_WARNINGS = 8
_MOST_LISTED = 12


@dataclass
class Program:
    """A submission in a form that loads, with each line in its own row.

    `written` is as it was handed in, and `script` is what runs as a whole program. `callables` and
    `broken` go by the file, and `stops` are what kept those from loading. `lost` has, for each
    name that a line which was left out would have given, that line. With a `problem`, there is
    nothing to grade.
    """

    written: Sources
    source: Sources
    script: Sources
    callables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    broken: dict[str, Problem] = field(default_factory=dict)
    stops: list[Stop] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lost: dict[str, LeftOut] = field(default_factory=dict)
    salvaged: bool = False
    problem: Problem | None = None

    def source_of(self, name: str) -> Sources:
        return self.script if name == PROGRAM else self.source


def load(
    assignment: Assignment,
    runner: Runner,
    submission: Submission,
    files: Mapping[str, str],
    salvage: bool = False,
) -> Program:
    """Load the submission. `files` are the assignment's data files, which importing it may need."""
    sources = with_data(assignment, submission.sources(assignment.file_names), files)
    if own := submission.needed_files:
        texts = tuple((path, file_text(data)) for path, data in own.items())
        sources = replace(sources, own_files=(*texts, *sources.own_files))
    sources, unreadable = without_unreadable_cells(sources)
    program = Program(sources, sources, sources)
    if submission.problem:
        program.problem = problem(submission.problem, "There is no Python file to grade")
        return program
    main = assignment.file_name
    has_script = PROGRAM in assignment.functions and main in sources.files
    for file in _imported_first(sources):
        is_only_run = has_script and not needed(sources.body, assignment.definitions, file)
        if sources.error_in(file) or not is_only_run:
            _load_file(assignment, runner, program, file, salvage)
    homes = set(map(assignment.setup.home_of, assignment.functions)) & set(sources.files)
    if homes and homes <= set(program.broken):
        program.problem = next(iter(program.broken.values()))
    elif has_script and main not in program.broken and not program.salvaged:
        _load_script(assignment, runner, program)
    # No Part would tell what is wrong with a module of the student's own.
    unloaded = [
        f"{file} does not load{_at_line(sources, found)}. {found['message']}"
        for file, found in program.broken.items()
        if file not in assignment.file_names
    ]
    program.warnings[:0] = [*submission.notes, *unreadable, *unloaded[:_MAX_WARNINGS]]
    return program


def with_data(assignment: Assignment, sources: Sources, files: Mapping[str, str]) -> Sources:
    """Add those of the files that the program names, or that a module which is handed out does."""
    code = "\n".join([*sources.lines, *assignment.setup.given.values()]) if files else ""
    named = tuple((name, text) for name, text in files.items() if PurePosixPath(name).stem in code)
    return replace(sources, data=named) if named else sources


def _imported_first(sources: Sources) -> list[str]:
    """Return the files, each after those that it imports."""
    needs = {}
    for file in sources.files:
        imports = (node for node in sources.body_of(file) if isinstance(node, IMPORTS))
        found = {other for node in imports for other in files_imported(node, sources.files)}
        needs[file] = [other for other in sources.files if other != file and other in found]
    try:
        return list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError:
        return sources.files


def _load_script(assignment: Assignment, runner: Runner, program: Program) -> None:
    """Code outside the functions is the very thing asked for, so only imports are left out."""
    main = assignment.file_name
    script = replace(program.written, late_annotations=program.source.late_annotations)
    script, _, left_out = leave_out(assignment, runner, script, main, program.broken, whole=True)
    program.script, failing = without_failing_cells(assignment, runner, script)
    program.callables[main] = (*program.callables.get(main, ()), PROGRAM)
    program.warnings = [*(line.warning for line in left_out), *failing[:_MAX_WARNINGS]]
    program.lost = {name: line for line in left_out for name in line.names}


def _load_file(
    assignment: Assignment, runner: Runner, program: Program, file: str, salvage: bool
) -> None:
    functions = assignment.definitions
    own = [name for name in functions if assignment.setup.home_of(name) == file]
    source, warnings = lifted(program.source, file, own)
    source, loaded, left_out = leave_out(assignment, runner, source, file, program.broken)
    warnings += _warnings(left_out)
    if source.late_annotations and not program.source.late_annotations:
        warnings.append(
            "A type hint names something that is not defined at that point. Only Python 3.14 and"
            " later accept that, so the code was graded as they run it."
        )
    program.lost = {name: line for line in reversed(left_out) for name in line.names} | program.lost
    kept: tuple[Sources, tuple[str, ...]] | None
    if not (stop := loaded.stop):
        support = assignment.support.__name__
        kept = without_idle_ending(source, file, functions, support), loaded.callables
    elif kept := without_ending(runner, source, file, stop, functions):
        warnings.append(_after_the_definitions(source, stop))
    else:
        found = diagnose(source, file, stop, assignment.settings.support)
        if not (salvage and (kept := salvaged(runner, source, file, own))):
            program.broken[file] = found
            program.stops.append(stop)
            return
        program.salvaged = True
        place = _at_line(source, found)
        warnings.append(f"Salvaged: as it stands, this file scores 0. {found['message']}{place}")
    program.source, program.callables[file] = kept
    program.warnings += warnings


def _at_line(sources: Sources, found: Problem) -> str:
    return f" (line {sources.numbered(found['line'])})" if found["line"] else ""


def _warnings(left_out: list[LeftOut]) -> list[str]:
    warnings = [line.warning for line in left_out[:_MAX_WARNINGS]]
    if more := [line.place for line in left_out[_MAX_WARNINGS:]]:
        warnings.append(f"Also left out: lines {first_few(more, _MOST_LISTED)}.")
    return warnings


def _after_the_definitions(source: Sources, stop: Stop) -> str:
    row = loose_line(stop.frames)
    place = f" at line {source.numbered(row)}" if row else ""
    advice = ' Put test code under `if __name__ == "__main__":`.'
    return (
        f"After your definitions, the code{place} {printable(stop.message)}. It was left out, and"
        " the functions were graded all the same." + ("" if source.spot(row).cell else advice)
    )
