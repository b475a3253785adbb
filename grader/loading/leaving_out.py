"""Leave out the lines outside the functions that fail only because the file is being graded."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from grader.authoring.assignment import Assignment
from grader.loading.endings import loose_line, statement_at
from grader.printable import printable
from grader.runner.interface import Loaded, Runner, Setup
from grader.runner.stops import Reason, Stop
from grader.sections import numbered, spot_of
from grader.syntax import first_line, last_line, line_of, parse, replaced, rewritten, syntax_error
from grader.uses import DEFINITIONS, bound_by, needed, words_in

MAX_LEFT_OUT = 60
MAX_TIMEOUTS = 2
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
    """`names` are those that it would have defined.

    `place` completes "line ...", and `cause` completes "the line ...".
    """

    place: str
    code: str
    cause: str
    names: frozenset[str]

    @property
    def warning(self) -> str:
        return (
            f"Line {self.place} was left out: `{self.code}` {self.cause}. It may work on your own"
            " computer. The rest of the file was graded."
        )


def leave_out(
    assignment: Assignment, runner: Runner, source: str, loaded: Loaded, whole: bool = False
) -> tuple[str, Loaded, list[LeftOut]]:
    """Go on for as long as loading stops at such a line, before the last definition.

    In a `whole` program, such a line can only be an import.
    """
    left_out: list[LeftOut] = []
    original, timeouts = source, 0
    while (stop := loaded.stop) and len(left_out) < MAX_LEFT_OUT and timeouts < MAX_TIMEOUTS:
        tree = None if syntax_error(source) else parse(source)
        if not (tree and (statement := _stopped_at(tree, stop))):
            break
        used = needed(tree.body, assignment.definitions)
        early = used and first_line(statement) <= max(map(last_line, used))
        if not (isinstance(statement, ast.Import | ast.ImportFrom) if whole else early):
            break
        lost = {name for it in left_out for name in it.names}
        line = loose_line(stop.frames) or statement.lineno
        cause = _cause(tree, statement, stop, lost, assignment.setup)
        if spot_of(source, line).cell:  # in a notebook, the next cell would run all the same
            cause = cause or printable(stop.message, 200)
        if not cause:
            break
        for shorter, removed in _removals(source, statement, line):  # noqa: B007 - the last counts
            if (loaded := runner.load(shorter)).stop != stop:
                break
        source = shorter
        if stop.kind == "timeout":
            timeouts += 1
        code = printable(line_of(original, line).strip().replace("\t", " "), 80)
        left_out.append(LeftOut(numbered(source, line), code, cause, frozenset(bound_by(removed))))
    return source, loaded, left_out


def _stopped_at(tree: ast.Module, stop: Stop) -> ast.stmt | None:
    """A pause that is too long ends the process without naming its line."""
    if stop.frames or stop.reason != Reason.OVERSLEPT:
        return statement_at(tree, stop.frames)
    plain = (it for it in tree.body if not isinstance(it, DEFINITIONS))
    return next((it for it in plain if "sleep(" in ast.unparse(it)), None)


def _cause(tree: ast.Module, statement: ast.stmt, stop: Stop, lost: set[str], setup: Setup) -> str:
    """Why the statement fails here and might not at home; nothing if it fails everywhere."""
    name = printable(stop.missing, 80)
    if stop.error in ("ImportError", "ModuleNotFoundError"):
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        if is_import and name.lower().removesuffix(".py") == setup.support_name.lower():
            return ""  # a misspelling of what everyone has
        if stop.error == "ModuleNotFoundError" and name in setup.modules:
            return f"needs {name}.py, which was not handed in"
        if stop.error == "ModuleNotFoundError" and name:
            return f"needs the module {name}, which grading does not have"
    if stop.error == "NameError" and (name in lost or "*" in lost):
        return f"needs {name}, from a line that was left out"
    if stop.error in _ERRORS or _uses_the_outside(tree, statement, stop):
        return printable(stop.message, 200)
    return ""


def _uses_the_outside(tree: ast.Module, statement: ast.stmt, stop: Stop) -> bool:
    if stop.error == "ZeroDivisionError":
        return False
    if stop.error == "NameError":
        return stop.missing in ("get_ipython", "display")
    words = words_in([statement])
    words |= words_in(needed(tree.body, words))
    return bool(words & (_ERRORS | set(_OUTSIDE.split())))


def _removals(source: str, statement: ast.stmt, line: int) -> Iterator[tuple[str, ast.AST]]:
    """Ways to do without what fails on the line, from the least to the whole statement."""
    tree = parse(source)
    assert tree
    on_line = list(_statements_on(tree.body, line))
    for it in reversed(on_line):
        if isinstance(it, ast.Import | ast.ImportFrom) and len(it.names) > 1:
            for alias in it.names:
                others = replaced(it, names=[other for other in it.names if other is not alias])
                yield rewritten(source, it, f"{ast.unparse(others)}; (0)"), alias
        if isinstance(it, ast.FunctionDef):
            hints = [getattr(node, "annotation", None) for node in ast.walk(it.args)]
            bare = source
            for hint in sorted(filter(None, [*hints, it.returns]), key=_place, reverse=True):
                bare = rewritten(bare, hint)
            yield bare, it.args
        yield rewritten(source, it), it
    for it in reversed(on_line or [statement]):
        source = rewritten(source, it)
    yield source, ast.Module(on_line, [])


def _place(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _statements_on(body: list[ast.stmt], line: int) -> Iterator[ast.stmt]:
    """Inside an `if` or a `try`, the failing statement goes and its neighbours stay."""
    for statement in body:
        if first_line(statement) <= line <= last_line(statement):
            inner: list[ast.stmt] = []
            if isinstance(statement, ast.If | ast.Try):
                handled = [it for one in getattr(statement, "handlers", ()) for it in one.body]
                final = getattr(statement, "finalbody", [])
                inner = [*statement.body, *handled, *statement.orelse, *final]
            yield from list(_statements_on(inner, line)) or [statement]
