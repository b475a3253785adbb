"""Load a file, find the statement at which it stops, and drop that.

`leave_out` drops the lines above the last definition that fail only under grading. `without_ending`
drops what follows the definitions. `salvaged`, for --salvage, drops whatever else is in the way.
"""

import ast
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.assignment.assignment import Assignment
from grader.core.printable import printable
from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line, replaced, syntax_error
from grader.core.uses import (
    DEFINITIONS,
    IMPORTS,
    bound_by,
    file_of,
    files_imported,
    globals_read,
    imported,
    needed,
    words_in,
)
from grader.sandbox.runner.interface import Loaded, Runner, Setup
from grader.sandbox.runner.stops import Frame, Stop, StopReason

MAX_LOADS = 200
MAX_TIMEOUTS = 2
MAX_SALVAGE_LOADS = 12
_MAX_PIECES_JOINED = 30
_MAX_PIECES = 1000
_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_ERRORS = {"ImportError", "ModuleNotFoundError", "EOFError", "OSError"}
_ERRORS |= {"PermissionError", "FileNotFoundError", "UnsupportedOperation"}
# Code that uses one of these depends on the computer that it runs on.
_OUTSIDE = """
    input open get_ipython display __file__ __spec__ __loader__ ctypes getpass glob importlib
    inspect locale logging multiprocessing os pathlib pdb breakpoint platform shutil signal
    socket sqlite3 subprocess argv argparse stdin stdout stderr tempfile time tkinter turtle
    urllib webbrowser
"""


class LeftOut(NamedTuple):
    """A line that was left out, with the `names` that it would have defined.

    `place` completes "line ...", and `cause` completes "the line ...". If it fails only because
    another of the student's files does not load, it `needs` that one.
    """

    place: str
    code: str
    cause: str
    names: frozenset[str]
    needs: str = ""

    @property
    def warning(self) -> str:
        elsewhere = "" if self.needs else " It may work on your own computer."
        return (
            f"Line {self.place} was left out: `{self.code}` {self.cause}.{elsewhere} The rest of"
            " the file was graded."
        )


def leave_out(
    assignment: Assignment,
    runner: Runner,
    sources: Sources,
    file: str,
    broken: Collection[str] = (),
    whole: bool = False,
) -> tuple[Sources, Loaded, list[LeftOut]]:
    """Load the file, for as long as that stops at such a line before the last definition.

    `broken` are the other files that do not load. In a `whole` program, only an import is left out.
    """
    left_out: list[LeftOut] = []
    original, timeouts = sources, 0
    loaded = runner.load(sources, file)
    for _ in range(MAX_LOADS):
        if not (stop := loaded.stop) or timeouts == MAX_TIMEOUTS:
            break
        frames = tuple(
            frame for frame in stop.frames if sources.spot(frame.line).file not in broken
        )
        if not (statement := _stopped_at(sources, file, stop._replace(frames=frames))):
            break
        if _may_fail_in_a_hint(sources, statement, stop):
            later = replace(sources, late_annotations=True)
            if (again := runner.load(later, file)).stop != stop:
                sources, loaded = later, again
                continue
        end = _end_of_definitions(sources, file_of(statement), assignment.definitions)
        if not (isinstance(statement, IMPORTS) if whole else first_line(statement) <= end):
            break
        lost = {name for earlier in left_out for name in earlier.names}
        row = loose_line(frames) or statement.lineno
        cause = _cause(sources, statement, stop, lost, assignment.setup, broken)
        if sources.spot(row).cell:  # in a notebook, the next cell would run all the same
            cause = cause or printable(stop.message, 200)
        if not cause:
            break
        givers = (earlier.needs for earlier in left_out if earlier.names & {stop.missing, "*"})
        needs = min(files_imported(statement, sources.files).intersection(broken), default="")
        needs = needs or (next(givers, "") if stop.error == "NameError" else "")
        alike = _calls_lacking_the_name(sources, statement, stop) if stop.missing in lost else []
        rest = sources.rewritten(dict.fromkeys(alike, "(0)")) if alike else sources
        for shorter, removed in _removals(rest, statement, row):  # noqa: B007 - the last counts
            if (loaded := runner.load(shorter, file)).stop != stop:
                break
        sources = shorter
        if stop.kind == "timeout":
            timeouts += 1
        for at, node in ((row, removed), *((call.lineno, call) for call in alike)):
            code = printable(original.line(at).strip().replace("\t", " "), 80)
            names = frozenset(bound_by(node))
            left_out.append(LeftOut(sources.numbered(at), code, cause, names, needs))
    return sources, loaded, left_out


