"""Make versions of the solution that are just as right, and show what it leaves open."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any

from grader.core.editing.engine import Edit, Site, applied, sites, top
from grader.core.sources import Sources
from grader.core.syntax import replaced
from grader.core.uses import words_in
from grader.core.values import AnyOrder, about, same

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
_BACKWARDS = """
def __backwards__(items):
    return list(items)[::-1]
"""
_MARKING = """
def __asked__(site, prompt=""):
    return input(f"{site} {prompt}")
"""
_OTHER_SIDE = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
# These go through their arguments in order.
_ITERATING = """
    list tuple sorted max min join enumerate zip iter map filter extend sum fromkeys Counter deque
"""


class Different(Exception):
    """Two values differ in more than their order."""


def with_other_last_digits(source: Sources) -> list[ast.Module]:
    """Return two versions, whose computed floats are a little larger and a little smaller."""
    factors = ("(1 + 1e-13)", "(1 - 1e-13)")
    return [rewritten(source, _Wobbling().visit, _WOBBLE.format(factor)) for factor in factors]


def with_sets_reversed(source: Sources) -> ast.Module:
    return rewritten(source, _Reordering().visit, _REORDER)


def with_ties_broken_otherwise(source: Sources) -> Iterator[ast.Module]:
    """Yield versions that each let another of several equally good items win."""
    tree = ast.Module(source.body, [])
    if any(isinstance(node, ast.keyword) and node.arg == "key" for node in ast.walk(tree)):
        yield rewritten(source, _Reversing().visit, _BACKWARDS)
    for site in sites(top(tree.body)):
        if _picks_the_best(site):
            flipped = replaced(site.node, ops=[_OTHER_SIDE[type(site.node.ops[0])]()])
            yield ast.Module(list(applied(Edit(site, [flipped], site.node.lineno))), [])


def _picks_the_best(site: Site) -> bool:
    """Recognise a comparison as in `if score > best: best = score`, or `if len(a) > len(b)`."""
    node = site.node
    if not (
        isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in _OTHER_SIDE
    ):
        return False
    sides = (node.left, node.comparators[0])
    choice = next(
        (outer.node for outer in site.outwards() if isinstance(outer.node, ast.stmt)), None
    )
    if not isinstance(choice, ast.If) or any(isinstance(side, ast.Constant) for side in sides):
        return False
    assigned = [
        target for line in choice.body if isinstance(line, ast.Assign) for target in line.targets
    ]
    outlines = {re.sub(r"\b\w+\b(?=[.\[)])", "_", ast.unparse(side)) for side in sides}
    return bool(words_in(assigned) & words_in(sides) - {"self"}) or len(outlines) == 1


def without_a_guard(source: Sources, lookups: bool) -> Iterator[ast.Module]:
    """Yield versions that each fix the outcome of one guard, or catch nothing.

    A guard is a test for emptiness or a zero divisor. With `lookups`, so is a test of whether
    something is in a collection.
    """
    tree = ast.Module(source.body, [])
    divisors = {
        ast.unparse(node.right)
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.FloorDiv)
    }
    for site in sites(top(tree.body)):
        node = site.node
        if isinstance(node, ast.ExceptHandler):
            edit = Edit(site, [replaced(node, body=[ast.Raise(None, None)])], node.lineno)
            yield ast.Module(list(applied(edit)), [])
        elif _is_a_condition(site) and _is_a_guard(node, lookups, divisors):
            for value in (True, False):
                yield ast.Module(list(applied(Edit(site, [ast.Constant(value)], node.lineno))), [])


def _is_a_condition(site: Site) -> bool:
    holder = site.parent
    if holder and isinstance(getattr(holder.node, "op", None), ast.And | ast.Or | ast.Not):
        return _is_a_condition(holder)
    return site.field == "test" and bool(holder and isinstance(holder.node, ast.If | ast.IfExp))


def _is_a_guard(node: ast.AST, lookups: bool, divisors: set[str]) -> bool:
    match node:
        case ast.Name() | ast.Attribute() | ast.Call(ast.Name("isinstance" | "len")):
            return True
        case ast.Compare(left, [_], [ast.Constant(0)]) if ast.unparse(left) in divisors:
            return True
        case ast.Compare(ast.Call(ast.Name("len")), [_], [ast.Constant(0 | 1)]):
            return True
        case ast.Compare(_, [_], [ast.Constant(None | "") | ast.List([]) | ast.Dict([])]):
            return True
        case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name() | ast.Attribute()]):
            return lookups
    return False


def with_questions_marked(source: Sources) -> ast.Module:
    """Return a version in which each prompt starts with the place of its `input`."""
    return rewritten(source, _Marking().visit, _MARKING)


def unordered(one: Any, other: Any) -> Any:
    """Return what stands for both values, which may hold their items in different orders."""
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


def rewritten(source: Sources, transform: Callable[[ast.Module], Any], helpers: str) -> ast.Module:
    """Transform a copy of the solution, and give it the functions that `helpers` defines."""
    tree: ast.Module = transform(ast.Module(source.new_body(), []))
    for file in source.files:  # each is a module of its own, and needs the helpers for itself
        row = source.rows_of(file)[0]
        for helper in ast.parse(helpers).body:
            for node in ast.walk(helper):
                vars(node).update(lineno=row, end_lineno=row, col_offset=0, end_col_offset=0)
            vars(helper)["file"] = file
            tree.body.insert(0, helper)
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
                    arg if isinstance(arg, ast.Starred) else _call("__reordered__", arg)
                    for arg in node.args
                ]
        return node


class _Reversing(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if any(keyword.arg == "key" for keyword in node.keywords):
            match node:
                case ast.Call(ast.Name("sorted" | "max" | "min"), [items]):
                    node.args = [_call("__backwards__", items)]
                case ast.Call(ast.Attribute(ast.Name() | ast.Attribute() as items, "sort")):
                    first = ast.Call(ast.Attribute(items, "reverse", ast.Load()), [], [])
                    return ast.BoolOp(ast.Or(), [first, node])
        return node


class _Marking(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if ast.unparse(node.func) == "input":
            node.func = ast.Name("__asked__", ast.Load())
            node.args.insert(0, ast.Constant(f"{node.lineno}:{node.col_offset}"))
        return node
