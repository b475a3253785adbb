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
    """`old` and `new` are the lines that differ, after the line before if that tells them apart."""

    function: str
    line: int
    old: str
    new: str
    source: Sources
    edit: Edit


def owner(statement: ast.stmt) -> str:
    """The name under which a top-level statement's mutants are listed."""
    return statement.name if isinstance(statement, ast.FunctionDef | ast.ClassDef) else PROGRAM


def mutants(
    source: Sources, names: Collection[str], constants: Mapping[str, object]
) -> Iterator[Mutant]:
    """Slips in the named functions, and in those that they use."""
    body = source.body
    code = [it for it in needed(body, names) if owner(it) != PROGRAM or PROGRAM in names]
    fields = {it.attr for it in nodes_in(code) if _is_field(it)}
    lines = [f"{line}\n".encode() for line in source.lines]  # columns in a syntax tree count bytes
    seen = set()
    for name, function, statements in _bodies(top(body), code):
        listed = function.args.args if function else []
        parameters = {it.arg: ast.dump(it.annotation) if it.annotation else "" for it in listed}
        swaps = _Swaps(parameters, constants, fields)
        own = b"".join(lines[function.lineno : function.end_lineno] if function else lines)
        for site in (it for statement in statements for it in sites(statement)):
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
    """Each function and method, past its docstring and promises; then the code outside them."""
    loose = []
    for site in children(file):
        if site.node not in code or isinstance(site.node, IMPORTS):
            continue
        if owner(site.node) == PROGRAM:
            loose.append(site)
            continue
        for inner in children(site) if isinstance(site.node, ast.ClassDef) else [site]:
            if isinstance(function := inner.node, ast.FunctionDef):
                statements = [it for it in children(inner) if it.field == "body"]
                opening = len(promises(function)) + (1 if ast.get_docstring(function) else 0)
                yield owner(site.node), function, statements[opening:]
    yield PROGRAM, None, [it for it in loose if not _is_a_remark(it.node)]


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
                yield from (ast.Name(it, ast.Load()) for it in self._like(name))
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
