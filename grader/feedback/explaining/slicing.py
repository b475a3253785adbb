"""Leave out the steps of a run that have no part in what went wrong."""

import ast
from collections.abc import Sequence

from grader.assignment.compare.call import Call
from grader.sandbox.runner.interface import Step


def leading_to_the_failure(call: Call, statements: Sequence[ast.stmt]) -> list[Step]:
    """Going backwards, drop each assignment that nothing later reads, and harmless printing."""
    by_line = {statement.lineno: statement for statement in reversed(statements)}
    prints_wrongly = bool(call.other_words or call.wrong_dialogue or call.wrong_odds)
    needed: set[str] = set()
    kept: list[Step] = []
    for step in reversed(call.seen.trace.steps):
        statement = by_line.get(step.line)
        is_last = not kept and (call.crash or prints_wrongly)
        may_go = step.kind == "statement" and not (step.changed or is_last)
        if statement and may_go and _is_idle(statement, needed, prints_wrongly):
            continue
        kept.append(step)
        # Of a loop or an `if`, only its heading has run in this step.
        heading = getattr(statement, "test", None) or getattr(statement, "iter", statement)
        names = ast.walk(heading) if heading else ()
        needed |= {name.id for name in names if isinstance(name, ast.Name)}
    return kept[::-1]


def _is_idle(statement: ast.stmt, needed: set[str], prints_wrongly: bool) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return not prints_wrongly
        case ast.Assign([ast.Name(name)], value) | ast.AugAssign(ast.Name(name), _, value):
            has_effects = any(isinstance(node, ast.Call) for node in ast.walk(value))
            return name not in needed and not has_effects
    return False
