"""Recognise a file that only a later Python than the grader's can read."""

import ast
import json
import subprocess
import sys
from collections.abc import Iterable
from typing import Any

from grader.core.record import Problem
from grader.core.sources import Sources
from grader.core.uses import nodes_in, words_in
from grader.sandbox.runner import starting
from grader.sandbox.runner.stops import Stop
from grader.submission.loading.diagnosis import problem_at

# The newest that Ruff knows. A test fails when it learns another.
NEWEST = 15
_LATE_ANNOTATIONS = 14
_SECONDS = 20
_MOST_CELLS = 100


def can_tell() -> bool:
    """The browser page has neither Ruff nor the stubs, and it runs a recent Python."""
    return sys.version_info.minor < NEWEST and sys.platform != "emscripten"


def newer_syntax(sources: Sources) -> Problem | None:
    """Ruff's parser knows each version's grammar. It runs none of the file."""
    ours = sys.version_info.minor
    for index in list(sources.errors)[:_MOST_CELLS] if can_tell() else ():
        text = sources.sections[index].text
        if not _errors(text, NEWEST) and (errors := _errors(text, ours)):
            minor = next(later for later in range(ours + 1, NEWEST + 1) if not _errors(text, later))
            place = errors[0]["location"]
            return needs(minor, sources, sources.offsets[index] + place["row"], place["column"])
    return None


def forward_reference(sources: Sources, stops: Iterable[Stop]) -> Problem | None:
    """Find a type hint that names a class before that is defined, as 3.14 and later allow."""
    classes = {node.name for node in sources.body if isinstance(node, ast.ClassDef)}
    for stop in stops if sys.version_info.minor < _LATE_ANNOTATIONS else ():
        if stop.error == "NameError" and stop.missing in classes and stop.frames:
            for node in nodes_in(sources.body):
                hint = getattr(node, "annotation", None) or getattr(node, "returns", None)
                if (
                    hint
                    and hint.lineno == stop.frames[-1].line
                    and stop.missing in words_in([hint])
                ):
                    return needs(_LATE_ANNOTATIONS, sources, hint.lineno, hint.col_offset + 1)
    return None


def needs(minor: int, sources: Sources, row: int, column: int | None) -> Problem:
    ours = sys.version_info.minor
    message = (
        f"Line {sources.numbered(row)} needs a newer Python: 3.{minor} or later,"
        f" and the grader runs on 3.{ours}. The file was not graded, which is not a score of 0."
    )
    advice = [f"Grade it with Python 3.{minor}, or write the line in a way that 3.{ours} knows."]
    return problem_at(message, sources, row, column, advice)


def _errors(source: str, minor: int) -> list[Any]:
    from ruff import find_ruff_bin

    options = (
        f"--isolated --no-cache --select E902 --output-format json --target-version py3{minor}"
    )
    ran = subprocess.run(
        [find_ruff_bin(), "check", *options.split(), "-"],
        input=source.encode(errors="replace"),
        capture_output=True,
        env=starting.environment(()),
        timeout=_SECONDS,
    )
    # It gives up on a file that is nested too deeply, as Python does.
    return list(json.loads(ran.stdout)) if ran.returncode in (0, 1) else [{}]
