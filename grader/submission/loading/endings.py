"""Cut off the test code after the definitions of a file that loads, where it changes no answer."""

import ast
from collections.abc import Collection, Sequence

from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line
from grader.core.uses import (
    DEFINITIONS,
    IMPORTS,
    bound_by,
    globals_read,
    is_main_block,
    modules_in,
)
from grader.submission.loading.leaving_out import definitions_in

_REACHES_ANYWHERE = {"globals", "vars", "locals", "exec", "eval", "setattr", "__import__"}
# Using one of these changes no setting. Any other may, as `sys.setrecursionlimit` does.
_WITHOUT_SETTINGS = {"time", "math", "itertools", "string", "collections", "copy", "statistics"}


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
