"""Leave out a notebook's broken cells. In Jupyter, too, the cells after one still run."""

from grader.assignment.assignment import Assignment
from grader.core.cases.batch import Batch
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.syntax import first_line
from grader.sandbox.runner import limits
from grader.sandbox.runner.interface import Function, Runner
from grader.sandbox.runner.stops import StopReason
from grader.submission.loading.leaving_out import statement_at

_MOST_FAILING = 100


def without_unreadable_cells(sources: Sources) -> tuple[Sources, list[str]]:
    """Return the sources without the cells that Python cannot read, and a warning for each."""
    lines, warnings = list(sources.lines), []
    for index, error in sources.errors.items():
        if cell := sources.sections[index].cell:
            start, end = sources.offsets[index : index + 2]
            lines[start:end] = [""] * (end - start)
            warnings.append(
                f"Cell {cell} was left out, since Python cannot read its line {error.lineno}:"
                f" {printable(error.msg, 200).rstrip('?.')}."
            )
    return sources.with_lines(lines) if warnings else sources, warnings


def without_failing_cells(
    assignment: Assignment, runner: Runner, sources: Sources
) -> tuple[Sources, list[str]]:
    """Leave out a whole program's cells that fail on the sample and ask for nothing."""
    warnings = []
    for _ in range(_MOST_FAILING if any(section.cell for section in sources.sections) else 0):
        program = Function(sources, assignment.file_name, limits.LOAD_SECONDS, prints=True)
        (run,) = runner.run([(program, Batch([assignment.sample()], {}))])
        stop = run.seen[0].stop
        if not (stop and stop.reason == StopReason.RAISED and len(stop.frames) == 1):
            break
        row, statement = stop.frames[0].line, statement_at(sources, stop.frames)
        section = sources.sections[sources.index_of(row)]
        if not (statement and section.cell) or "input(" in section.text:
            break
        sources = sources.without_rows(first_line(statement), sources.rows_around(row)[-1])
        warnings.append(
            f"Line {sources.numbered(row)} {printable(stop.message, 200)}. The rest of that cell"
            " was left out."
        )
    return sources, warnings
