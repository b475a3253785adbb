"""Look at a student's source without running it, whatever it holds."""

import ast
import functools
import itertools
import warnings
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)


@functools.lru_cache(maxsize=256)
def syntax_error(source: str, is_a_cell: bool = False) -> SyntaxError | None:
    """Return the error from compiling, if any. IPython compiles a cell's statements one by one."""
    with warnings.catch_warnings(action="ignore"):
        try:
            if not is_a_cell:
                compile(source, "<submission>", "exec", dont_inherit=True, optimize=0)
            for statement in ast.parse(source).body if is_a_cell else ():
                alone, flags = ast.Module([statement], []), ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
                compile(alone, "<submission>", "exec", flags, dont_inherit=True, optimize=0)
        except SyntaxError as error:
            return error
        except (MemoryError, OverflowError, RecursionError):
            return SyntaxError("the code is nested too deeply")
        except ValueError as error:
            return SyntaxError(str(error))
    return None


def parse(source: str | bytes) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (MemoryError, RecursionError, SyntaxError, ValueError):
            return None


def first_line(statement: ast.stmt) -> int:
    """Return the line that a statement starts on, counting its decorators."""
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def promises(function: ast.FunctionDef) -> list[ast.Assert]:
    """Return the `assert` lines that open a function: what its callers promise."""
    body = function.body if ast.get_docstring(function) is None else function.body[1:]
    opening = itertools.takewhile(lambda node: isinstance(node, ast.Assert), body)
    return [node for node in opening if isinstance(node, ast.Assert)]


def replaced(node: Node, **fields: object) -> Node:
    """Return a shallow copy with other values in these fields."""
    copy = type(node).__new__(type(node))
    vars(copy).update(vars(node), **fields)
    return copy
