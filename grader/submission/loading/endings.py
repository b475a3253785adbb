"""Cut off the test code that follows a file's definitions."""

import ast
from collections.abc import Collection, Iterator, Sequence

from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line
from grader.core.uses import (
    DEFINITIONS,
    IMPORTS,
    bound_by,
    file_of,
    globals_read,
    imported,
    is_main_block,
    modules_in,
    needed,
)
from grader.sandbox.runner.stops import Frame, Stop

_REACHES_ANYWHERE = {"globals", "vars", "locals", "exec", "eval", "setattr", "__import__"}
# Using one of these changes no setting. Any other may, as `sys.setrecursionlimit` does.
_WITHOUT_SETTINGS = {"time", "math", "itertools", "string", "collections", "copy", "statistics"}


def definitions_in(sources: Sources, file: str, functions: Collection[str]) -> list[ast.stmt]:
    """The file's statements that the graded functions or the other files need."""
    used = [*needed(sources.body, functions), *imported(sources.body)]
    return [statement for statement in used if file_of(statement) == file]


def without_idle_ending(
    sources: Sources, file: str, functions: Collection[str], support: str
) -> Sources:
    """Without the test code after the file's definitions, as far as that can change no answer.

    It would else be run again for every check.
    """
    body = [it for it in sources.body_of(file) if not is_main_block(it)]
    if all(isinstance(it, IMPORTS + DEFINITIONS) for it in body):
        return sources
    if not (used := definitions_in(sources, file, functions)):
        return sources
    end = max(map(last_line, used))
    rest = [it for it in body if last_line(it) > end]
    if not rest or first_line(rest[0]) <= end or not all(map(_keeps_no_state, used)):
        return sources
    names = {name for it in used for name in globals_read(it) | bound_by(it)}
    harmless = _WITHOUT_SETTINGS | {support} | ({"random"} - modules_in(used))
    if modules_in(it for it in body if isinstance(it, IMPORTS) and "*" in bound_by(it)) - harmless:
        return sources
    risky = _risky(body, names, harmless)
    end = max([end, *(last_line(it) for it in rest if it in risky or names & bound_by(it))])
    if end >= last_line(rest[-1]) or any(first_line(it) <= end < last_line(it) for it in body):
        return sources
    return sources.without_rows(end + 1, sources.rows_of(file)[-1])


def _risky(body: Sequence[ast.stmt], names: set[str], harmless: set[str]) -> set[ast.stmt]:
    """The statements that may change a setting or one of the names, and those that use them."""
    readers: dict[str, list[ast.stmt]] = {}
    for statement in body:
        for name in globals_read(statement):
            readers.setdefault(name, []).append(statement)
    pending = [
        statement
        for statement in body
        if modules_in([statement]) - harmless
        or any(_reaches(node, names) for node in ast.walk(statement))
    ]
    found = set()
    while pending:
        found.add(statement := pending.pop())
        for name in bound_by(statement):
            pending += readers.pop(name, ())
    return found


def _reaches(node: ast.AST, names: Collection[str]) -> bool:
    """Whether it may give one of the names another value."""
    match node:
        case ast.Name(name):
            return name in _REACHES_ANYWHERE
        case ast.Attribute(ast.Name(name), ctx=ast.Store()):
            return name in names
        case ast.Global() | ast.Delete() | ast.alias("*"):
            return True
    return False


def _keeps_no_state(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Assign(value=ast.Constant()):
            return True
        case ast.FunctionDef(decorator_list=[], args=ast.arguments(defaults=[], kw_defaults=[])):
            return not any(isinstance(it, ast.Global) for it in ast.walk(statement))
    return False


def without_ending(
    sources: Sources, file: str, stop: Stop, functions: Collection[str]
) -> Iterator[Sources]:
    """With the file cut off where it stopped, or after its definitions, if those came first."""
    stopped = statement_at(sources, stop.frames)
    file = file_of(stopped) if stopped else file
    if not (used := definitions_in(sources, file, functions)):
        return
    end, last = max(map(last_line, used)), sources.rows_of(file)[-1]
    if stopped and first_line(stopped) <= end:
        return
    if stopped:
        yield sources.without_rows(first_line(stopped), last)
    yield sources.without_rows(end + 1, last)


def statement_at(sources: Sources, frames: Sequence[Frame]) -> ast.stmt | None:
    """The top-level statement that was running."""
    line = loose_line(frames)
    return next((it for it in sources.body if first_line(it) <= line <= last_line(it)), None)


def loose_line(frames: Sequence[Frame]) -> int:
    """The line outside any function that was running, in the file that was last imported; or 0."""
    return next((it.line for it in reversed(frames) if it.function == "<module>"), 0)
