"""Find out whether a file loads, and which part of it can be graded if it stops on the way."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from grader.authoring.assignment import Assignment
from grader.judge.diagnosis import diagnose
from grader.judge.syntax import first_line, last_line, parse, syntax_error, without_lines
from grader.printable import printable
from grader.record import Problem
from grader.sandbox.replies import Stop
from grader.sandbox.runner import Runner

MAX_SALVAGE_LOADS = 12
_MAX_PIECES_JOINED = 30
_MAX_PIECES = 1000
_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Gradable(NamedTuple):
    source: str
    callables: tuple[str, ...]
    warning: str | None = None
    salvaged: bool = False


def prepare(
    assignment: Assignment, runner: Runner, source: str, salvage: bool
) -> Gradable | Problem:
    loaded = runner.load(source)
    if not (stop := loaded.stop):
        return Gradable(source, loaded.callables)

    for shorter in _without_ending(source, stop, assignment.functions):
        if not (loaded := runner.load(shorter)).stop:
            place = f" at line {stop.frames[0][0]}" if stop.frames else ""
            warning = (
                f"After your definitions, the code{place} {printable(stop.message)}. The functions"
                ' were graded all the same. Put test code under `if __name__ == "__main__":`.'
            )
            return Gradable(shorter, loaded.callables, warning)

    problem = diagnose(source, stop, assignment.settings.support)
    if not salvage:
        problem["advice"].append(
            "With --salvage, the grade command scores the definitions that do load."
        )
    elif rescued := _salvage(runner, source, assignment.functions):
        place = f" (line {problem['line']})" if problem["line"] else ""
        warning = f"Salvaged: without --salvage this file scores 0. {problem['message']}{place}"
        return rescued._replace(warning=warning, salvaged=True)
    return problem


def _without_ending(source: str, stop: Stop, functions: Collection[str]) -> Iterator[str]:
    """The file cut off where it stopped, or after its definitions, if those came first."""
    tree = None if syntax_error(source) else parse(source)
    needed = _needed(tree, functions) if tree else []
    if not (tree and needed):
        return
    end = max(last_line(statement) for statement in needed)
    stopped = _statement_at(tree, stop)
    if stopped and first_line(stopped) <= end:
        return
    lines = source.split("\n")
    if stopped:
        yield "\n".join(lines[: first_line(stopped) - 1])
    yield "\n".join(lines[:end])


def _needed(tree: ast.Module, functions: Collection[str]) -> list[ast.stmt]:
    """The top-level statements that define the functions, and whatever those use."""
    binders: dict[str, list[ast.stmt]] = {}
    for statement in tree.body:
        if not _is_main_block(statement):
            for name, is_definition in _bound_by(statement):
                # A later `board = ...` is test code; a later `def` replaces the earlier one.
                if is_definition or name not in binders:
                    binders.setdefault(name, []).append(statement)
    needed: dict[ast.stmt, None] = {}
    wanted = list(functions)
    while wanted:
        for statement in binders.pop(wanted.pop(), ()):
            if statement not in needed:
                needed[statement] = None
                wanted += _globals_read(statement)
    return list(needed)


def _is_main_block(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def _bound_by(statement: ast.AST) -> Iterator[tuple[str, bool]]:
    pending = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, _DEFINITIONS):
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


def _salvage(runner: Runner, source: str, functions: Collection[str]) -> Gradable | None:
    source = _without_syntax_errors(source)
    for _ in range(MAX_SALVAGE_LOADS):
        loaded = runner.load(source)
        if not loaded.stop:
            found = set(functions) & set(loaded.callables)
            return Gradable(source, loaded.callables) if found else None
        if not (tree := parse(source)):
            return None
        kept = (*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign)
        culprit = _statement_at(tree, loaded.stop)
        dropped = [culprit] if culprit else [it for it in tree.body if not isinstance(it, kept)]
        if not dropped:
            return None
        for statement in dropped:
            source = without_lines(source, first_line(statement), last_line(statement))
    return None


def _without_syntax_errors(source: str) -> str:
    """Blank each unindented line, with the lines under it, that starts nothing that compiles."""
    lines = source.split("\n")
    starts = [at for at, line in enumerate(lines) if at == 0 or _STARTS_STATEMENT.match(line)]
    starts = [*starts[:_MAX_PIECES], len(lines)]
    piece = 0
    while piece < len(starts) - 1:
        first = starts[piece]
        # A long string, a bracket or a decorator can span several pieces.
        for end in range(piece + 1, min(piece + _MAX_PIECES_JOINED, len(starts))):
            if not syntax_error("\n".join(lines[first : starts[end]])):
                piece = end
                break
        else:
            piece += 1
            lines[first : starts[piece]] = [""] * (starts[piece] - first)
    return "\n".join(lines)


def _statement_at(tree: ast.Module, stop: Stop) -> ast.stmt | None:
    if not stop.frames or stop.frames[0][1] != "<module>":
        return None
    line = stop.frames[0][0]
    return next((it for it in tree.body if first_line(it) <= line <= last_line(it)), None)
