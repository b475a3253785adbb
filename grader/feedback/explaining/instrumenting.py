"""Put the tracer's hooks into a copy of the student's code. child/tracing.py holds the hooks."""

import ast
from collections.abc import Collection, Sequence
from typing import Any

from grader.core.syntax import replaced
from grader.core.uses import needed

_LONGEST_WATCHED = 40
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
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


def _block(block: list[Any], traced: bool) -> list[Any]:
    return [new for node in block for new in _statement(node, traced)]


def _statement(node: Any, traced: bool) -> list[Any]:
    """`traced` is False directly inside a class."""
    inside = isinstance(node, ast.FunctionDef) or (traced and not isinstance(node, ast.ClassDef))
    blocks = {
        field: _block(getattr(node, field), inside) for field in _BLOCKS if hasattr(node, field)
    }
    node = replaced(node, **blocks)
    match node if traced else None:
        case ast.If(test) | ast.While(test):
            node.test = _step(node, "test", test)
        case ast.Match(subject):
            node.subject = _step(node, "match", subject)
        case ast.Return(value):
            node.value = _step(node, "return", value or ast.Constant(None))
        case ast.For(iter=items):
            node.iter = _after_at(node, items)
            node.body.insert(0, _run(node, _step(node, "round", ast.Constant(None))))
        case ast.Expr(ast.Constant()):
            pass
        case ast.Raise() | ast.Break() | ast.Continue() | ast.Pass() | ast.With():
            return [_run(node, _hook("at", node.lineno)), node]
        case _ if traced and isinstance(node, _SIMPLE):
            at, did = _hook("at", node.lineno), _hook("did", "statement")
            return [_run(node, at), _watched(node), _run(node, did)]
    return [node]


def _run(place: ast.stmt, call: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Expr(call), place)


def _step(place: ast.stmt, kind: str, value: ast.expr) -> ast.expr:
    return _hook("did", kind, _after_at(place, value))


def _after_at(place: ast.stmt, value: ast.expr) -> ast.expr:
    return ast.BoolOp(ast.And(), [_hook("at", place.lineno), _watched(value)])


def _hook(name: str, *arguments: Any) -> ast.expr:
    values = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in arguments]
    return ast.Call(ast.Name(f"__{name}__", ast.Load()), values, [])


def _watched(node: Any, whole: bool = True) -> Any:
    """With each name, field, item and call reporting its value, unless a longer one holds it."""
    if isinstance(node, list):
        return list(map(_watched, node))
    if not isinstance(node, ast.AST) or not node._fields or isinstance(node, _OWN_SCOPE):
        return node
    # `board` in `board.cells[row]` says nothing more, nor does the function in a call.
    stem = "func" if isinstance(node, ast.Call) else "value"
    chained = isinstance(node, ast.Call | ast.Attribute | ast.Subscript)
    fields = {
        name: _watched(value, not (chained and name == stem) and not isinstance(node, ast.Expr))
        for name, value in ast.iter_fields(node)
        if name != "annotation"
    }
    new = replaced(node, **fields)
    read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    if whole and read and (chained or isinstance(node, ast.Name)):
        text = ast.unparse(node)
        if len(text) <= _LONGEST_WATCHED and not text.rpartition(".")[2].isupper():
            return ast.copy_location(_hook("saw", text, new), node)
    return new
