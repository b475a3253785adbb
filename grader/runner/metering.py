"""Compile statements so that they call `__step__()` in each loop round and function call."""

import __future__

import ast
import functools
import marshal
import warnings
from collections.abc import Sequence
from types import CodeType
from typing import Any

from grader.syntax import replaced

_REPEATING = (ast.For, ast.AsyncFor, ast.While, ast.FunctionDef, ast.AsyncFunctionDef)
_ANYWHERE = {"lineno": 1, "col_offset": 0, "end_lineno": 1, "end_col_offset": 0}


def compiled(statements: Sequence[ast.stmt], file_name: str) -> bytes:
    """What the child loads."""
    return marshal.dumps(pieces(statements, file_name))


def pieces(statements: Sequence[ast.stmt], file_name: str) -> list[CodeType]:
    """Statements that were compiled before cost nothing."""
    flags = 0
    for statement in statements[:3]:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            flags |= sum(getattr(__future__, it.name).compiler_flag for it in statement.names)
    return [_piece(statement, file_name, flags) for statement in statements]


@functools.lru_cache(maxsize=1024)
def _piece(statement: ast.stmt, file_name: str, flags: int) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        module = ast.Module([_metered(statement)], [])
        code: CodeType = compile(module, file_name, "exec", flags, dont_inherit=True, optimize=0)
    return code


@functools.lru_cache(maxsize=8192)
def _metered(node: Any) -> Any:
    """A copy; the node itself stays as it is."""
    if not (node._fields or isinstance(node, ast.stmt)):
        return node
    # A node that an edit has made needs some place, and any will do.
    fields: dict[str, Any] = {} if hasattr(node, "lineno") else dict(_ANYWHERE)
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            fields[name] = [_metered(it) if isinstance(it, ast.AST) else it for it in value]
        elif isinstance(value, ast.AST):
            fields[name] = _metered(value)
    node = replaced(node, **fields)
    if isinstance(node, _REPEATING):
        docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None
        node.body.insert(docstring, ast.copy_location(ast.Expr(_step(node)), node))
    elif isinstance(node, ast.comprehension):
        node.ifs.insert(0, _step(node.iter))
    elif isinstance(node, ast.Lambda):
        both = ast.BoolOp(ast.And(), [_step(node), node.body])
        node.body = ast.copy_location(both, node)
    return node


def _step(place: ast.AST) -> ast.expr:
    name = ast.copy_location(ast.Name("__step__", ast.Load()), place)
    return ast.copy_location(ast.Call(name, [], []), place)
