"""Which top-level statements of a file the graded functions depend on."""

import ast
from collections.abc import Collection, Iterator, Sequence

from grader.syntax import first_line, last_line

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_REACHES_ANYWHERE = {"globals", "vars", "locals", "exec", "eval", "setattr"}


def needed(tree: ast.Module, functions: Collection[str]) -> list[ast.stmt]:
    """The top-level statements that define the functions, and whatever those use."""
    binders: dict[str, list[ast.stmt]] = {}
    for statement in tree.body:
        if not is_main_block(statement):
            for name, is_definition in bound_by(statement):
                # A later `board = ...` is test code; a later `def` replaces the earlier one.
                if is_definition or name not in binders:
                    binders.setdefault(name, []).append(statement)
    found: dict[ast.stmt, None] = {}
    wanted = list(functions)
    while wanted:
        for statement in binders.pop(wanted.pop(), ()):
            if statement not in found:
                found[statement] = None
                wanted += _globals_read(statement)
    return list(found)


def is_main_block(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def bound_by(statement: ast.AST) -> Iterator[tuple[str, bool]]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, DEFINITIONS):
            yield node.name, True
        elif isinstance(node, ast.alias):
            yield (node.asname or node.name).partition(".")[0], False
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, False
        else:
            pending += ast.iter_child_nodes(node)


def _globals_read(statement: ast.stmt) -> set[str]:
    read: set[str] = set()
    local: set[str] = set()
    declared: set[str] = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else local).add(node.id)
        elif isinstance(node, ast.arg):
            local.add(node.arg)
        elif isinstance(node, ast.Global):
            declared.update(node.names)
    return (read - local) | declared


def cannot_affect(rest: list[ast.stmt], statements: list[ast.stmt]) -> bool:
    """Whether `statements` keep no state, and `rest` gives none of their names another value."""
    used = {name for it in statements for name in (*_globals_read(it), *dict(bound_by(it)))}
    if not all(map(_keeps_no_state, statements)):
        return False
    for node in (it for statement in rest for it in ast.walk(statement)):
        match node:
            case ast.Name(name) if name in _REACHES_ANYWHERE:
                return False
            case ast.Attribute(ast.Name(name), ctx=ast.Store()) if name in used:
                return False
            case ast.Global() | ast.Delete() | ast.alias("*"):
                return False
    return not any(name in used for statement in rest for name, _ in bound_by(statement))


def _keeps_no_state(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Assign(value=ast.Constant()):
            return True
        case ast.FunctionDef(decorator_list=[], args=ast.arguments(defaults=[], kw_defaults=[])):
            return not any(isinstance(it, ast.Global) for it in ast.walk(statement))
    return False


def statement_at(tree: ast.Module, frames: Sequence[tuple[int, str]]) -> ast.stmt | None:
    """The top-level statement that was running."""
    if not frames or frames[0][1] != "<module>":
        return None
    line = frames[0][0]
    return next((it for it in tree.body if first_line(it) <= line <= last_line(it)), None)
