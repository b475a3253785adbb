"""Copies of a reference with one small slip each, of the kinds that beginners make."""

import ast
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, TypeGuard

from grader.child.calling import PROGRAM
from grader.syntax import replaced

_OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE, ast.Eq),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE, ast.Eq),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
    ast.Add: (ast.Sub,),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add,),
    ast.Div: (ast.FloorDiv, ast.Mult),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
}
_BUILTINS = {"any": "all", "all": "any", "min": "max", "max": "min", "sorted": "list"}
_SIMPLE_STATEMENTS = (
    ast.Assign,
    ast.AugAssign,
    ast.Expr,
    ast.Return,
    ast.Break,
    ast.Continue,
    ast.Delete,
)


class Mutant(NamedTuple):
    """`old` and `new` are the lines that differ, after the line before if that tells them apart."""

    function: str
    line: int
    old: str
    new: str
    source: str


Definition = ast.FunctionDef | ast.ClassDef


def functions_of(source: str) -> dict[str, Definition]:
    """The functions and classes, and the rest of the file as if it were one more."""
    body = ast.parse(source).body
    found: dict[str, Definition] = {it.name: it for it in body if isinstance(it, Definition)}
    rest = [it for it in body if not isinstance(it, Definition | ast.Import | ast.ImportFrom)]
    program = ast.parse("def program(): pass").body[0]
    assert isinstance(program, ast.FunctionDef)
    return found | {PROGRAM: replaced(program, name=PROGRAM, body=rest, lineno=0, end_lineno=None)}


def promises(function: ast.FunctionDef) -> list[ast.Assert]:
    """The `assert` lines that open a function: what its callers promise."""
    body = function.body[ast.get_docstring(function) is not None :]
    opening = itertools.takewhile(lambda it: isinstance(it, ast.Assert), body)
    return [it for it in opening if isinstance(it, ast.Assert)]


def reached_from(name: str, functions: Mapping[str, Definition]) -> set[str]:
    """The function, and those that it calls, directly or not."""
    reached, pending = set(), [name]
    while pending:
        if (current := pending.pop()) in functions and current not in reached:
            reached.add(current)
            pending += [it.id for it in ast.walk(functions[current]) if isinstance(it, ast.Name)]
    return reached


def mutants(
    source: str, names: Collection[str], constants: Mapping[str, object]
) -> Iterator[Mutant]:
    functions = functions_of(source)
    fields = {it.attr for name in names for it in ast.walk(functions[name]) if _is_field(it)}
    # Columns in a syntax tree count bytes.
    lines = source.encode().splitlines(keepends=True)
    seen = {source}
    for name, function in _bodies({it: functions[it] for it in functions if it in names}):
        body = function.body[(ast.get_docstring(function) is not None) + len(promises(function)) :]
        parameters = {
            it.arg: ast.dump(it.annotation) if it.annotation else "" for it in function.args.args
        }
        annotations = filter(None, (getattr(it, "annotation", None) for it in ast.walk(function)))
        hints = {node for annotation in annotations for node in ast.walk(annotation)}
        swaps = _Swaps(parameters, constants, fields)
        for node in (it for statement in body for it in ast.walk(statement)):
            if not isinstance(node, ast.expr | ast.stmt) or node in hints:
                continue
            first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
            old = b"".join(lines[first : last + 1])
            own = b"".join(lines[function.lineno : function.end_lineno])
            lead = lines[first - 1] if own.count(old.strip()) > 1 else b""
            for variant in swaps.variants(node):
                code = ast.unparse(variant).encode()
                new = lines[first][: node.col_offset] + code + lines[last][node.end_col_offset :]
                text = b"".join([*lines[:first], new, *lines[last + 1 :]]).decode()
                if text not in seen:
                    seen.add(text)
                    yield Mutant(name, node.lineno, _flat(lead + old), _flat(lead + new), text)


def _bodies(definitions: Mapping[str, Definition]) -> Iterator[tuple[str, ast.FunctionDef]]:
    for name, definition in definitions.items():
        for inner in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
            if isinstance(inner, ast.FunctionDef):
                yield name, inner


def _flat(code: bytes) -> str:
    return " ".join(code.decode().split())


def _is_field(node: ast.AST) -> TypeGuard[ast.Attribute]:
    return isinstance(node, ast.Attribute) and "_" in node.attr


class _Swaps(NamedTuple):
    """What a name can be mistaken for: a parameter, constant or field that is like it."""

    parameters: Mapping[str, str]
    constants: Mapping[str, object]
    fields: Collection[str]

    def variants(self, node: ast.AST) -> Iterator[ast.AST]:
        match node:
            case ast.Compare(ops=operators):
                for at, operator in enumerate(operators):
                    for other in _OPERATORS[type(operator)]:
                        yield replaced(node, ops=[*operators[:at], other(), *operators[at + 1 :]])
            case ast.BoolOp(op=operator) | ast.BinOp(op=operator) | ast.AugAssign(op=operator):
                yield from (replaced(node, op=it()) for it in _OPERATORS.get(type(operator), ()))
                yield from getattr(node, "values", ())
            case ast.UnaryOp(operand=operand):
                yield operand
            case ast.Constant(value=bool(flag)):
                yield ast.Constant(not flag)
            case ast.Constant(value=int(number)):
                yield from (ast.Constant(number + 1), ast.Constant(number - 1))
            case ast.Tuple(elts=items, ctx=ast.Load()) | ast.List(elts=items, ctx=ast.Load()):
                yield from (
                    replaced(node, elts=items[:at] + items[at + 1 :]) for at in range(len(items))
                )
            case ast.Name(id=name, ctx=ast.Load()):
                yield from map(ast.Name, self._like(name))
            case ast.Attribute(attr=field) if field in self.fields:
                words = set(field.split("_"))
                alike = (it for it in sorted(self.fields) if words & set(it.split("_")))
                yield from (replaced(node, attr=it) for it in alike if it != field)
        if isinstance(node, _SIMPLE_STATEMENTS):
            yield ast.Pass()

    def _like(self, name: str) -> list[str]:
        if name in self.parameters:
            alike = [it for it in self.parameters if self.parameters[it] == self.parameters[name]]
        elif name in self.constants:
            kinds = {
                it: (type(value), len(str(value)) == 1) for it, value in self.constants.items()
            }
            alike = [it for it in kinds if kinds[it] == kinds[name]]
        else:
            alike = [_BUILTINS.get(name, name)]
        return [it for it in alike if it != name]
