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
    """Return the file's statements that the graded functions or the other files need."""
    used = [*needed(sources.body, functions), *imported(sources.body)]
    return [statement for statement in used if file_of(statement) == file]


def without_idle_ending(
    sources: Sources, file: str, functions: Collection[str], support: str
) -> Sources:
    """Cut off the test code after the file's definitions, as far as that can change no answer.

    It would else be run again for every check.
    """
    body = [node for node in sources.body_of(file) if not is_main_block(node)]
    if all(isinstance(node, IMPORTS + DEFINITIONS) for node in body):
        return sources
    if not (used := definitions_in(sources, file, functions)):
        return sources
    end = max(map(last_line, used))
    rest = [node for node in body if last_line(node) > end]
    if not rest or first_line(rest[0]) <= end or not all(map(_keeps_no_state, used)):
        return sources
    names = {name for node in used for name in globals_read(node) | bound_by(node)}
    harmless = _WITHOUT_SETTINGS | {support} | ({"random"} - modules_in(used))
    if (
        modules_in(node for node in body if isinstance(node, IMPORTS) and "*" in bound_by(node))
        - harmless
    ):
        return sources
    risky = _risky(body, names, harmless)
    end = max([end, *(last_line(node) for node in rest if node in risky or names & bound_by(node))])
    if end >= last_line(rest[-1]) or any(
        first_line(node) <= end < last_line(node) for node in body
    ):
        return sources
    return sources.without_rows(end + 1, sources.rows_of(file)[-1])


def _risky(body: Sequence[ast.stmt], names: set[str], harmless: set[str]) -> set[ast.stmt]:
    """Return the statements that may change a setting or a name, and those that use them."""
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
    """Tell whether the node may give one of the names another value."""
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
            return not any(isinstance(node, ast.Global) for node in ast.walk(statement))
    return False


def without_ending(
    sources: Sources, file: str, stop: Stop, functions: Collection[str]
) -> Iterator[Sources]:
    """Yield the file cut off where it stopped, then after its definitions, if those came first."""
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
    """Return the top-level statement that was running."""
    line = loose_line(frames)
    return next(
        (node for node in sources.body if first_line(node) <= line <= last_line(node)), None
    )


def loose_line(frames: Sequence[Frame]) -> int:
    """Return the running line outside any function, in the file that was last imported, or 0."""
    return next((frame.line for frame in reversed(frames) if frame.function == "<module>"), 0)
