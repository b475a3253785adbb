"""Versions of the solution that are just as right, and show what it leaves open."""

import ast
from typing import Any

from grader.values import AnyOrder, about, same

_WOBBLE = """
def __wobble__(value):
    return value * {} if type(value) is float else value
"""
_REORDER = """
def __reordered__(value):
    return list(value)[::-1] if type(value) in (set, frozenset) else value

def __popped__(value):
    if type(value) is not set or not value:
        return value.pop()
    last = list(value)[-1]
    value.remove(last)
    return last
"""
# These go through their arguments in order.
_ITERATING = """
    list tuple sorted max min join enumerate zip iter map filter extend sum fromkeys Counter deque
"""


class Different(Exception):
    """Two values differ in more than their order."""


def with_other_last_digits(source: str) -> list[ast.Module]:
    """Each float that it computes is a little larger in one, and a little smaller in the other."""
    factors = ("(1 + 1e-13)", "(1 - 1e-13)")
    return [_rewritten(source, _Wobbling(), _WOBBLE.format(it)) for it in factors]


def with_sets_reversed(source: str) -> ast.Module:
    return _rewritten(source, _Reordering(), _REORDER)


def unordered(one: Any, other: Any) -> Any:
    """What stands for both values, which may hold their items in different orders."""
    if same(about(one), other):
        return one
    if type(one) is not type(other):
        raise Different
    if type(one) is dict and one.keys() == other.keys():
        return {key: unordered(one[key], other[key]) for key in one}
    if same(AnyOrder(about(one)), other):
        return AnyOrder(one)
    if type(one) in (list, tuple) and len(one) == len(other):
        return type(one)(map(unordered, one, other))
    raise Different


def _rewritten(source: str, transformer: ast.NodeTransformer, helpers: str) -> ast.Module:
    tree: ast.Module = transformer.visit(ast.parse(source))
    future = [at for at, it in enumerate(tree.body) if getattr(it, "module", "") == "__future__"]
    start = future[-1] + 1 if future else 0
    tree.body[start:start] = ast.parse(helpers).body
    return ast.fix_missing_locations(tree)


def _call(helper: str, node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(helper, ast.Load()), [node], []), node)


class _Wobbling(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.BitOr):  # as in a type hint
            return node
        return _call("__wobble__", node)


class _Reordering(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        match node:
            case ast.For() | ast.comprehension():
                node.iter = _call("__reordered__", node.iter)
            case ast.Starred(ctx=ast.Load()) | ast.Assign([ast.Tuple()]):
                node.value = _call("__reordered__", node.value)
            case ast.Call(ast.Attribute(owner, "pop"), []):
                return _call("__popped__", owner)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _ITERATING.split():
                node.args = [
                    it if isinstance(it, ast.Starred) else _call("__reordered__", it)
                    for it in node.args
                ]
        return node