def without_ending(
    runner: Runner, sources: Sources, file: str, stop: Stop, functions: Collection[str]
) -> tuple[Sources, tuple[str, ...]] | None:
    """Cut the file off where it stopped, or else after its definitions, if those came first."""
    stopped = statement_at(sources, stop.frames)
    its_file = file_of(stopped) if stopped else file
    end = _end_of_definitions(sources, its_file, functions)
    if not end or (stopped and first_line(stopped) <= end):
        return None
    for row in (first_line(stopped), end + 1) if stopped else (end + 1,):
        shorter = sources.without_rows(row, sources.rows_of(its_file)[-1])
        if not (loaded := runner.load(shorter, file)).stop:
            return shorter, loaded.callables
    return None


def salvaged(
    runner: Runner, source: Sources, file: str, functions: Collection[str]
) -> tuple[Sources, tuple[str, ...]] | None:
    """Return the source that is left, and the names in the file that can be called."""
    if source.error_in(file):
        first = source.rows_of(file)[0]
        source = source.with_text(first, _without_syntax_errors(source.text_of(file)))
    for _ in range(MAX_SALVAGE_LOADS):
        loaded = runner.load(source, file)
        if not loaded.stop:
            found = set(functions) & set(loaded.callables)
            return (source, loaded.callables) if found else None
        kept = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign)
        culprit = statement_at(source, loaded.stop.frames)
        loose = [node for node in source.body_of(file) if not isinstance(node, kept)]
        if not (dropped := [culprit] if culprit else loose):
            return None
        for statement in dropped:
            source = source.without_rows(first_line(statement), last_line(statement))
    return None


def statement_at(sources: Sources, frames: Sequence[Frame]) -> ast.stmt | None:
    """Return the top-level statement that was running."""
    line = loose_line(frames)
    return next(
        (node for node in sources.body if first_line(node) <= line <= last_line(node)), None
    )


def loose_line(frames: Sequence[Frame]) -> int:
    """Return the running line outside any function, in the file that was last imported, or 0."""
    return next((frame.line for frame in reversed(frames) if frame.function == "<module>"), 0)


def definitions_in(sources: Sources, file: str, functions: Collection[str]) -> list[ast.stmt]:
    """Return the file's statements that the graded functions or the other files need."""
    used = [*needed(sources.body, functions), *imported(sources.body)]
    return [statement for statement in used if file_of(statement) == file]


def _end_of_definitions(sources: Sources, file: str, functions: Collection[str]) -> int:
    return max(map(last_line, definitions_in(sources, file, functions)), default=0)


def _may_fail_in_a_hint(sources: Sources, statement: ast.stmt, stop: Stop) -> bool:
    """From 3.14 on, Python does not evaluate a type hint where it stands."""
    if sys.version_info >= (3, 14) or sources.late_annotations or stop.reason != StopReason.RAISED:
        return False
    nodes = ast.walk(statement)
    return any(
        getattr(node, "annotation", None) or getattr(node, "returns", None) for node in nodes
    )


def _calls_lacking_the_name(sources: Sources, statement: ast.stmt, stop: Stop) -> list[ast.stmt]:
    """Return the later calls that must fail for want of the same name, as `plt.plot()` does."""
    body = sources.body_of(file_of(statement))
    if stop.error != "NameError" or any(bound_by(node) & {stop.missing, "*"} for node in body):
        return []
    calls = (
        node for node in body if isinstance(node, ast.Expr) and node.lineno > last_line(statement)
    )
    return [call for call in calls if stop.missing in globals_read(call)]


