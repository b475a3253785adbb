"""Cut off the test code that follows a file's definitions."""

import ast
from collections.abc import Collection, Iterator, Sequence

from grader.runner.stops import Frame, Stop
from grader.syntax import first_line, last_line, parse, syntax_error
from grader.uses import IMPORTS, bound_by, globals_read, is_main_block, modules_in, needed, nodes_in

_REACHES_ANYWHERE = {"globals", "vars", "locals", "exec", "eval", "setattr", "__import__"}
# Using one of these changes no setting. Any other may, as `sys.setrecursionlimit` does.
_WITHOUT_SETTINGS = {"time", "math", "itertools", "string", "collections", "copy", "statistics"}


def without_idle_ending(source: str, functions: Collection[str], support: str) -> str:
    """The file without the test code after its definitions, as far as that can change no answer.

    It would else be run again for every check.
    """
    tree = parse(source)
    if not (tree and (used := needed(tree.body, functions))):
        return source
    end = max(map(last_line, used))
    rest = [it for it in tree.body if last_line(it) > end and not is_main_block(it)]
    if not rest or first_line(rest[0]) <= end or not all(map(_keeps_no_state, used)):
        return source
    names = {name for it in used for name in globals_read(it) | bound_by(it)}
    harmless = _WITHOUT_SETTINGS | {support} | ({"random"} - modules_in(used))
    stars = [it for it in tree.body if isinstance(it, IMPORTS) and "*" in bound_by(it)]
    for statement in rest:
        code = [statement, *needed(tree.body, globals_read(statement))]
        if (
            names & bound_by(statement)
            or modules_in([*code, *stars]) - harmless
            or any(_reaches(node, names) for node in nodes_in(code))
        ):
            end = last_line(statement)
    if any(first_line(it) <= end < last_line(it) for it in tree.body):
        return source
    return "\n".join(source.split("\n")[:end])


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


def without_ending(source: str, stop: Stop, functions: Collection[str]) -> Iterator[str]:
    """The file cut off where it stopped, or after its definitions, if those came first."""
    tree = None if syntax_error(source) else parse(source)
    used = needed(tree.body, functions) if tree else []
    if not (tree and used):
        return
    end = max(last_line(statement) for statement in used)
    stopped = statement_at(tree, stop.frames)
    if stopped and first_line(stopped) <= end:
        return
    lines = source.split("\n")
    if stopped:
        yield "\n".join(lines[: first_line(stopped) - 1])
    yield "\n".join(lines[:end])


def statement_at(tree: ast.Module, frames: Sequence[Frame]) -> ast.stmt | None:
    """The top-level statement that was running."""
    line = loose_line(frames)
    return next((it for it in tree.body if first_line(it) <= line <= last_line(it)), None)


def loose_line(frames: Sequence[Frame]) -> int:
    """The line outside any function that was running, in the file that was last imported; or 0."""
    return next((it.line for it in reversed(frames) if it.function == "<module>"), 0)
