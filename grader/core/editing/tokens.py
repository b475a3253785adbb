"""Small edits inside one line, of the kinds that undo a beginner's slip."""

import ast
import difflib
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from grader.core.editing.engine import Edit, Site
from grader.core.syntax import replaced

# Lower ranks are tried first, and preferred where several lines can be repaired.
LIKELY, PLAUSIBLE, BROAD, SPECIAL = range(4)
_NEAR: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE,),
    ast.LtE: (ast.Lt,),
    ast.Gt: (ast.GtE,),
    ast.GtE: (ast.Gt,),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.Eq, ast.IsNot),
    ast.IsNot: (ast.NotEq, ast.Is),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.Div),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.BitXor: (ast.Pow,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
}
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)
_MISTAKEN = """
    min:max max:min any:all all:any append:extend extend:append pop:remove remove:pop int:float
    float:int int:round upper:lower lower:upper list:tuple tuple:list list:sorted index:count
    find:rfind startswith:endswith
"""
_ALIKE = [pair.split(":") for pair in _MISTAKEN.split()]
_NAMES_TRIED = 5


class Vocabulary(NamedTuple):
    """What a name, a field or a constant could have been meant as.

    `variables` has the type that each had in the failing calls, where that is known.
    `raised` has the lines that an exception passed through.
    """

    variables: Mapping[str, type | None]
    constants: Mapping[str, object]
    fields: Sequence[str]
    literals: Sequence[object]
    raised: Container[int]


def token_edits(site: Site, words: Vocabulary) -> Iterator[Edit]:
    """Yield edits of this node itself."""
    node = site.node
    if isinstance(node, ast.expr | ast.AugAssign):
        for rank, new in _own(node, words, _is_counted(site)):
            yield Edit(site, [new], node.lineno, rank)
        for new in _each_compared(node):
            yield Edit(site, [new], node.lineno, LIKELY, "or_constant")


def _is_counted(site: Site) -> bool:
    """Tell whether the node stands where a number can be off by one."""
    match site.parent and site.parent.node:
        case ast.BinOp():
            return False
        case ast.Call(ast.Name("range")):
            return site.field == "args"
        case ast.Return() | ast.Assign():
            return site.field == "value"
    return site.field in ("slice", "lower", "upper", "comparators", "left")


def _own(node: Any, words: Vocabulary, counted: bool) -> Iterator[tuple[int, Any]]:
    match node:
        case ast.Compare(left, operators, comparators):
            for at, operator in enumerate(operators):
                others = () if isinstance(operator, ast.In | ast.NotIn) else _ORDERINGS
                for rank, other in _other_operators(operator, others, PLAUSIBLE):
                    yield rank, replaced(node, ops=[*operators[:at], other, *operators[at + 1 :]])
            if len(operators) == 2:
                yield BROAD, ast.Compare(left, operators[:1], comparators[:1])
                yield BROAD, ast.Compare(comparators[0], operators[1:], comparators[1:])
        case ast.BoolOp(op=operator, values=values):
            yield LIKELY, replaced(node, op=_NEAR[type(operator)][0]())
            for at in range(len(values)):
                rest = values[:at] + values[at + 1 :]
                yield PLAUSIBLE, replaced(node, values=rest) if rest[1:] else rest[0]
            yield PLAUSIBLE, replaced(node, values=values[::-1])
            yield from _alike_throughout(node)
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            for rank, other in _other_operators(operator, _ARITHMETIC, BROAD):
                yield rank, replaced(node, op=other)
            if isinstance(node, ast.BinOp):
                yield (LIKELY if isinstance(node.right, ast.Constant) else BROAD), node.left
                yield PLAUSIBLE, replaced(node, left=node.right, right=node.left)
        case ast.UnaryOp(operand=operand):
            yield LIKELY, operand
        case ast.Constant(value):
            yield from ((LIKELY, ast.Constant(near)) for near in _near_constants(value))
            answers: list[Any] = [
                literal
                for literal in words.literals
                if literal != value or type(literal) is not type(value)
            ]
            yield from (
                (PLAUSIBLE, ast.Constant(answer))
                for answer in answers
                if type(value) is str or value is None
            )
            if type(value) is str and value in words.constants:
                yield LIKELY, ast.Name(value, ast.Load())
        case ast.Name(name):
            yield from (
                (rank, replaced(node, id=similar)) for rank, similar in _like(name, node, words)
            )
        case ast.Attribute(attr=field):
            like = [new for old, new in _ALIKE if old == field]
            like += difflib.get_close_matches(field, words.fields, n=3, cutoff=0.45)
            like += _like_constant(field, words)
            yield from (
                (LIKELY, replaced(node, attr=similar)) for similar in like if similar != field
            )
        case ast.Tuple(items, ast.Load()) | ast.List(items, ast.Load()) | ast.Set(items):
            yield from _other_items(node, items, words)
        case ast.Call():
            yield from _other_calls(node)
        case ast.Subscript(ast.Subscript(grid, first, inner), second):
            yield LIKELY, replaced(node, value=ast.Subscript(grid, second, inner), slice=first)
        case ast.IfExp(test, body, orelse):
            yield PLAUSIBLE, ast.IfExp(test, orelse, body)
    if counted and _may_be_a_number(node, words):
        yield from (
            (PLAUSIBLE, ast.BinOp(node, sign, ast.Constant(1))) for sign in (ast.Add(), ast.Sub())
        )


def _other_operators(
    operator: ast.AST, others: Sequence[type], rank: int
) -> Iterator[tuple[int, Any]]:
    """Yield the operators that it is often mistaken for, and then the `others`, at this rank."""
    near = _NEAR.get(type(operator), ())
    for other in dict.fromkeys((*near, *others)):
        if other is not type(operator):
            yield (LIKELY if other in near else rank), other()


