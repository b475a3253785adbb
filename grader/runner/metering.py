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


def compiled(statements: Sequence[ast.stmt], file_name: str) -> bytes:
    """What the child loads. Statements that were compiled before cost nothing."""
    flags = 0
    for statement in statements[:3]:
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            flags |= sum(getattr(__future__, it.name).compiler_flag for it in statement.names)
    return marshal.dumps([_piece(statement, file_name, flags) for statement in statements])


@functools.lru_cache(maxsize=1024)
def _piece(statement: ast.stmt, file_name: str, flags: int) -> CodeType:
    with warnings.catch_warnings(action="ignore"):
        module = ast.Module([_metered(statement)], [])
        code: CodeType = compile(module, file_name, "exec", flags, dont_inherit=True, optimize=0)
    return code


@functools.lru_cache(maxsize=8192)
def _metered(node: Any) -> Any:
    """A copy; the node itself stays as it is."""
    if isinstance(node, ast.Name | ast.Constant) or not node._fields:
        return node
    fields: dict[str, Any] = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            fields[name] = [_metered(it) if isinstance(it, ast.AST) else it for it in value]
        elif isinstance(value, ast.AST):
            fields[name] = _metered(value)
    if isinstance(node, _REPEATING):
        docstring = isinstance(node, ast.FunctionDef) and ast.get_docstring(node) is not None
        fields["body"].insert(docstring, ast.copy_location(ast.Expr(_step(node)), node))
    elif isinstance(node, ast.comprehension):
        fields["ifs"].insert(0, _step(node.iter))
    elif isinstance(node, ast.Lambda):
        both = ast.BoolOp(ast.And(), [_step(node), fields["body"]])
        fields["body"] = ast.copy_location(both, node)
    return replaced(node, **fields)


def _step(place: ast.AST) -> ast.expr:
    name = ast.copy_location(ast.Name("__step__", ast.Load()), place)
    return ast.copy_location(ast.Call(name, [], []), place)
