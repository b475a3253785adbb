"""Find out whether a file loads, and which part of it can be graded if it stops on the way."""

import ast
import re
import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

from grader.authoring.assignment import Assignment
from grader.intake import Submission
from grader.loading import definitions
from grader.loading.diagnosis import diagnose, problem
from grader.printable import printable
from grader.record import Problem
from grader.runner.interface import Runner, Stop
from grader.syntax import first_line, last_line, parse, syntax_error, without_lines

MAX_SALVAGE_LOADS = 12
_MAX_PIECES_JOINED = 30
_MAX_PIECES = 1000
_STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
# A file that takes longer than this to load would be slow to load again for every check.
_SLOW_SECONDS = 0.1


class Program(NamedTuple):
    """A submission's text in a form that loads, with each line at its own number."""

    source: str
    callables: tuple[str, ...]
    warning: str | None = None
    salvaged: bool = False


def load(
    assignment: Assignment, runner: Runner, submission: Submission, salvage: bool = False
) -> Program | Problem:
    if submission.problem:
        return problem(submission.problem)
    source, start = submission.text, time.monotonic()
    loaded = runner.load(source)
    if not (stop := loaded.stop):
        if time.monotonic() - start > _SLOW_SECONDS:
            source = _without_idle_ending(source, assignment.functions)
        return Program(source, loaded.callables)

    for shorter in _without_ending(source, stop, assignment.functions):
        if not (loaded := runner.load(shorter)).stop:
            place = f" at line {stop.frames[0][0]}" if stop.frames else ""
            warning = (
                f"After your definitions, the code{place} {printable(stop.message)}. The functions"
                ' were graded all the same. Put test code under `if __name__ == "__main__":`.'
            )
            return Program(shorter, loaded.callables, warning)

    found = diagnose(source, stop, assignment.settings.support)
    if not salvage:
        found["advice"].append(
            "With --salvage, the grade command scores the definitions that do load."
        )
    elif rescued := _salvage(runner, source, assignment.functions):
        place = f" (line {found['line']})" if found["line"] else ""
        warning = f"Salvaged: without --salvage this file scores 0. {found['message']}{place}"
        return rescued._replace(warning=warning, salvaged=True)
    return found


def _without_idle_ending(source: str, functions: Collection[str]) -> str:
    """The file without the test code after its definitions, if that can change no answer."""
    tree = parse(source)
    if not (tree and (needed := definitions.needed(tree, functions))):
        return source
    end = max(map(last_line, needed))
    rest = [it for it in tree.body if last_line(it) > end and not definitions.is_main_block(it)]
    if any(first_line(it) <= end for it in rest) or not definitions.cannot_affect(rest, needed):
        return source
    return "\n".join(source.split("\n")[:end])


def _without_ending(source: str, stop: Stop, functions: Collection[str]) -> Iterator[str]:
    """The file cut off where it stopped, or after its definitions, if those came first."""
    tree = None if syntax_error(source) else parse(source)
    needed = definitions.needed(tree, functions) if tree else []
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


def _salvage(runner: Runner, source: str, functions: Collection[str]) -> Program | None:
    source = _without_syntax_errors(source)
    for _ in range(MAX_SALVAGE_LOADS):
        loaded = runner.load(source)
        if not loaded.stop:
            found = set(functions) & set(loaded.callables)
            return Program(source, loaded.callables) if found else None
        if not (tree := parse(source)):
            return None
        kept = (*definitions.DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign)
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
