"""For --salvage: drop whatever keeps a file from loading, and keep the rest."""

import ast
import re
from collections.abc import Collection

from grader.core.sources import Sources
from grader.core.syntax import first_line, last_line, syntax_error
from grader.core.uses import DEFINITIONS
from grader.sandbox.runner.interface import Runner
from grader.submission.loading.endings import statement_at

MAX_SALVAGE_LOADS = 12
_MAX_PIECES_JOINED = 30
_MAX_PIECES = 1000
_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")


def salvaged(
    runner: Runner, source: Sources, file: str, functions: Collection[str]
) -> tuple[Sources, tuple[str, ...]] | None:
    """Return the source that is left, and the names in the file that can be called."""
    if source.error_in(file):
        first = source.rows_of(file)[0]
        source = source.with_text(first, _without_syntax_errors(source.text_of(file)))
    for _ in range(MAX_SALVAGE_LOADS):
        loaded = runner.load(source, file)
        if not loaded.stop:
            found = set(functions) & set(loaded.callables)
            return (source, loaded.callables) if found else None
        kept = (*DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign)
        culprit = statement_at(source, loaded.stop.frames)
        loose = [node for node in source.body_of(file) if not isinstance(node, kept)]
        if not (dropped := [culprit] if culprit else loose):
            return None
        for statement in dropped:
            source = source.without_rows(first_line(statement), last_line(statement))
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
