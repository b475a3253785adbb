"""Put calls to hooks into a copy of a syntax tree. The tree itself is shared, so it stays as it is.

A rewriter calls itself on a node's children, and gives the results to `rebuilt`.
"""

import ast
from collections.abc import Iterable
from typing import Any

from grader.core.syntax import Node, replaced


def rebuilt(node: Node, children: Iterable[Any]) -> Node:
    """Return a copy with these for `ast.iter_child_nodes(node)`. A list replaces one statement."""
    remaining, copy = iter(children), replaced(node)
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            setattr(copy, field, next(remaining))
        elif isinstance(value, list):
            items: list[Any] = []
            for item in value:
                new = next(remaining) if isinstance(item, ast.AST) else item
                items += new if isinstance(new, list) else [new]
            setattr(copy, field, items)
    return copy


def hook(name: str, *arguments: str | int | ast.expr) -> ast.expr:
    """Return a call such as `__step__()`, for the name "step". Plain values become constants."""
    values = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in arguments]
    return ast.Call(ast.Name(f"__{name}__", ast.Load()), values, [])


def as_statement(call: ast.expr, place: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(call), place)
