"""For --salvage: drop whatever keeps a file from loading, and keep the rest."""

import ast
import re
from collections.abc import Collection

from grader.loading.endings import statement_at
from grader.runner.interface import Runner
from grader.syntax import first_line, last_line, parse, syntax_error, without_lines
from grader.uses import DEFINITIONS

MAX_SALVAGE_LOADS = 12
_MAX_PIECES_JOINED = 30
_MAX_PIECES = 1000
_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")


def salvaged(
    runner: Runner, source: str, functions: Collection[str]
) -> tuple[str, tuple[str, ...]] | None:
    """The source that is left, and the names in it that can be called."""
    source = _without_syntax_errors(source)
    for _ in range(MAX_SALVAGE_LOADS):
        loaded = runner.load(source)
        if not loaded.stop:
            found = set(functions) & set(loaded.callables)
            return (source, loaded.callables) if found else None
        if not (tree := parse(source)):
            return None
        kept = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign)
        culprit = statement_at(tree, loaded.stop.frames)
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
