"""Put the tracer's hooks into a copy of the student's code. child/tracing.py holds the hooks."""

import ast
from collections.abc import Collection, Sequence
from typing import Any

from grader.core.rewriting import as_statement, hook, rebuilt
from grader.core.uses import needed

_LONGEST_WATCHED = 40
_IN_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)
_CHAINED = (ast.Call, ast.Attribute, ast.Subscript)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Delete, ast.Assert)
_OWN_SCOPE = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def instrumented(body: Sequence[ast.stmt], functions: Collection[str]) -> tuple[ast.stmt, ...]:
    """Return the file's statements, with hooks in these functions and in all that they use."""
    used = set(needed(body, functions))
    return tuple(_as_one(_statement(node, True)) if node in used else node for node in body)


def _as_one(statements: list[ast.stmt]) -> ast.stmt:
    """Join statements: a top-level one runs in a frame of its own, which its hooks must share."""
    if not statements[1:]:
        return statements[0]
    return ast.copy_location(ast.If(ast.Constant(True), statements, []), statements[0])


def _statement(node: Any, traced: bool) -> list[Any]:
    """Return the statement with its hooks. `traced` is False directly inside a class."""
    inside = isinstance(node, ast.FunctionDef) or (traced and not isinstance(node, ast.ClassDef))
    children = ast.iter_child_nodes(node)
    node = rebuilt(
        node,
        [_statement(part, inside) if isinstance(part, _IN_BLOCKS) else part for part in children],
    )
    match node if traced else None:
        case ast.If(test) | ast.While(test):
            node.test = _step(node, "test", test)
        case ast.Match(subject):
            node.subject = _step(node, "match", subject)
        case ast.Return(value):
            node.value = _step(node, "return", value or ast.Constant(None))
        case ast.For(iter=items):
            node.iter = _after_at(node, items)
            node.body.insert(0, as_statement(_step(node, "round", ast.Constant(None)), node))
        case ast.Expr(ast.Constant()):
            pass
        case ast.Raise() | ast.Break() | ast.Continue() | ast.Pass() | ast.With():
            return [as_statement(hook("at", node.lineno), node), node]
        case _ if traced and isinstance(node, _SIMPLE):
            at, did = hook("at", node.lineno), hook("did", "statement")
            return [as_statement(at, node), _watched(node), as_statement(did, node)]
    return [node]


def _step(place: ast.stmt, kind: str, value: ast.expr) -> ast.expr:
    return hook("did", kind, _after_at(place, value))


def _after_at(place: ast.stmt, value: ast.expr) -> ast.expr:
    return ast.BoolOp(ast.And(), [hook("at", place.lineno), _watched(value)])


def _watched(node: Any, whole: bool = True) -> Any:
    """Make each name, field, item and call report its value, unless a longer one holds it."""
    if not node._fields or isinstance(node, _OWN_SCOPE):
        return node
    # `board` in `board.cells[row]` says nothing more, nor does the function in a call.
    has_a_stem = isinstance(node, (*_CHAINED, ast.Expr))
    children = [
        child
        if child is getattr(node, "annotation", None)
        else _watched(child, at > 0 or not has_a_stem)
        for at, child in enumerate(ast.iter_child_nodes(node))
    ]
    new = rebuilt(node, children)
    read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    if whole and read and isinstance(node, (*_CHAINED, ast.Name)):
        text = ast.unparse(node)
        if len(text) <= _LONGEST_WATCHED and not text.rpartition(".")[2].isupper():
            return ast.copy_location(hook("saw", text, new), node)
    return new
