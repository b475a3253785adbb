"""Copies of a reference with one small slip each, of the kinds that beginners make."""

import ast
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, TypeGuard

from grader.core.editing.engine import Edit, Site, children, sites, spliced, top
from grader.core.sources import Sources
from grader.core.syntax import last_line, promises, replaced
from grader.core.uses import IMPORTS, PROGRAM, needed, nodes_in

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
    """A program with one slip.

    `old` and `new` are the lines that differ, after the line before if that tells them apart.
    """

    function: str
    line: int
    old: str
    new: str
    source: Sources
    edit: Edit


def owner(statement: ast.stmt) -> str:
    """Return the name under which a top-level statement's mutants are listed."""
    return statement.name if isinstance(statement, ast.FunctionDef | ast.ClassDef) else PROGRAM


def mutants(
    source: Sources, names: Collection[str], constants: Mapping[str, object]
) -> Iterator[Mutant]:
    """Yield slips in the named functions, and in those that they use."""
    body = source.body
    code = [node for node in needed(body, names) if owner(node) != PROGRAM or PROGRAM in names]
    fields = {node.attr for node in nodes_in(code) if _is_field(node)}
    lines = [f"{line}\n".encode() for line in source.lines]  # columns in a syntax tree count bytes
    seen = set()
    for name, function, statements in _bodies(top(body), code):
        listed = function.args.args if function else []
        parameters = {
            parameter.arg: ast.dump(parameter.annotation) if parameter.annotation else ""
            for parameter in listed
        }
        swaps = _Swaps(parameters, constants, fields)
        own = b"".join(lines[function.lineno : function.end_lineno] if function else lines)
        for site in (inner for statement in statements for inner in sites(statement)):
            for variant in swaps.variants(site.node):
                edit = Edit(site, [variant], site.node.lineno)
                first, last = edit.line - 1, last_line(site.node)
                old, new = b"".join(lines[first:last]), spliced(lines, edit)
                rows = source.rows_around(edit.line)
                text = b"".join([*lines[rows[0] - 1 : first], new, *lines[last : rows[-1]]])
                mutated = source.with_text(edit.line, text.decode()[:-1])
                if mutated != source and mutated not in seen:
                    seen.add(mutated)
                    lead = lines[first - 1] if own.count(old.strip()) > 1 else b""
                    yield Mutant(
                        name, edit.line, _flat(lead + old), _flat(lead + new), mutated, edit
                    )


def _bodies(
    file: Site, code: Collection[ast.stmt]
) -> Iterator[tuple[str, ast.FunctionDef | None, list[Site]]]:
    """Yield each function and method, past its docstring and promises; then the code outside."""
    loose = []
    for site in children(file):
        if site.node not in code or isinstance(site.node, IMPORTS):
            continue
        if owner(site.node) == PROGRAM:
            loose.append(site)
            continue
        for inner in children(site) if isinstance(site.node, ast.ClassDef) else [site]:
            if isinstance(function := inner.node, ast.FunctionDef):
                statements = [child for child in children(inner) if child.field == "body"]
                opening = len(promises(function)) + (1 if ast.get_docstring(function) else 0)
                yield owner(site.node), function, statements[opening:]
    yield PROGRAM, None, [site for site in loose if not _is_a_remark(site.node)]


def _is_a_remark(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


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
                yield from (
                    replaced(node, op=swap()) for swap in _OPERATORS.get(type(operator), ())
                )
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
                yield from (ast.Name(similar, ast.Load()) for similar in self._like(name))
            case ast.Attribute(attr=field) if field in self.fields:
                words = set(field.split("_"))
                alike = (known for known in sorted(self.fields) if words & set(known.split("_")))
                yield from (replaced(node, attr=similar) for similar in alike if similar != field)
        if isinstance(node, _SIMPLE_STATEMENTS):
            yield ast.Pass()

    def _like(self, name: str) -> list[str]:
        if name in self.parameters:
            alike = [
                other
                for other in self.parameters
                if self.parameters[other] == self.parameters[name]
            ]
        elif name in self.constants:
            kinds = {
                other: (type(value), len(str(value)) == 1)
                for other, value in self.constants.items()
            }
            alike = [other for other in kinds if kinds[other] == kinds[name]]
        else:
            alike = [_BUILTINS.get(name, name)]
        return [other for other in alike if other != name]
