"""Look at a student's source without running it, whatever it holds."""

import ast
import itertools
import warnings
from typing import TypeVar

Node = TypeVar("Node", bound=ast.AST)


def syntax_error(source: str) -> SyntaxError | None:
    """The error that compiling gives, if any."""
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(source, "<submission>", "exec", dont_inherit=True, optimize=0)
        except SyntaxError as error:
            return error
        except (MemoryError, OverflowError, RecursionError):
            return SyntaxError("the code is nested too deeply")
        except ValueError as error:
            return SyntaxError(str(error))
    return None


def parse(source: str) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (MemoryError, RecursionError, SyntaxError, ValueError):
            return None


def line_of(source: str, number: int) -> str:
    lines = source.split("\n")
    return lines[number - 1] if 1 <= number <= len(lines) else ""


def without_lines(source: str, first: int, last: int) -> str:
    """The source with these lines left blank, so that the others keep their numbers."""
    lines = source.split("\n")
    return "\n".join("" if first <= at <= last else line for at, line in enumerate(lines, 1))


def first_line(statement: ast.stmt) -> int:
    """Counting its decorators."""
    return min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))


def last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno


def promises(function: ast.FunctionDef) -> list[ast.Assert]:
    """The `assert` lines that open a function: what its callers promise."""
    body = function.body if ast.get_docstring(function) is None else function.body[1:]
    opening = itertools.takewhile(lambda it: isinstance(it, ast.Assert), body)
    return [it for it in opening if isinstance(it, ast.Assert)]


def replaced(node: Node, **fields: object) -> Node:
    """A shallow copy with other values in these fields."""
    copy = type(node).__new__(type(node))
    vars(copy).update(vars(node), **fields)
    return copy


def rewritten(source: str, node: ast.stmt | ast.expr, text: str = "(0)") -> str:
    """The source with `text` in the node's place. It ends in ")", before which lines may break."""
    lines = source.encode().split(b"\n")  # columns count bytes
    decorators = getattr(node, "decorator_list", ())
    first, last = min(it.lineno for it in (node, *decorators)), node.end_lineno or node.lineno
    middle = text[:-1] + "\n" * (last - first) + text[-1]
    new = lines[first - 1][: node.col_offset] + middle.encode()
    lines[first - 1 : last] = [new + lines[last - 1][node.end_col_offset :]]
    return b"\n".join(lines).decode()