def _stopped_at(sources: Sources, file: str, stop: Stop) -> ast.stmt | None:
    """Find the statement. A pause that is too long ends the process without naming its line."""
    if stop.frames or stop.reason != StopReason.OVERSLEPT:
        return statement_at(sources, stop.frames)
    plain = (node for node in sources.body_of(file) if not isinstance(node, DEFINITIONS))
    return next((node for node in plain if "sleep(" in ast.unparse(node)), None)


def _cause(
    sources: Sources,
    statement: ast.stmt,
    stop: Stop,
    lost: set[str],
    setup: Setup,
    broken: Collection[str],
) -> str:
    """Say why the statement fails here and might not at home; nothing if it fails everywhere."""
    name = printable(stop.missing, 80)
    if needs := files_imported(statement, sources.files).intersection(broken):
        return f"needs {min(needs)}, which does not load"
    if stop.error in ("ImportError", "ModuleNotFoundError"):
        misspelt = f"{name.lower().removesuffix('.py')}.py" == setup.support.lower()
        if isinstance(statement, IMPORTS) and misspelt:
            return ""  # everyone has that module
        lacking = files_imported(statement, setup.modules).difference(sources.files)
        if lacking:
            return f"needs {min(lacking)}, which was not handed in"
        if stop.error == "ModuleNotFoundError" and name:
            return f"needs the module {name}, which grading does not have"
    if stop.error == "NameError" and (name in lost or "*" in lost):
        return f"needs {name}, from a line that was left out"
    if stop.error in _ERRORS or _uses_the_outside(sources, statement, stop):
        return printable(stop.message, 200)
    return ""


def _uses_the_outside(sources: Sources, statement: ast.stmt, stop: Stop) -> bool:
    if stop.error == "ZeroDivisionError":
        return False
    if stop.error == "NameError":
        return stop.missing in ("get_ipython", "display")
    words = words_in([statement])
    words |= words_in(needed(sources.body, words))
    return bool(words & (_ERRORS | set(_OUTSIDE.split())))


def _removals(sources: Sources, statement: ast.stmt, row: int) -> Iterator[tuple[Sources, ast.AST]]:
    """Yield ways to do without what fails in the row, from the least to the whole statement."""
    in_row = list(_statements_on(sources.body, row))
    for node in reversed(in_row):
        if isinstance(node, IMPORTS) and len(node.names) > 1:
            for alias in node.names:
                others = replaced(node, names=[other for other in node.names if other is not alias])
                yield sources.rewritten({node: f"{ast.unparse(others)}; (0)"}), alias
        yield sources.rewritten({node: "(0)"}), node
    yield sources.rewritten(dict.fromkeys(in_row or [statement], "(0)")), ast.Module(in_row, [])


def _statements_on(body: list[ast.stmt], line: int) -> Iterator[ast.stmt]:
    """Inside an `if` or a `try`, the failing statement goes and its neighbours stay."""
    for statement in body:
        if first_line(statement) <= line <= last_line(statement):
            inner: list[ast.stmt] = []
            if isinstance(statement, ast.If | ast.Try):
                handled = [node for one in getattr(statement, "handlers", ()) for node in one.body]
                final = getattr(statement, "finalbody", [])
                inner = [*statement.body, *handled, *statement.orelse, *final]
            yield from list(_statements_on(inner, line)) or [statement]


def _without_syntax_errors(source: str) -> str:
    """Blank each unindented line, with the lines under it, that starts nothing that compiles."""
    lines = source.split("\n")
    starts = [at for at, line in enumerate(lines) if at == 0 or _STARTS_STATEMENT.match(line)]
    starts = [*starts[:_MAX_PIECES], len(lines)]
    piece = 0
    while piece < len(starts) - 1:
        first = starts[piece]
        # A long string, a bracket or a decorator can span several pieces.
        for end in range(piece + 1, min(piece + _MAX_PIECES_JOINED, len(starts))):
            if not syntax_error("\n".join(lines[first : starts[end]])):
                piece = end
                break
        else:
            piece += 1
            lines[first : starts[piece]] = [""] * (starts[piece] - first)
    return "\n".join(lines)