def _near_constants(value: object) -> list[Any]:
    if type(value) is bool:
        return [not value]
    if type(value) is int:
        truth = [bool(value)] if value in (0, 1) else []
        return [value + 1, value - 1, *truth]
    if type(value) is str:
        return [value == "True"] if value in ("True", "False") else []
    return []


def _like(name: str, node: ast.Name, words: Vocabulary) -> Iterator[tuple[int, str]]:
    if name in words.variables:
        kind = words.variables[name]
        others = [other for other in words.variables if other != name]
        others.sort(key=lambda other: -len(set(name) & set(other)) / len(set(name) | set(other)))
        alike = [other for other in others if not kind or words.variables[other] in (kind, None)]
        rank = PLAUSIBLE if isinstance(node.ctx, ast.Load) else BROAD
        yield from ((rank, other) for other in alike[:_NAMES_TRIED])
        if node.lineno in words.raised:  # there, the type itself may be the slip
            yield from (
                (PLAUSIBLE, other) for other in others[: 2 * _NAMES_TRIED] if other not in alike
            )
    elif name in words.constants:
        yield from ((LIKELY, other) for other in _like_constant(name, words))
    else:
        known = [*words.variables, *words.constants, "len", "range", "sorted"]
        near = difflib.get_close_matches(name, known, n=2, cutoff=0.7)
        near += [new for old, new in _ALIKE if old == name]
        near += [other for other in words.constants if other.lower() == name.lower()]
        yield from ((LIKELY, other) for other in near if other != name)


def _like_constant(name: str, words: Vocabulary) -> list[str]:
    kind = type(words.constants.get(name))
    return [
        other for other, value in words.constants.items() if type(value) is kind and other != name
    ]


def _other_items(node: Any, items: list[ast.expr], words: Vocabulary) -> Iterator[tuple[int, Any]]:
    for at in range(len(items) if 1 < len(items) <= 6 else 0):
        yield PLAUSIBLE, replaced(node, elts=items[:at] + items[at + 1 :])
    if len(items) == 2:
        yield PLAUSIBLE, replaced(node, elts=items[::-1])
    for name in _like_constant(getattr(items[0], "id", ""), words) if items else ():
        yield PLAUSIBLE, replaced(node, elts=[*items, ast.Name(name, ast.Load())])
    if not isinstance(node, ast.Set):
        yield BROAD, (ast.List if isinstance(node, ast.Tuple) else ast.Tuple)(items, ast.Load())


def _other_calls(node: ast.Call) -> Iterator[tuple[int, Any]]:
    arguments, name = node.args, getattr(node.func, "id", getattr(node.func, "attr", ""))
    for at in range(len(arguments) - 1):
        swapped = [*arguments[:at], arguments[at + 1], arguments[at], *arguments[at + 2 :]]
        yield PLAUSIBLE, replaced(node, args=swapped)
    if len(arguments) == 1 and isinstance(node.func, ast.Name):
        yield BROAD, arguments[0]
    if name == "range" and len(arguments) == 1:
        yield PLAUSIBLE, replaced(node, args=[ast.Constant(1), *arguments])
    if name in ("sort", "sorted") and "reverse" not in [keyword.arg for keyword in node.keywords]:
        backwards = ast.keyword("reverse", ast.Constant(True))
        yield PLAUSIBLE, replaced(node, keywords=[*node.keywords, backwards])
    if name in ("sort", "reverse") and isinstance(node.func, ast.Attribute):  # they return None
        new = ast.Name("sorted", ast.Load())
        backwards_copy = ast.Subscript(
            node.func.value, ast.Slice(step=ast.Constant(-1)), ast.Load()
        )
        yield (
            PLAUSIBLE,
            ast.Call(new, [node.func.value], node.keywords) if name == "sort" else backwards_copy,
        )


def _may_be_a_number(node: Any, words: Vocabulary) -> bool:
    if isinstance(node, ast.Name):
        return node.id not in words.constants and words.variables.get(node.id) in (int, None)
    if isinstance(node, ast.BinOp):
        return not (isinstance(node.right, ast.Constant) and isinstance(node.op, ast.Add | ast.Sub))
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", getattr(node.func, "attr", "")) in ("len", "index", "count")
    return isinstance(node, ast.Attribute) and not node.attr.isupper()


def _alike_throughout(node: ast.BoolOp) -> Iterator[tuple[int, Any]]:
    """Undo the same slip in each clause of a condition."""
    if not all(isinstance(value, ast.Compare) for value in node.values):
        return
    clauses: list[Any] = node.values
    for at in range(min(len(clause.ops) for clause in clauses)):
        flipped = [
            replaced(
                clause,
                ops=[*clause.ops[:at], _NEAR[type(clause.ops[at])][0](), *clause.ops[at + 1 :]],
            )
            for clause in clauses
        ]
        yield PLAUSIBLE, replaced(node, values=flipped)


def _each_compared(node: ast.AST) -> Iterator[ast.expr]:
    """Rewrite `x == A or B` and `x == (A or B)` as a test of each value."""
    match node:
        case ast.Compare(left, [operator], [ast.BoolOp(values=options)]):
            pass
        case ast.BoolOp(values=[ast.Compare(left, [operator], [first]), *others]):
            options = [first, *others]
        case _:
            return
    if isinstance(operator, ast.Eq | ast.NotEq | ast.Is | ast.IsNot) and all(
        map(_is_constant, options)
    ):
        among = ast.In() if isinstance(operator, ast.Eq | ast.Is) else ast.NotIn()
        yield ast.Compare(left, [among], [ast.Tuple(options, ast.Load())])


def _is_constant(node: ast.expr) -> bool:
    match node:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.isupper()
    return isinstance(node, ast.Constant)
